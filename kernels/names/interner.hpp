// Numbers each distinct name in the order of first sight.
#pragma once

#include <sys/mman.h>

#include <bit>

#include "names/names.hpp"

namespace atlas {

class Interner {
 public:
  const Names& names() const { return names_; }
  size_t size() const { return names_.size(); }
  std::string_view operator[](size_t number) const { return names_[number]; }

  int32_t find(std::string_view name) const { return find(name, hash_name(name)); }
  int32_t find(std::string_view name, uint32_t hash) const {
    return slots_.empty() ? -1 : slots_[probe(name, hash)].number;
  }

  void prefetch(uint32_t hash) const {
    if (!slots_.empty()) __builtin_prefetch(&slots_[hash & (slots_.size() - 1)]);
  }

  int32_t intern(std::string_view name) { return intern(name, hash_name(name)); }
  int32_t intern(std::string_view name, uint32_t hash) {
    if (2 * size() >= slots_.size()) grow(std::max<size_t>(2 * slots_.size(), 16));
    Slot& slot = slots_[probe(name, hash)];
    if (slot.number < 0) {
      slot = {hash, int32_t(size())};
      names_.add(name);
    }
    return slot.number;
  }

  void reserve(size_t count) {
    if (2 * count > slots_.size()) grow(std::bit_ceil(2 * count));
    names_.start.reserve(count + 1);
  }

  // Keeps the memory of a small table, so that it can be used for many small jobs.
  void clear() {
    names_.blob.clear();
    names_.start.resize(1);
    slots_.assign(std::min<size_t>(slots_.size(), 64), Slot{});
  }

 private:
  // With the hash in the slot, a miss and a rehash never touch the names.
  struct Slot {
    uint32_t hash = 0;
    int32_t number = -1;
  };

  size_t probe(std::string_view name, uint32_t hash) const {
    const size_t mask = slots_.size() - 1;
    size_t at = hash & mask;
    while (slots_[at].number >= 0 && (slots_[at].hash != hash || names_[slots_[at].number] != name)) {
      at = (at + 1) & mask;
    }
    return at;
  }

  // Probes are scattered, so in a large table of small pages each would miss the TLB too.
  static std::vector<Slot> empty_slots(size_t count) {
    std::vector<Slot> slots;
    slots.reserve(count);
#ifdef MADV_HUGEPAGE
    constexpr uintptr_t kHugePage = 2 << 20;
    const auto begin = reinterpret_cast<uintptr_t>(slots.data()), end = begin + count * sizeof(Slot);
    const uintptr_t first = (begin + kHugePage - 1) & -kHugePage;
    if (first + kHugePage <= end)
      madvise(reinterpret_cast<void*>(first), (end - first) & -kHugePage, MADV_HUGEPAGE);
#endif
    slots.resize(count);
    return slots;
  }

  void grow(size_t count) {
    std::vector<Slot> larger = empty_slots(count);
    const size_t mask = larger.size() - 1;
    for (const Slot& slot : slots_) {
      if (slot.number < 0) continue;
      size_t at = slot.hash & mask;
      while (larger[at].number >= 0) at = (at + 1) & mask;
      larger[at] = slot;
    }
    slots_.swap(larger);
  }

  Names names_;
  std::vector<Slot> slots_;
};

}  // namespace atlas
