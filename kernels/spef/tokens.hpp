// SPEF's tokens, numbers and names (IEEE 1481).
#pragma once

#include <array>

#include "names/interner.hpp"
#include "text/cursor.hpp"

namespace atlas::spef {

using Pair = std::array<double, 2>;  // early, late

class Tokens {
 public:
  std::string_view text;  // empty at the end of the file; a string keeps its quotes

  Tokens(std::string_view source, std::string_view file) : in_(source, file) { advance(); }

  void advance();
  std::string_view take(const char* what);  // anything but a keyword
  bool accept(std::string_view keyword);
  bool at_keyword() const { return text.size() > 1 && text[0] == '*' && !is_digit(text[1]); }
  bool at_data() const { return !text.empty() && !at_keyword(); }
  void skip_data() {
    while (at_data()) advance();
  }

  // One number, or a `best:typical:worst` triplet, whose ends serve the two analyses.
  std::optional<Pair> as_value() const;
  Pair take_value(double unit);

  int32_t line() { return in_.line_of(text.data()); }
  [[noreturn]] void fail(Fault::Kind kind, const std::string& message, const std::string& hint) {
    throw Fault(kind, place(in_.file, line()) + message, hint);
  }
  [[noreturn]] void expected(const std::string& what);

 private:
  Cursor in_;
};

// Turns a name as the file writes it into the design's form: no escapes, "/" and "[]".
class Spelling {
 public:
  static constexpr char kPinMark = '\0';  // in place of the delimiter before a pin or a node's number

  char divider = '/', delimiter = ':', bus_open = '[', bus_close = ']';

  void define(std::string_view index, std::string_view name);

  // The result lasts until the next call.
  std::string_view of_net(std::string_view token, Tokens& in);
  std::string_view of_node(std::string_view token, Tokens& in);

 private:
  std::string_view mapped(std::string_view token, Tokens& in) const;
  void append(std::string_view name, Tokens& in);

  Interner indices_;
  std::vector<std::string_view> names_;  // by index
  std::string spelled_;
};

}  // namespace atlas::spef
