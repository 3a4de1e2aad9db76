// Rows of CSV, for tables with a row per pin.
#pragma once

#include <cstdint>
#include <span>
#include <string>

#include "names/names.hpp"

namespace atlas {

// Each row is a name, then numbers, then words. The spans hold one row after another.
struct CsvRows {
  NamesView names;
  std::span<const double> numbers;  // what is not finite becomes an empty field
  std::span<const int32_t> words;   // rows of `vocabulary`
  NamesView vocabulary;
};

std::string format_csv(const CsvRows& rows);

}  // namespace atlas
