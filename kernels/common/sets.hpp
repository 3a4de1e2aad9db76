// Sets of numbers, such as the tags at a node. A design has millions of nodes but few distinct sets, so each
// set is stored once and has a number.
#pragma once

#include <algorithm>
#include <cstdint>
#include <unordered_map>
#include <vector>

namespace atlas {

using Members = std::vector<int32_t>;
constexpr int32_t kEmptySet = 0;

struct HashInts {
  template <class Ints>
  size_t operator()(const Ints& ints) const {
    uint64_t hash = 0;
    for (const int32_t value : ints) hash = (hash + uint32_t(value) + 1) * 0x9e3779b97f4a7c15 ^ hash >> 29;
    return hash;
  }
};

inline void sort_unique(Members& members) {
  std::ranges::sort(members);
  members.erase(std::unique(members.begin(), members.end()), members.end());
}

class Sets {
 public:
  Sets() { number({}); }

  const Members& operator[](int32_t set) const { return *members_[set]; }
  int64_t member_count() const { return member_count_; }  // of all sets together

  int32_t number(Members members) {
    sort_unique(members);
    const auto [entry, is_new] = numbers_.try_emplace(members, members_.size());  // a copy has no spare room
    if (is_new) members_.push_back(&entry->first), member_count_ += members.size();
    return entry->second;
  }

  int32_t join(int32_t a, int32_t b) {
    if (a == b || a == kEmptySet || b == kEmptySet) return std::max(a, b);
    const auto [entry, is_new] = unions_.try_emplace(uint64_t(std::min(a, b)) << 32 | std::max(a, b));
    if (is_new) {
      Members both = (*this)[a];
      both.insert(both.end(), (*this)[b].begin(), (*this)[b].end());
      entry->second = number(std::move(both));
    }
    return entry->second;
  }

 private:
  std::unordered_map<Members, int32_t, HashInts> numbers_;
  std::vector<const Members*> members_;
  std::unordered_map<uint64_t, int32_t> unions_;
  int64_t member_count_ = 0;
};

}  // namespace atlas
