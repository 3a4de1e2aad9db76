// The power that cells spend inside as their pins switch, from Liberty's `internal_power` groups.
#pragma once

#include "exports/functions.hpp"
#include "timing/tables.hpp"

namespace atlas::exports {

// One group. The fields are those of _Term in atlas_cli/core/timing/exports/power/internal.py.
struct PowerTerm {
  int32_t pin, related_pin, likelihood, inverts, rise_table, fall_table, is_last;
};

struct SwitchingInstances {
  Array<int32_t> pin_start, instance_cell;
  Array<double> density, duty, load;  // by pin
  Array<double> slew;                 // [pins, rise/fall]
};

// By instance, in the tables' energy per ns. `term_start` is by cell.
std::vector<double> internal_power(const SwitchingInstances& instances, Array<int32_t> term_start,
                                   Array<PowerTerm> terms, const Tables<double>& tables,
                                   Functions& functions);

}  // namespace atlas::exports
