#include "liberty/scan.hpp"

#include <algorithm>
#include <cstdio>
#include <unordered_set>

#include "text/cursor.hpp"

namespace atlas::liberty {
namespace {

constexpr size_t kDeepest = 64;
constexpr size_t kMostStatements = 100'000'000;
constexpr const char* kSyntaxHint = "check that the file is Liberty text and is complete";

bool is_visible(char c) { return c > ' ' && c < '\x7f'; }  // in ASCII
bool is_upper(char c) { return c >= 'A' && c <= 'Z'; }
bool is_in_keyword(char c) { return is_digit(c) || c == '_' || ((c | 0x20) >= 'a' && (c | 0x20) <= 'z'); }

// The characters of a skipped group that need no second look.
constexpr auto is_plain = [](auto c) {
  return is_space(c) | ((c > ' ') & (c < '\x7f') & (c != '"') & (c != '{') & (c != '}') & (c != '/'));
};

// Of an argument without quotes, given the character after it.
bool is_in_argument(char c, char next) {
  if (c == '/') return next != '*';
  if (c == '\\') return !is_space(next);
  return is_visible(c) && c != '(' && c != ')' && c != '{' && c != '}' && c != ';' && c != ',' && c != '"';
}

class Scanner {
 public:
  Scanner(std::string_view text, std::string_view file, const std::vector<std::string>& kept_groups,
          const std::vector<std::string>& kept_cells)
      : in_(text, file), kept_count_(kept_groups.size()), kept_cells_(kept_cells.begin(), kept_cells.end()) {
    for (const std::string& name : kept_groups) out_.words.intern(name);
  }

  Statements run() {
    for (skip_blanks(); !in_.done(); skip_blanks()) {
      if (in_.peek() == ';') {
        ++in_.at;
      } else if (in_.peek() == '}' && !open_.empty()) {
        ++in_.at;
        out_.end[open_.back()] = out_.end.size();
        open_.pop_back();
      } else {
        statement();
      }
    }
    if (!open_.empty()) unclosed(out_.words[out_.keyword[open_.back()]], out_.line[open_.back()]);
    return std::move(out_);
  }

 private:
  // Taken as part of a name, a character such as a no-break space would hide a table in silence.
  void refuse_stray() {
    if (in_.done() || is_visible(in_.peek()) || is_space(in_.peek())) return;
    char byte[8];
    std::snprintf(byte, sizeof byte, "0x%02X", uint8_t(in_.peek()));
    in_.fail(Fault::kSyntax,
             std::string("a stray character (byte ") + byte + ") outside comments and strings",
             "remove it; it may be invisible, as a no-break space is");
  }

  [[noreturn]] void expected(const std::string& what) {
    refuse_stray();
    const std::string_view line = in_.rest().substr(0, in_.rest().find_first_of("\r\n")).substr(0, 30);
    const std::string found = in_.done() ? "the end of the file" : shown(line);
    in_.fail(Fault::kSyntax, "expected " + what + ", found " + found, kSyntaxHint);
  }

  [[noreturn]] void unclosed(std::string_view group, int32_t line) {
    throw Fault(Fault::kSyntax,
                place(in_.file, line) + "the file ends inside this " + shown(group) + " group", kSyntaxHint);
  }

  // A backslash joins the next line to this one, even with spaces after it.
  bool skip_continuation() {
    if (in_.peek() != '\\') return false;
    size_t length = 1;
    while (in_.peek(length) == ' ' || in_.peek(length) == '\t') ++length;
    if (!is_line_end(in_.peek(length))) return false;
    in_.at += length + (in_.peek(length) == '\r' && in_.peek(length + 1) == '\n' ? 2 : 1);
    return true;
  }

  void skip_blanks() {
    do {
      if (is_space(in_.peek())) in_.skip_while(is_space);
    } while (in_.skip_comment() || skip_continuation());
  }

  void statement() {
    const int32_t line = in_.line();
    std::string_view keyword = is_digit(in_.peek()) ? "" : in_.take_while(is_in_keyword);
    if (keyword.empty()) expected("an attribute or a group");
    std::string lowered;  // or else `Timing` or `CELL_RISE` would be an unknown group, skipped in silence
    if (std::ranges::any_of(keyword, is_upper)) {
      for (const char c : keyword) lowered += is_upper(c) ? char(c | 0x20) : c;
      keyword = lowered;
    }
    skip_blanks();
    text_.clear();
    if (in_.peek() == ':' || in_.peek() == '=') {
      ++in_.at;
      simple_value();
      return add(keyword, out_.words.intern(text_), line);
    }
    if (in_.peek() != '(') expected("':' or '(' after " + shown(keyword));
    ++in_.at;
    read_arguments();
    skip_blanks();
    if (in_.peek() == '{') return group(keyword, line);
    if (keyword == "include_file") {
      throw Fault(Fault::kUnsupported, place(in_.file, line) + "include_file is not supported",
                  "put the text of the included file in its place");
    }
    const bool is_numeric = keyword == "values" || (keyword.size() == 7 && keyword.starts_with("index_"));
    add(keyword, is_numeric ? read_numbers(line) : joined_arguments(), line);
  }

