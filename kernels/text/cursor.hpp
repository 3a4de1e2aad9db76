// A position in a text, with what the Liberty, Verilog and SPEF readers all need of one.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <cstring>
#include <optional>
#include <string>
#include <string_view>

#include "text/fault.hpp"

namespace atlas {

// It serves a byte and a vector of them.
inline constexpr auto is_space = [](auto c) { return (c == ' ') | ((c >= '\t') & (c <= '\r')); };
inline bool is_digit(char c) { return c >= '0' && c <= '9'; }
inline bool is_line_end(char c) { return c == '\n' || c == '\r'; }

inline std::optional<double> to_any_number(std::string_view word) {
  if (word.starts_with('+')) word.remove_prefix(1);
  double value = 0;
#ifdef __cpp_lib_to_chars
  const auto [stop, error] = std::from_chars(word.data(), word.data() + word.size(), value);
  const bool whole = error == std::errc() && stop == word.data() + word.size();
#else  // libc++ reads only integers
  const std::string copy(word);
  char* stop = nullptr;
  value = std::strtod(copy.c_str(), &stop);
  const bool whole = !copy.empty() && stop == copy.c_str() + copy.size();
#endif
  return whole && std::abs(value) < 1e100 ? std::optional(value) : std::nullopt;
}

// The number that is the whole of `word`, if it is small enough to stay finite in any unit. With up to 15
// digits and no exponent, one division gives the nearest double.
inline std::optional<double> to_number(std::string_view word) {
  static constexpr double kTens[] = {1,   1e1, 1e2,  1e3,  1e4,  1e5,  1e6, 1e7,
                                     1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14};
  if (word.empty() || word.size() > 15 || !is_digit(word[0])) return to_any_number(word);
  int64_t digits = 0;
  size_t point = 0;
  for (size_t at = 0; at < word.size(); ++at) {
    if (is_digit(word[at])) {
      digits = 10 * digits + (word[at] - '0');
    } else if (word[at] == '.' && point == 0) {
      point = at;
    } else {
      return to_any_number(word);
    }
  }
  return digits / kTens[point ? word.size() - 1 - point : 0];
}

class Cursor {
 public:
  const char* at;
  const char* const end;
  const std::string file;

  Cursor(std::string_view text, std::string_view file, int64_t first_line = 1)
      : at(text.data()), end(text.data() + text.size()), file(file), counted_(at), line_(first_line) {
    if (text.starts_with("\xff\xfe") || text.starts_with("\xfe\xff")) {
      fail(Fault::kSyntax, "the file is saved as UTF-16", "save it as UTF-8");
    }
    if (text.starts_with("\xef\xbb\xbf")) at += 3;
  }

  bool done() const { return at == end; }
  char peek(size_t ahead = 0) const { return size_t(end - at) > ahead ? at[ahead] : '\0'; }
  std::string_view rest() const { return {at, size_t(end - at)}; }

  template <class Test>
  std::string_view take_while(Test test) {
    const char *first = at, *last = at;
    while (last != end && test(*last)) ++last;
    at = last;
    return {first, size_t(last - first)};
  }

  // The same for long runs, sixteen bytes at a time. `test` must serve both a byte and a vector of them.
  template <class Test>
  void skip_while(Test test) {
    for (; end - at >= 16; at += 16) {
      const auto stops = std::bit_cast<std::array<uint64_t, 2>>(~test(sixteen_at(at)));
      if ((stops[0] | stops[1]) == 0) continue;
      at += stops[0] ? std::countr_zero(stops[0]) / 8 : 8 + std::countr_zero(stops[1]) / 8;
      return;
    }
    take_while([&](char c) { return test(int8_t(c)); });
  }

  void skip_line() {
    take_while([](char c) { return !is_line_end(c); });
  }

  // Steps over a comment of either kind, if one begins here.
  bool skip_comment() {
    if (peek() != '/') return false;
    if (peek(1) == '/') {
      skip_line();
      return true;
    }
    if (peek(1) != '*') return false;
    const size_t close = rest().find("*/", 2);
    if (close == std::string_view::npos) fail(Fault::kSyntax, "this comment never ends", "close it with */");
    at += close + 2;
    return true;
  }

  // At a double quote: the text up to the next one that has no backslash of its own.
  std::string_view take_string() {
    const std::string_view text = rest();
    for (size_t close = 0; (close = text.find('"', close + 1)) != text.npos;) {
      if ((close - text.find_last_not_of('\\', close - 1)) % 2 == 0) continue;
      at += close + 1;
      return text.substr(1, close - 1);
    }
    fail(Fault::kSyntax, "this string never ends", "close it with a double quote");
  }

  // Counted on demand, which keeps it out of the scanning loops.
  int32_t line_of(const char* position) {
    line_ += position >= counted_ ? count_lines(counted_, position) : -count_lines(position, counted_);
    counted_ = position;
    return int32_t(std::min<int64_t>(line_, INT32_MAX));
  }
  int32_t line() { return line_of(at); }

  [[noreturn]] void fail(Fault::Kind kind, const std::string& message, const std::string& hint) {
    throw Fault(kind, place(file, line()) + message, hint);
  }

 private:
  using Bytes = int8_t __attribute__((vector_size(16)));
  static_assert(std::endian::native == std::endian::little);

  static Bytes sixteen_at(const char* first) {
    Bytes bytes;
    std::memcpy(&bytes, first, sizeof bytes);
    return bytes;
  }

  static int64_t count_lines(const char* first, const char* last) {
    constexpr uint64_t kOnes = 0x0101010101010101;
    int64_t count = 0;
    for (; last - first >= 16; first += 16) {
      const auto found = std::bit_cast<std::array<uint64_t, 2>>((sixteen_at(first) == '\n') & 1);
      count += (found[0] + found[1]) * kOnes >> 56;  // the sum of the bytes
    }
    for (; first != last; ++first) count += *first == '\n';
    return count;
  }

  const char* counted_;
  int64_t line_;
};

}  // namespace atlas
