// Rows of CSV, for tables with a row per pin.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "names/names.hpp"

namespace atlas {

// Each row is a name, then numbers, then words; the spans hold one row after another. A number that is not
// finite becomes an empty field, and a word is a row of `vocabulary`.
std::string format_csv(NamesView names, std::span<const double> numbers, std::span<const int32_t> words,
                       NamesView vocabulary);

}  // namespace atlas
