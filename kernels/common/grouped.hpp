// Items grouped by a key, such as arcs by their source or pins by their net. It is a counting sort.
#pragma once

#include <cstdint>
#include <numeric>
#include <span>
#include <vector>

namespace atlas {

// Within a group the items keep their order.
template <class Item = int32_t>
struct Grouped {
  std::vector<int32_t> start;  // [keys + 1]
  std::vector<Item> items;

  // `list(add)` calls `add(key, item)` for each item. It is called twice: to count them, and to place them.
  template <class List>
  Grouped(size_t key_count, List list) : start(key_count + 2) {
    list([&](int32_t key, Item) { ++start.at(size_t(key) + 2); });
    std::partial_sum(start.begin(), start.end(), start.begin());
    items.resize(start.back());
    list([&](int32_t key, Item item) { items[start[size_t(key) + 1]++] = item; });
    start.pop_back();
  }

  size_t key_count() const { return start.size() - 1; }
  std::span<const Item> operator[](int32_t key) const {
    return {items.data() + start[key], items.data() + start[key + 1]};
  }
};

// The indices of `keys`, grouped by their values. A negative key joins no group.
inline Grouped<> group_by_key(std::span<const int32_t> keys, size_t key_count) {
  return Grouped(key_count, [&](auto add) {
    for (size_t index = 0; index < keys.size(); ++index)
      if (keys[index] >= 0) add(keys[index], index);
  });
}

}  // namespace atlas
