#include "spef/tokens.hpp"

namespace atlas::spef {
namespace {

constexpr double kLargestValue = 1e12;  // pF or kilohms

constexpr auto is_in_word = [](auto c) { return (is_space(c) | (c == '/')) == 0; };

// Most words that are tried are names, which their first character tells.
std::optional<double> to_value(std::string_view word) {
  return word.empty() || word[0] > '9' || word[0] == '*' ? std::nullopt : to_number(word);
}

}  // namespace

void Tokens::advance() {
  text = {in_.at, 0};
  do {
    in_.take_while(is_space);
  } while ((in_.peek() == '/' && in_.skip_comment()) ||
           (in_.peek() == '\\' && is_space(in_.peek(1)) && ++in_.at));
  const char* first = in_.at;
  if (in_.peek() == '"') {
    in_.take_string();
  } else {
    // A slash divides a name, but after a number it may begin a comment.
    for (in_.skip_while(is_in_word); in_.peek() == '/'; in_.skip_while(is_in_word)) {
      if (is_digit(*first) && (in_.peek(1) == '/' || in_.peek(1) == '*')) break;
      ++in_.at;
    }
  }
  text = {first, size_t(in_.at - first)};
}

std::optional<Pair> Tokens::as_value() const {
  if (const std::optional<double> single = to_value(text)) return Pair{*single, *single};
  const size_t first = text.find(':'), last = text.rfind(':');
  if (first == last) return std::nullopt;
  const std::optional<double> best = to_value(text.substr(0, first));
  const std::optional<double> worst = to_value(text.substr(last + 1));
  if (!best || !worst || !to_value(text.substr(first + 1, last - first - 1))) return std::nullopt;
  return Pair{std::min(*best, *worst), std::max(*best, *worst)};
}

Pair Tokens::take_value(const std::optional<Pair>& value, double unit) {
  if (!value) expected("a number or a triplet");
  const Pair scaled{(*value)[0] * unit, (*value)[1] * unit};
  if (!(scaled[0] >= -kLargestValue && scaled[1] <= kLargestValue))
    fail(Fault::kSyntax, shown(text) + " is too large", "check the units");
  advance();
  return scaled;
}

void Tokens::expected(const std::string& what) {
  if (std::ranges::any_of(text, [](char c) { return uint8_t(c) >= 0x80; })) {
    fail(Fault::kSyntax,
         "expected " + what + ", found " + shown(text) + ", which has a character outside ASCII",
         "retype it; the character may be invisible, as a no-break space is");
  }
  fail(Fault::kSyntax, "expected " + what + ", found " + (text.empty() ? "the end of the file" : shown(text)),
       "check that the file is SPEF and is complete");
}

}  // namespace atlas::spef
