// Disjoint sets of numbers. The root of a set is its lowest member.
#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace atlas {

inline int32_t root_of(std::vector<int32_t>& parent, int32_t member) {
  while (parent[member] != member) member = parent[member] = parent[parent[member]];
  return member;
}

inline void join(std::vector<int32_t>& parent, int32_t a, int32_t b) {
  a = root_of(parent, a);
  b = root_of(parent, b);
  parent[std::max(a, b)] = std::min(a, b);
}

// `join` leaves each member's parent below it, so one pass upwards gives each its root.
inline void point_to_roots(std::vector<int32_t>& parent) {
  for (int32_t& each : parent) each = parent[each];
}

}  // namespace atlas
