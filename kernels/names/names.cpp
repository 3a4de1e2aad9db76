#include "names/names.hpp"

#include <algorithm>
#include <array>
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

bool matches(std::string_view pattern, std::string_view name, bool hierarchical, bool ignore_case) {
  while (!glob(pattern, name, ignore_case)) {
    const size_t divider = hierarchical ? name.find(kDivider) : name.npos;
    if (divider == name.npos) return false;
    name.remove_prefix(divider + 1);
  }
  return true;
}

constexpr size_t kBlockRows = 64, kHashBits = 12, kHashes = size_t{1} << kHashBits;

size_t words_per_hash(size_t rows) { return (rows + 64 * kBlockRows - 1) / (64 * kBlockRows); }

// Neither the case of a letter nor the choice between a divider and a slash changes a hash.
template <class Visit>
void for_each_trigram_hash(std::string_view text, Visit visit) {
  uint32_t window = 0;
  for (size_t at = 0; at < text.size(); ++at) {
    window = window << 8 | uint8_t(as_typed(text[at]) | 0x20);
    if (at >= 2) visit((window << 8) * 0x9e3779b1u >> (32 - kHashBits));
  }
}

// A bit for each block that has every trigram of the text between the pattern's wildcards.
std::vector<uint64_t> candidate_blocks(size_t rows, std::span<const uint64_t> trigrams,
                                       std::string_view pattern) {
  std::vector<uint64_t> blocks(words_per_hash(rows), ~uint64_t{0});
  if (trigrams.size() != kHashes * blocks.size()) return blocks;
  for (size_t first = 0, last; first < pattern.size(); first = last + 1) {
    last = std::min(pattern.find_first_of("*?", first), pattern.size());
    for_each_trigram_hash(pattern.substr(first, last - first), [&](size_t hash) {
      for (size_t word = 0; word < blocks.size(); ++word)
        blocks[word] &= trigrams[hash * blocks.size() + word];
    });
  }
  return blocks;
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

std::vector<uint64_t> index_trigrams(NamesView names) {
  const size_t words = words_per_hash(names.size());
  std::vector<uint64_t> trigrams(kHashes * words);
  for (size_t word = 0; word < words; ++word) {
    std::array<uint64_t, kHashes> column{};  // gathered apart, where it stays in the cache
    const size_t first = word * 64 * kBlockRows, last = std::min(first + 64 * kBlockRows, names.size());
    for (size_t row = first; row < last; ++row) {
      const uint64_t block = uint64_t{1} << (row - first) / kBlockRows;
      for_each_trigram_hash(names[row], [&](size_t hash) { column[hash] |= block; });
    }
    for (size_t hash = 0; hash < kHashes; ++hash) trigrams[hash * words + word] = column[hash];
  }
  return trigrams;
}

std::vector<int32_t> match_names(NamesView names, std::span<const uint64_t> trigrams,
                                 std::string_view pattern, bool hierarchical, bool ignore_case) {
  // Most names fail at their last characters, which takes no search.
  const std::string_view tail = pattern.substr(pattern.find_last_of("*?") + 1);
  const auto is_alike = [](char a, char b) { return lower(as_typed(a)) == lower(as_typed(b)); };
  const std::vector<uint64_t> blocks = candidate_blocks(names.size(), trigrams, pattern);
  std::vector<int32_t> rows;
  for (size_t block = 0; block * kBlockRows < names.size(); ++block) {
    if (!(blocks[block / 64] >> block % 64 & 1)) continue;
    for (size_t row = block * kBlockRows; row < std::min((block + 1) * kBlockRows, names.size()); ++row) {
      const std::string_view name = names[row];
      if (name.size() >= tail.size() && std::equal(tail.rbegin(), tail.rend(), name.rbegin(), is_alike) &&
          matches(pattern, name, hierarchical, ignore_case))
        rows.push_back(row);
    }
  }
  return rows;
}

}  // namespace atlas
