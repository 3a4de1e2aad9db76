// Tables of names in two arrays, as atlas_cli/core/timing/design/netlist/names.py describes them.
#pragma once

#include <cstdint>
#include <cstring>
#include <span>
#include <stdexcept>
#include <string_view>
#include <vector>

namespace atlas {

// Stands between the levels of a path, and equals '/' wherever names are compared.
inline constexpr char kDivider = '\x1f';

struct NamesView {
  std::span<const uint8_t> blob;
  std::span<const int64_t> start;

  size_t size() const { return start.empty() ? 0 : start.size() - 1; }

  // Checked, because the arrays may come from a file.
  std::string_view operator[](size_t row) const {
    if (row >= size()) throw std::out_of_range("no such name");
    const uint64_t first = start[row], last = start[row + 1];
    if (first > last || last > blob.size()) throw std::out_of_range("a name lies outside its table");
    return {reinterpret_cast<const char*>(blob.data()) + first, last - first};
  }
};

struct Names {
  std::vector<uint8_t> blob;
  std::vector<int64_t> start{0};

  size_t size() const { return start.size() - 1; }
  std::string_view operator[](size_t row) const {
    return {reinterpret_cast<const char*>(blob.data()) + start[row], size_t(start[row + 1] - start[row])};
  }

  // A name is written in pieces and then finished.
  void write(std::string_view piece) {
    const auto* bytes = reinterpret_cast<const uint8_t*>(piece.data());
    blob.insert(blob.end(), bytes, bytes + piece.size());
  }
  void finish() { start.push_back(blob.size()); }
  void add(std::string_view name) {
    write(name);
    finish();
  }
};

// The same for a path whether it is written with dividers or with slashes.
uint32_t hash_name(std::string_view name);

// An open-addressed hash table of rows, for find_name.
std::vector<int32_t> index_names(NamesView names);

// The first row with this name, or -1.
int32_t find_name(NamesView names, std::span<const int32_t> slots, std::string_view name);

// For each hash of three neighbouring characters, a bit for each block of rows in which they occur.
std::vector<uint64_t> index_trigrams(NamesView names);

// `trigrams` is that index, with which most rows need not be looked at. It may be empty.
std::vector<int32_t> match_names(NamesView names, std::span<const uint64_t> trigrams,
                                 std::string_view pattern, bool hierarchical, bool ignore_case);

}  // namespace atlas
