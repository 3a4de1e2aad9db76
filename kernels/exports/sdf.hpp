// The text of an SDF file's entries, of which a design has millions.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "names/names.hpp"
#include "timing/tables.hpp"

namespace atlas::exports {

// Where a template takes the next name, the next (min, max), or the next rise and fall (min, max).
inline constexpr char kNameSlot = '\1', kValueSlot = '\2', kRiseFallSlot = '\3';

// One look-up behind a value. The fields are those of _look_up_rows in core/timing/exports/sdf/instances.py.
struct SdfLookUp {
  int32_t table[2], argument[2][3];  // by min/max; an argument is a place in the instance's rows
  int32_t is_first;                  // of those of its value
  int32_t is_check;
};

struct SdfInstances {
  std::span<const int32_t> entry, first_argument;  // by instance
  std::span<const double> arguments;
};

// The (min, max) of each instance's values in a row: the least min and the greatest max of a value's
// look-ups, or for a check the greatest of both. `look_up_start` is by entry.
std::vector<double> sdf_values(const SdfInstances& instances, std::span<const int32_t> look_up_start,
                               std::span<const SdfLookUp> look_ups, const Tables<double>& tables);

struct SdfEntries {
  NamesView templates;
  std::span<const int32_t> template_of;  // by entry
  NamesView names;
  std::span<const int32_t> name_rows;  // in the order of their slots
  std::span<const double> values;      // likewise
  int digits;
  bool has_typical;
};

std::string format_sdf(const SdfEntries& entries);

// Paths with `divider` between their levels, and a backslash before every character that SDF reserves.
Names escape_sdf_paths(NamesView paths, char divider);

}  // namespace atlas::exports
