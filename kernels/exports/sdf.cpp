#include "exports/sdf.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace atlas::exports {
namespace {

constexpr size_t kLongestNumber = 352;  // the largest double, with its fraction

class Formatter {
 public:
  explicit Formatter(const SdfEntries& entries) : entries_(entries), scale_(std::pow(10.0, entries.digits)) {}

  std::string run() {
    out_.reserve(entries_.values.size() * (2 * entries_.digits + 24));
    for (const int32_t row : entries_.template_of) {
      for (std::string_view rest = entries_.templates[row]; !rest.empty();) {
        const auto slot = std::ranges::find_if(rest, [](char c) { return uint8_t(c) <= kRiseFallSlot; });
        out_.append(rest.data(), slot - rest.begin());
        if (slot == rest.end()) break;
        fill(*slot);
        rest = {slot + 1, rest.end()};
      }
    }
    return std::move(out_);
  }

 private:
  template <class T>
  static const T* take(std::span<const T>& from, size_t count) {
    if (from.size() < count) throw std::out_of_range("a template has more slots than values");
    const T* taken = from.data();
    from = from.subspan(count);
    return taken;
  }

  void fill(char slot) {
    if (slot == kNameSlot) return void(out_ += entries_.names[*take(entries_.name_rows, 1)]);
    const double* values = take(entries_.values, slot == kValueSlot ? 2 : 4);
    triple(values[0], values[1]);
    if (slot == kValueSlot || (values[0] == values[2] && values[1] == values[3])) return;
    out_ += ' ';
    triple(values[2], values[3]);
  }

  void triple(double min, double max) {
    char text[3 * kLongestNumber + 4], *at = text;
    *at++ = '(';
    at = number(at, min);
    *at++ = ':';
    if (entries_.has_typical) at = number(at, (min + max) / 2);
    *at++ = ':';
    at = number(at, max);
    *at++ = ')';
    out_.append(text, at - text);
  }

  // Through an integer where one can hold the digits, which is several times faster.
  char* number(char* at, double value) const {
    const int digits = entries_.digits;
    if (!(std::abs(value) * scale_ < 1e15))
      return std::to_chars(at, at + kLongestNumber, value, std::chars_format::fixed, digits).ptr;
    uint64_t units = uint64_t(std::abs(value) * scale_ + 0.5);
    if (value < 0 && units > 0) *at++ = '-';
    char* const first = at;
    for (int place = 0; place <= digits || units > 0; ++place, units /= 10) {
      if (place == digits && digits > 0) *at++ = '.';
      *at++ = char('0' + units % 10);
    }
    std::reverse(first, at);
    return at;
  }

  SdfEntries entries_;
  const double scale_;
  std::string out_;
};

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

}  // namespace

std::string format_sdf(const SdfEntries& entries) { return Formatter(entries).run(); }

Names escape_sdf_paths(NamesView paths, char divider) {
  Names escaped;
  for (size_t row = 0; row < paths.size(); ++row) {
    for (const char c : paths[row]) {
      if (c != kDivider && !is_plain(c)) escaped.blob.push_back('\\');
      escaped.blob.push_back(c == kDivider ? divider : c);
    }
    escaped.finish();
  }
  return escaped;
}

}  // namespace atlas::exports
