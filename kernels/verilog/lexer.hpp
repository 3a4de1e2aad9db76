// Verilog's tokens, one at a time. Comments, attributes and compiler directives end here.
#pragma once

#include <set>
#include <vector>

#include "text/cursor.hpp"

namespace atlas::verilog {

class Lexer {
 public:
  enum Kind { kEnd, kWord, kEscaped, kNumber, kBased, kString, kMacro, kMark };

  Kind kind = kEnd;
  std::string_view text;  // of kEscaped, without the backslash; of kBased, from the base letter on

  Lexer(std::string_view source, std::string_view file, std::set<std::string, std::less<>>& macros)
      : in_(source, file), macros_(macros) {
    advance();
  }

  void advance();

  bool at(char mark) const { return kind == kMark && text[0] == mark; }
  bool at(std::string_view keyword) const { return kind == kWord && text == keyword; }
  bool at_name() const { return kind == kWord || kind == kEscaped; }

  template <class Token>
  bool accept(Token token) {
    if (!at(token)) return false;
    advance();
    return true;
  }
  void expect(char mark) {
    if (!accept(mark)) expected(shown({&mark, 1}));
  }
  std::string_view expect_name(const char* what) {
    if (!at_name()) expected(what);
    const std::string_view name = text;
    advance();
    return name;
  }

  const std::string& file() const { return in_.file; }
  int32_t line() { return in_.line_of(text.data()); }
  Fault fault(Fault::Kind kind, const std::string& message, const std::string& hint) {
    return Fault(kind, place(in_.file, line()) + message, hint);
  }
  [[noreturn]] void expected(const std::string& what);

 private:
  bool read_token();
  void read_based();
  void skip_attribute();
  bool read_directive();
  bool read_conditional(std::string_view directive);
  void skip_unchosen_branch();
  std::string_view macro_name();

  Cursor in_;
  std::set<std::string, std::less<>>& macros_;
  std::vector<bool> branch_taken_;  // for each open `ifdef
};

}  // namespace atlas::verilog
