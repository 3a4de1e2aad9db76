#include "spef/tokens.hpp"

#include <bit>
#include <cstring>

namespace atlas::spef {
namespace {

constexpr double kLargestValue = 1e12;  // pF or kilohms

// The first blank or slash. Most of a file's bytes pass through here, so it looks at eight at a time.
const char* end_of_word(const char* at, const char* end) {
  static_assert(std::endian::native == std::endian::little);
  constexpr uint64_t kOnes = 0x0101010101010101;
  for (uint64_t bytes; end - at >= 8; at += 8) {
    std::memcpy(&bytes, at, 8);
    const uint64_t slashes = bytes ^ ('/' * kOnes);
    const uint64_t stops =
        (((bytes - '!' * kOnes) & ~bytes) | ((slashes - kOnes) & ~slashes)) & (0x80 * kOnes);
    if (stops == 0) continue;
    at += std::countr_zero(stops) / 8;
    break;
  }
  while (at != end && !is_space(*at) && *at != '/') ++at;
  return at;
}

// Most words that are tried are names, which their first character tells.
std::optional<double> to_value(std::string_view word) {
  return word.empty() || word[0] > '9' || word[0] == '*' ? std::nullopt : to_number(word);
}

}  // namespace

void Tokens::advance() {
  text = {in_.at, 0};
  do {
    in_.take_while([](char c) { return is_space(c); });
  } while ((in_.peek() == '/' && in_.skip_comment()) ||
           (in_.peek() == '\\' && is_space(in_.peek(1)) && ++in_.at));
  const char* first = in_.at;
  if (in_.peek() == '"') {
    in_.take_string();
  } else {
    // A slash divides a name, but after a number it may begin a comment.
    for (in_.at = end_of_word(first, in_.end); in_.peek() == '/'; in_.at = end_of_word(in_.at + 1, in_.end)) {
      if (is_digit(*first) && (in_.peek(1) == '/' || in_.peek(1) == '*')) break;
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
