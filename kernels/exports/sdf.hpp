// The text of an SDF file's entries, of which a design has millions.
#pragma once

#include <span>
#include <string>

#include "names/names.hpp"

namespace atlas::exports {

// Where a template takes the next name, the next (min, max), or the next rise and fall (min, max).
inline constexpr char kNameSlot = '\1', kValueSlot = '\2', kRiseFallSlot = '\3';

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
