// Spreads switching activity from the inputs of a netlist through its gates and registers.
#pragma once

#include "exports/functions.hpp"

namespace atlas::exports {

// Where a cell's pin gets its activity. The fields are those of _Source in
// core/timing/exports/power/activity.py.
struct ActivitySource {
  int32_t function, clock, is_latch, inverts, feeds_gate;
};

struct ActivityNetlist {
  Array<int32_t> pin_start, pin_instance, pin_cell_pin;  // as in Design
  Array<ActivitySource> sources;                         // by cell pin
  Array<int32_t> sink_start, sinks;                      // by the pin that drives them
  Array<int32_t> seeds;                                  // pins whose activity is given, and stays
  Array<int32_t> gates, registers;  // their output pins; a gate follows those that feed it
  Array<double> most_density;       // by pin
};

// `density` and `duty` come with each pin's value for the case that no activity reaches it.
void spread_activity(const ActivityNetlist& netlist, Functions& functions, std::span<double> density,
                     std::span<double> duty);

}  // namespace atlas::exports