  void group(std::string_view keyword, int32_t line) {
    ++in_.at;
    if (size_t(out_.words.find(keyword)) >= kept_count_) return skip_group(keyword, line);
    if (open_.size() == kDeepest) {
      in_.fail(Fault::kOversized, "groups nest deeper than the limit of " + std::to_string(kDeepest), "");
    }
    const int32_t name = joined_arguments();
    if (keyword == "cell" && !kept_cells_.empty() && !kept_cells_.contains(text_))
      return skip_group(keyword, line);
    open_.push_back(out_.end.size());
    add(keyword, name, line);
  }

  void skip_group(std::string_view keyword, int32_t line) {
    for (int64_t depth = 1; depth > 0;) {
      in_.skip_while(is_plain);
      if (in_.done()) unclosed(keyword, line);
      refuse_stray();
      if (in_.peek() == '"') {
        in_.take_string();
      } else if (!in_.skip_comment()) {
        depth += (in_.peek() == '{') - (in_.peek() == '}');
        ++in_.at;
      }
    }
  }

  // A string, or an unquoted expression up to the semicolon, which many libraries leave out.
  void simple_value() {
    skip_blanks();
    if (in_.peek() == '"') return append_unfolded(in_.take_string());
    for (bool spaced = false; !in_.done() && !is_line_end(in_.peek());) {
      const char c = in_.peek();
      if (c == ';' || c == '}') break;
      if (c == '{' || c == '"' || (c == ':' && spaced)) expected("';'");
      if (skip_continuation() || in_.skip_comment()) continue;
      refuse_stray();
      spaced |= is_space(c);
      text_ += *in_.at++;
    }
    while (!text_.empty() && is_space(text_.back())) text_.pop_back();
    if (text_.empty()) expected("a value");
  }

  void read_arguments() {
    arguments_.clear();
    for (skip_blanks(); in_.peek() != ')'; skip_blanks()) {
      if (in_.peek() == ',') {
        ++in_.at;
      } else if (in_.peek() == '"') {
        arguments_.push_back(in_.take_string());
      } else {
        const char* first = in_.at;
        while (is_in_argument(in_.peek(), in_.peek(1))) ++in_.at;
        if (in_.at == first) expected("an argument or ')'");
        arguments_.emplace_back(first, in_.at - first);
      }
    }
    ++in_.at;
  }

  void append_unfolded(std::string_view text) {
    for (size_t at = 0; at < text.size(); ++at) {
      const size_t next = text[at] == '\\' ? text.find_first_not_of(" \t", at + 1) : text.npos;
      if (next != text.npos && is_line_end(text[next])) {
        at = next + (text.substr(next, 2) == "\r\n");
      } else {
        text_ += text[at];
      }
    }
  }

  int32_t joined_arguments() {
    for (size_t index = 0; index < arguments_.size(); ++index) {
      if (index > 0) text_ += kSeparator;
      append_unfolded(arguments_[index]);
    }
    return out_.words.intern(text_);
  }

  // Returns the length of the first row.
  int32_t read_numbers(int32_t line) {
    const auto is_gap = [](char c) { return c == ',' || c == '\\' || is_space(c); };
    const size_t before = out_.numbers.size();
    size_t first_row = 0;
    for (const std::string_view row : arguments_) {
      for (auto first = row.begin(); (first = std::find_if_not(first, row.end(), is_gap)) != row.end();) {
        const std::string_view word(first, std::find_if(first, row.end(), is_gap));
        const std::optional<double> number = to_number(word);
        if (!number) {
          throw Fault(Fault::kSyntax, place(in_.file, line) + shown(word) + " is not a finite number",
                      "correct the table");
        }
        out_.numbers.push_back(*number);
        first += word.size();
      }
      if (first_row == 0) first_row = out_.numbers.size() - before;
    }
    return first_row;
  }

  void add(std::string_view keyword, int32_t arguments, int32_t line) {
    if (out_.end.size() == kMostStatements) {
      in_.fail(Fault::kOversized, "more statements than the limit of 100,000,000", "split the library");
    }
    out_.keyword.push_back(out_.words.intern(keyword));
    out_.arguments.push_back(arguments);
    out_.line.push_back(line);
    out_.end.push_back(out_.end.size() + 1);
    out_.number_start.push_back(out_.numbers.size());
  }

  Cursor in_;
  const size_t kept_count_;  // the kept groups are the first words
  const std::unordered_set<std::string> kept_cells_;
  Statements out_;
  std::vector<int32_t> open_;
  std::vector<std::string_view> arguments_;
  std::string text_;
};

}  // namespace

Statements scan(std::string_view text, std::string_view file, const std::vector<std::string>& kept_groups,
                const std::vector<std::string>& kept_cells) {
  return Scanner(text, file, kept_groups, kept_cells).run();
}

}  // namespace atlas::liberty
