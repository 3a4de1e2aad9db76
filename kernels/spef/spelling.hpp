// SPEF's names, and the part of a file's header that says how to read them and its values.
#pragma once

#include <unordered_map>

#include "names/names.hpp"
#include "spef/tokens.hpp"

namespace atlas::spef {

// The value of up to 18 digits.
inline std::optional<uint64_t> to_index(std::string_view digits) {
  if (digits.empty() || digits.size() > 18) return std::nullopt;
  uint64_t index = 0;
  for (const char c : digits) {
    if (!is_digit(c)) return std::nullopt;
    index = 10 * index + (c - '0');
  }
  return index;
}

class NameMap {
 public:
  void define(uint64_t index, std::string_view name);
  std::optional<std::string_view> find(uint64_t index) const;

 private:
  Names names_;
  // Rows of `names_` by index. Extractors count up from 1, so few indices or none are `scattered_`.
  std::vector<int32_t> counted_;
  std::unordered_map<uint64_t, int32_t> scattered_;
};

struct Header {
  char divider = '/', delimiter = ':', bus_open = '[', bus_close = ']';
  double capacitance_unit = 0, resistance_unit = 0;
  NameMap name_map;
};

// Turns a name as the file writes it into the design's form: no escapes, "/" and "[]".
class Spelling {
 public:
  static constexpr char kPinMark = '\0';  // in place of the delimiter before a pin or a node's number

  Spelling(const Header& header, Tokens& in) : header_(header), in_(in) {}

  // The result lasts until the next call.
  std::string_view of_net(std::string_view token);
  std::string_view of_node(std::string_view token);

 private:
  // A short index stands for a long name, so without a limit a small file could ask for much work.
  static constexpr size_t kLongestName = 4096;

  std::string_view mapped(std::string_view token) const;
  char* write(std::string_view name, char* out) const;

  const Header& header_;
  Tokens& in_;
  char spelled_[2 * kLongestName + 1];
};

}  // namespace atlas::spef
