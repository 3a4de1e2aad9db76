#include "verilog/lexer.hpp"

namespace atlas::verilog {
namespace {

constexpr const char* kSyntaxHint = "check that the file is a complete gate-level Verilog netlist";

constexpr auto kWordCharacters = [] {
  std::array<bool, 256> table{};
  for (int c = 0; c < 128; ++c) {
    table[c] =
        (c >= '0' && c <= '9') || (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || c == '_' || c == '$';
  }
  return table;
}();

constexpr auto is_word = [](char c) { return kWordCharacters[uint8_t(c)]; };

bool is_among(std::string_view word, std::initializer_list<std::string_view> words) {
  return std::ranges::find(words, word) != words.end();
}

}  // namespace

void Tokenizer::fill(std::vector<Token>& tokens, size_t batches) {
  if (fault_) std::rethrow_exception(fault_);
  tokens.resize(batches * kBatch);
  Token *token = tokens.data(), *const end = token + tokens.size();
  try {
    for (; token != end; ++token) {
      do {
        in_.take_while(is_space);
      } while (!read_token(*token));
      if (token->at_name()) token->hash = hash_name(token->text);
    }
  } catch (const Fault&) {
    tokens.resize((token - tokens.data()) / kBatch * kBatch);
    if (tokens.empty()) throw;
    fault_ = std::current_exception();
  }
}

// False if what came next was not a token.
bool Tokenizer::read_token(Token& token) {
  const char c = in_.peek();
  if (is_digit(c)) {
    token = {Token::kNumber, 0, in_.take_while([](char d) { return is_word(d) || d == '.'; })};
  } else if (is_word(c)) {
    token = {Token::kWord, 0, in_.take_while(is_word)};
  } else if (in_.done()) {
    if (!branch_taken_.empty()) in_.fail(Fault::kSyntax, "the file ends inside an `ifdef", "add `endif");
    token = {Token::kEnd, 0, in_.rest()};
  } else if (c == '\\') {
    ++in_.at;
    token = {Token::kEscaped, 0, in_.take_while([](char d) { return uint8_t(d) > ' '; })};
    return !token.text.empty();  // a backslash that only continues the line
  } else if (c == '(' && in_.peek(1) == '*' && in_.peek(2) != ')') {
    skip_attribute();
    return false;
  } else if (c == '/' && in_.skip_comment()) {
    return false;
  } else if (c == '`') {
    ++in_.at;
    token = {Token::kMacro, 0, in_.take_while(is_word)};
    return !read_directive(token.text);
  } else if (c == '\'') {
    token = {Token::kBased, 0, read_based()};
  } else if (c == '"') {
    token = {Token::kString, 0, in_.take_string()};
  } else {
    token = {Token::kMark, uint8_t(c), {in_.at++, 1}};
  }
  return true;
}

std::string_view Tokenizer::read_based() {
  in_.at += in_.peek(1) == 's' || in_.peek(1) == 'S' ? 2 : 1;
  const char* first = in_.at;
  if (is_word(in_.peek()) && !is_digit(in_.peek())) {
    ++in_.at;
    in_.take_while([](char c) { return c == ' ' || c == '\t'; });
  }
  in_.take_while([](char c) { return is_word(c) || c == '?'; });
  return {first, size_t(in_.at - first)};
}

void Tokenizer::skip_attribute() {
  const char* first = in_.at;
  for (in_.at += 2; !in_.rest().starts_with("*)");) {
    if (in_.done()) {
      in_.at = first;
      in_.fail(Fault::kSyntax, "this attribute never ends", "close it with *)");
    }
    if (in_.peek() == '"') {
      in_.take_string();
    } else {
      ++in_.at;
    }
  }
  in_.at += 2;
}

std::string_view Tokenizer::macro_name() {
  in_.take_while(is_space);
  return in_.take_while(is_word);
}

// False for the use of a macro, which becomes a token that no rule accepts.
bool Tokenizer::read_directive(std::string_view name) {
  if (is_among(name, {"ifdef", "ifndef", "elsif", "else", "endif"})) {
    if (!read_conditional(name)) skip_unchosen_branch();
  } else if (name == "define") {
    macros_.emplace(macro_name());
    for (in_.skip_line(); !in_.done() && in_.at[-1] == '\\'; in_.skip_line()) {
      in_.at += in_.rest().starts_with("\r\n") ? 2 : 1;
    }
  } else if (name == "undef") {
    macros_.erase(std::string(macro_name()));
  } else if (name == "include") {
    in_.fail(Fault::kUnsupported, "`include is not supported",
             "remove the line and give the included file with a --verilog of its own");
  } else if (is_among(name, {"default_nettype", "unconnected_drive", "default_decay_time"})) {
    macro_name();
  } else if (is_among(name, {"timescale", "line", "pragma", "begin_keywords", "default_trireg_strength"})) {
    in_.take_while([](char c) { return !is_line_end(c) && c != '`'; });
  } else if (!is_among(name, {"celldefine", "endcelldefine", "resetall", "nounconnected_drive",
                              "end_keywords", "protect", "endprotect", "suppress_faults", "nosuppress_faults",
                              "enable_portfaults", "disable_portfaults"}) &&
             !name.starts_with("delay_mode_")) {
    return false;
  }
  return true;
}

// Whether the text after this directive is to be read.
bool Tokenizer::read_conditional(std::string_view directive) {
  if (directive.starts_with("if")) branch_taken_.push_back(false);
  if (branch_taken_.empty()) {
    in_.fail(Fault::kSyntax, "the directive " + shown(directive) + " has no `ifdef", kSyntaxHint);
  }
  if (directive == "endif") {
    branch_taken_.pop_back();
    return true;
  }
  const bool holds = directive == "else" || macros_.contains(macro_name()) != (directive == "ifndef");
  if (!holds || branch_taken_.back()) return false;
  branch_taken_.back() = true;
  return true;
}

void Tokenizer::skip_unchosen_branch() {
  for (int64_t depth = 0; !in_.done();) {
    if (in_.skip_comment() || *in_.at++ != '`') continue;
    const std::string_view name = in_.take_while(is_word);
    if (name == "ifdef" || name == "ifndef") {
      ++depth;
    } else if (depth > 0) {
      depth -= name == "endif";
    } else if (is_among(name, {"elsif", "else", "endif"}) && read_conditional(name)) {
      return;
    }
  }
}

void Lexer::refill() {
  if (filling_.valid()) {
    filling_.get();
    tokens_.swap(coming_);
  } else {
    tokenizer_.fill(tokens_, 1);
  }
  if (is_long_) filling_ = std::async([this] { tokenizer_.fill(coming_, kBatchesAtOnce); });
  next_ = tokens_.data();
}

void Lexer::read_ahead() {
  if (next_ == tokens_.data() + tokens_.size()) refill();
  batch_end_ = next_ + Tokenizer::kBatch;
  if (!wires_) return;
  // The tokens were written by another core, so those of the next batch are asked for too.
  const size_t to_next_batch = batch_end_ == tokens_.data() + tokens_.size() ? 0 : Tokenizer::kBatch;
  // A net's name is followed by a mark, unlike a cell's, and by no parenthesis, unlike a port's or an
  // instance's.
  for (const Token* token = next_; token + 1 != batch_end_; ++token) {
    __builtin_prefetch(token + to_next_batch);
    __builtin_prefetch(token->text.data());
    if (token->at_name() && token[1].kind == kMark && !token[1].at('(')) wires_->prefetch(token->hash);
  }
}

void Lexer::expected(const std::string& what) {
  if (kind == kMark && std::string_view("~!&|^+-*/%<>?").find(text[0]) != text.npos) {
    throw fault(Fault::kUnsupported, "the operator " + shown(text) + " is behavioural Verilog",
                "synthesise the design to library cells first");
  }
  misplaced(what);
}

void Lexer::misplaced(const std::string& what) {
  if (kind == kMacro) {
    throw fault(Fault::kUnsupported, "the macro " + shown(text) + " is not expanded",
                "run the file through a preprocessor first");
  }
  if (kind == kMark && uint8_t(text[0]) >= 0x80) {
    throw fault(Fault::kSyntax, "a character outside ASCII, such as an accent or a no-break space",
                "Verilog allows these only in comments and escaped names");
  }
  const std::string found = kind == kEnd ? "the end of the file" : shown(text);
  throw fault(Fault::kSyntax, "expected " + what + ", found " + found, kSyntaxHint);
}

}  // namespace atlas::verilog
