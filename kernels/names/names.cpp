#include "names/names.hpp"

#include <algorithm>
#include <bit>

namespace atlas {
namespace {

char as_typed(char c) { return c == kDivider ? '/' : c; }
char lower(char c) { return c >= 'A' && c <= 'Z' ? c + ('a' - 'A') : c; }

bool same_name(std::string_view a, std::string_view b) {
  return a == b || std::ranges::equal(a, b, {}, as_typed, as_typed);
}

// The slot that holds this name, or the empty one where it belongs.
size_t probe(NamesView names, std::span<const int32_t> slots, std::string_view name, uint32_t hash) {
  const size_t mask = slots.size() - 1;
  size_t slot = hash & mask;
  while (slots[slot] >= 0 && !same_name(names[slots[slot]], name)) slot = (slot + 1) & mask;
  return slot;
}

// Only the last `*` is ever retried, so the time is at most the product of the two lengths.
bool glob(std::string_view pattern, std::string_view name, bool ignore_case) {
  size_t p = 0, n = 0, retry_p = 0, retry_n = 0;
  while (n < name.size()) {
    const char c = as_typed(name[n]);
    if (p < pattern.size() && pattern[p] == '*') {
      retry_p = ++p;
      retry_n = n;
    } else if (p < pattern.size() && (pattern[p] == c || (pattern[p] == '?' && name[n] != kDivider) ||
                                      (ignore_case && lower(pattern[p]) == lower(c)))) {
      ++p;
      ++n;
    } else if (retry_p > 0 && name[retry_n] != kDivider) {
      p = retry_p;
      n = ++retry_n;
    } else {
      return false;
    }
  }
  return pattern.find_first_not_of('*', p) == pattern.npos;
}

}  // namespace

uint32_t hash_name(std::string_view name) {
  // Bits 4 and 5 tell a divider from a slash, so they are left out where the low four are all set.
  constexpr uint64_t kOnes = 0x0101010101010101;
  uint64_t hash = name.size();
  const auto mix = [&hash](uint64_t word) {
    word |= (((word & (0x0f * kOnes)) + kOnes) & (0x10 * kOnes)) * 3;
    hash = (hash ^ word) * 0x9e3779b97f4a7c15;
    hash ^= hash >> 32;
  };
  uint64_t word = 0;
  if (name.size() < 8) {
    for (const char c : name) word = word << 8 | uint8_t(c);
  } else {
    for (size_t at = 0; at + 8 < name.size(); at += 8) {
      std::memcpy(&word, name.data() + at, 8);
      mix(word);
    }
    std::memcpy(&word, name.data() + name.size() - 8, 8);
  }
  mix(word);
  return (hash * 0xd6e8feb86659fd93) >> 32;
}

std::vector<int32_t> index_names(NamesView names) {
  std::vector<int32_t> slots(std::bit_ceil(2 * names.size() + 1), -1);
  for (size_t row = 0; row < names.size(); ++row) {
    int32_t& slot = slots[probe(names, slots, names[row], hash_name(names[row]))];
    if (slot < 0) slot = row;
  }
  return slots;
}

int32_t find_name(NamesView names, std::span<const int32_t> slots, std::string_view name) {
  return slots[probe(names, slots, name, hash_name(name))];
}

std::vector<int32_t> match_names(NamesView names, std::string_view pattern, bool hierarchical,
                                 bool ignore_case) {
  std::vector<int32_t> rows;
  for (size_t row = 0; row < names.size(); ++row) {
    std::string_view name = names[row];
    bool matches = glob(pattern, name, ignore_case);
    for (size_t at; !matches && hierarchical && (at = name.find(kDivider)) != name.npos;) {
      name.remove_prefix(at + 1);
      matches = glob(pattern, name, ignore_case);
    }
    if (matches) rows.push_back(row);
  }
  return rows;
}

}  // namespace atlas
