// SPEF's tokens and numbers (IEEE 1481).
#pragma once

#include <array>

#include "text/cursor.hpp"

namespace atlas::spef {

using Pair = std::array<double, 2>;  // min, max

class Tokens {
 public:
  std::string_view text;  // empty at the end of the file; a string keeps its quotes

  // The first `advance` gives the first token.
  Tokens(std::string_view source, std::string_view file, int64_t first_line)
      : in_(source, file, first_line) {}

  void advance();
  // Anything but a keyword.
  std::string_view take(const char* what) {
    if (!at_data()) expected(what);
    const std::string_view token = text;
    advance();
    return token;
  }
  bool accept(std::string_view keyword) {
    if (text != keyword) return false;
    advance();
    return true;
  }
  bool at_keyword() const { return text.size() > 1 && text[0] == '*' && !is_digit(text[1]); }
  bool at_data() const { return !text.empty() && !at_keyword(); }
  void skip_data() {
    while (at_data()) advance();
  }

  // One number, or a `best:typical:worst` triplet, whose lesser end is for min and greater for max.
  std::optional<Pair> as_value() const;
  Pair take_value(double unit) { return take_value(as_value(), unit); }
  Pair take_value(const std::optional<Pair>& value, double unit);

  // After a fault: whether more text might have mended it.
  bool is_cut_short() const { return text.empty(); }

  int32_t line() { return in_.line_of(text.data()); }
  [[noreturn]] void fail(Fault::Kind kind, const std::string& message, const std::string& hint) {
    throw Fault(kind, place(in_.file, line()) + message, hint);
  }
  [[noreturn]] void expected(const std::string& what);

 private:
  Cursor in_;
};

}  // namespace atlas::spef
