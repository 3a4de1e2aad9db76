#include "report/csv.hpp"

#include <charconv>
#include <cmath>

namespace atlas {
namespace {

void write_text(std::string& out, std::string_view text) {
  const bool quoted = text.find_first_of(",\"\r\n") != text.npos;
  if (quoted) out += '"';
  // An escaped Verilog name can begin like a formula, which a spreadsheet would run.
  if (text.substr(0, 1).find_first_of("=+-@\t\r") == 0) out += '\'';
  for (const char letter : text) {
    if (letter == '"') out += '"';
    out += letter == kDivider ? '/' : letter;
  }
  if (quoted) out += '"';
}

// The shortest digits that read back as the same bits.
void write_number(std::string& out, double value) {
  if (!std::isfinite(value)) return;
  char digits[32];
  out.append(digits, std::to_chars(digits, digits + sizeof digits, value).ptr);
}

}  // namespace

std::string format_csv(NamesView names, std::span<const double> numbers, std::span<const int32_t> words,
                       NamesView vocabulary) {
  std::string out;
  const size_t count = names.size();
  if (count == 0) return out;
  const size_t numbers_each = numbers.size() / count, words_each = words.size() / count;
  out.reserve(count * (40 + 20 * (numbers_each + words_each)));
  for (size_t row = 0; row < count; ++row) {
    write_text(out, names[row]);
    for (const double number : numbers.subspan(row * numbers_each, numbers_each)) {
      out += ',';
      write_number(out, number);
    }
    for (const int32_t word : words.subspan(row * words_each, words_each)) {
      out += ',';
      write_text(out, vocabulary[word]);
    }
    out += '\n';
  }
  return out;
}

}  // namespace atlas
