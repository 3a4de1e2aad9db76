// Verilog's tokens, one at a time. Comments, attributes and compiler directives end here.
#pragma once

#include <array>
#include <future>
#include <set>
#include <vector>

#include "names/interner.hpp"
#include "text/cursor.hpp"

namespace atlas::verilog {

struct Token {
  enum Kind { kEnd, kWord, kEscaped, kNumber, kBased, kString, kMacro, kMark };

  Kind kind = kEnd;
  uint32_t hash = 0;      // of a name; of a mark, its character, so that the parser need not load the text
  std::string_view text;  // of kEscaped, without the backslash; of kBased, from the base letter on

  bool at(char mark) const { return kind == kMark && hash == uint8_t(mark); }
  bool at(std::string_view keyword) const { return kind == kWord && text == keyword; }
  bool at_name() const { return kind == kWord || kind == kEscaped; }
};

// Cuts the text into tokens. It needs nothing from the parser, so it can run ahead on another core.
class Tokenizer {
 public:
  static constexpr size_t kBatch = 128;

  Tokenizer(std::string_view source, std::string_view file, std::set<std::string, std::less<>>& macros)
      : in_(source, file), macros_(macros) {}

  // Whole batches. After the end of the text, each token is kEnd. A fault is thrown only once
  // the batches before it have been given.
  void fill(std::vector<Token>& tokens, size_t batches);

 private:
  inline __attribute__((always_inline)) bool read_token(Token& token);
  std::string_view read_based();
  void skip_attribute();
  bool read_directive(std::string_view name);
  bool read_conditional(std::string_view directive);
  void skip_unchosen_branch();
  std::string_view macro_name();

  alignas(128) Cursor in_;  // on cache lines that the parser does not write
  std::set<std::string, std::less<>>& macros_;
  std::vector<bool> branch_taken_;  // for each open `ifdef
  std::exception_ptr fault_;
};

// It is itself the token in hand.
class Lexer : public Token {
 public:
  Lexer(std::string_view source, std::string_view file, std::set<std::string, std::less<>>& macros)
      : in_(source, file), tokenizer_(source, file, macros), is_long_(source.size() >= kLongText) {
    advance();
  }

  bool has_lost_place = false;  // a fault came while it read ahead, so no token can follow

  void advance() {
    if (next_ == batch_end_) {
      has_lost_place = true;
      read_ahead();
      has_lost_place = false;
    }
    static_cast<Token&>(*this) = *next_++;
  }

  // Looking up a name misses the cache, which is half the time of reading a large module. So tokens
  // are read a batch ahead, and their slots in this table are fetched meanwhile.
  void prefetch_for(const Interner& wires) { wires_ = &wires; }

  template <class Text>
  bool accept(Text token) {
    if (!at(token)) return false;
    advance();
    return true;
  }
  void expect(char mark) {
    if (!accept(mark)) expected(shown({&mark, 1}));
  }

  const std::string& file() const { return in_.file; }
  int32_t line() { return in_.line_of(text.data()); }
  Fault fault(Fault::Kind kind, const std::string& message, const std::string& hint) {
    return Fault(kind, place(in_.file, line()) + message, hint);
  }
  [[noreturn]] void expected(const std::string& what);   // inside a module, where an operator means RTL
  [[noreturn]] void misplaced(const std::string& what);  // anywhere

 private:
  static constexpr size_t kLongText = 4 << 20, kBatchesAtOnce = 1024;

  void read_ahead();
  void refill();

  Cursor in_;  // for the numbers of lines
  std::vector<Token> tokens_;
  const Token *next_ = nullptr, *batch_end_ = nullptr;
  const Interner* wires_ = nullptr;
  Tokenizer tokenizer_;
  const bool is_long_;
  std::vector<Token> coming_;
  std::future<void> filling_;  // of `coming_`; last, so that it is waited for before the rest goes
};

}  // namespace atlas::verilog
