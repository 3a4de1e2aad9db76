// Liberty's syntax, without its meaning: a tree of statements, stored in file order.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "names/interner.hpp"

namespace atlas::liberty {

inline constexpr char kSeparator = '\0';  // between the arguments of a statement

struct Statements {
  Interner words;
  std::vector<int32_t> keyword;  // in `words`
  // In `words`. For a list of numbers (`values`, `index_1` and so on), the length of its first row.
  std::vector<int32_t> arguments;
  std::vector<int32_t> line;
  std::vector<int32_t> end;  // the statements inside group `s` are s + 1 up to end[s]
  std::vector<int64_t> number_start{0};
  std::vector<double> numbers;
};

// Groups not named in `kept_groups` are stepped over, which is most of a modern library. So are the
// cells not named in `kept_cells`, unless it is empty.
Statements scan(std::string_view text, std::string_view file, const std::vector<std::string>& kept_groups,
                const std::vector<std::string>& kept_cells);

}  // namespace atlas::liberty
