#include "exports/sdf.hpp"

#include <algorithm>
#include <charconv>
#include <cmath>

namespace atlas::exports {
namespace {

constexpr size_t kLongestNumber = 352;  // the largest double, with its fraction

class Formatter {
 public:
  explicit Formatter(const SdfEntries& entries)
      : entries_(entries), scale_(std::pow(10.0, entries.digits)), pieces_(entries.templates.size()) {}

  std::string run() {
    out_.resize(entries_.values.size() * (2 * entries_.digits + 32));
    for (const int32_t row : entries_.template_of) {
      for (const Piece& piece : pieces_of(row)) {
        append(piece.text);
        if (piece.slot) fill(piece.slot);
      }
    }
    out_.resize(size_);
    return std::move(out_);
  }

 private:
  struct Piece {
    std::string_view text;
    char slot;  // the one after the text, or 0 at the template's end
  };

  const std::vector<Piece>& pieces_of(int32_t row) {
    std::vector<Piece>& pieces = pieces_[row];
    if (!pieces.empty()) return pieces;
    for (std::string_view rest = entries_.templates[row];;) {
      const auto slot = std::ranges::find_if(rest, [](char c) { return uint8_t(c) <= kRiseFallSlot; });
      pieces.push_back({{rest.begin(), slot}, slot == rest.end() ? '\0' : *slot});
      if (slot == rest.end()) return pieces;
      rest = {slot + 1, rest.end()};
    }
  }

  // Where the next `count` characters can be written.
  char* room(size_t count) {
    if (out_.size() < size_ + count) out_.resize((size_ + count) * 3 / 2);
    return out_.data() + size_;
  }

  void append(std::string_view text) {
    std::ranges::copy(text, room(text.size()));
    size_ += text.size();
  }

  template <class T>
  static const T* take(std::span<const T>& from, size_t count) {
    if (from.size() < count) throw std::out_of_range("a template has more slots than values");
    const T* taken = from.data();
    from = from.subspan(count);
    return taken;
  }

  void fill(char slot) {
    if (slot == kNameSlot) return append(entries_.names[*take(entries_.name_rows, 1)]);
    const double* values = take(entries_.values, slot == kValueSlot ? 2 : 4);
    triple(values[0], values[1]);
    if (slot == kValueSlot || (values[0] == values[2] && values[1] == values[3])) return;
    append(" ");
    triple(values[2], values[3]);
  }

  void triple(double min, double max) {
    char* at = room(3 * kLongestNumber + 4);
    *at++ = '(';
    at = number(at, min);
    *at++ = ':';
    if (entries_.has_typical) at = number(at, (min + max) / 2);
    *at++ = ':';
    at = number(at, max);
    *at++ = ')';
    size_ = at - out_.data();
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
  std::vector<std::vector<Piece>> pieces_;  // by template
  std::string out_;
  size_t size_ = 0;  // of the part of `out_` that has been written
};

bool is_plain(char c) {
  return (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z') || (c >= '0' && c <= '9') || c == '_';
}

}  // namespace

std::vector<double> sdf_values(const SdfInstances& instances, std::span<const int32_t> look_up_start,
                               std::span<const SdfLookUp> look_ups, const Tables<double>& tables) {
  std::vector<double> values;
  for (size_t instance = 0; instance < instances.entry.size(); ++instance) {
    const double* rows = &instances.arguments[instances.first_argument[instance]];
    const int32_t entry = instances.entry[instance];
    for (int32_t at = look_up_start[entry]; at < look_up_start[entry + 1]; ++at) {
      const SdfLookUp& each = look_ups[at];
      const auto value = [&](int side) {
        const int32_t* place = each.argument[side];
        return look_up(tables, each.table[side], rows[place[0]], rows[place[1]], rows[place[2]]);
      };
      const double min = value(0), max = value(1);
      if (each.is_first) values.push_back(min), values.push_back(max);
      double* worst = &values[values.size() - 2];
      worst[0] = each.is_check ? std::max(worst[0], min) : std::min(worst[0], min);
      worst[1] = std::max(worst[1], max);
    }
  }
  return values;
}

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
