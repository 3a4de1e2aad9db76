#include "edits/retiming.hpp"

#include <utility>

namespace atlas::edits {

void Retiming::add(const wires::Changes& more) {
  for (size_t at = 0; at < more.nodes.size(); ++at) {
    int32_t& row = row_of_[more.nodes[at]];
    if (row == wires::kNone) {
      row = int32_t(changes_.nodes.size());
      changes_.nodes.push_back(more.nodes[at]);
      changes_.start_slew.resize(4 * changes_.nodes.size());
    }
    std::copy_n(&more.start_slew[lane_index(at, 0)], 4, &changes_.start_slew[lane_index(row, 0)]);
  }
  changes_.arcs.insert(changes_.arcs.end(), more.arcs.begin(), more.arcs.end());
}

wires::Changes Retiming::take() {
  for (const int32_t node : changes_.nodes) row_of_[node] = wires::kNone;
  return std::exchange(changes_, {});
}

std::vector<int32_t> Retiming::seeds_of(const wires::Changes& changes) const {
  std::vector<int32_t> seeds = changes.nodes;
  for (const int32_t arc : changes.arcs)
    seeds.push_back(int32_t(std::ranges::upper_bound(arc_start_, arc) - arc_start_.begin()) - 1);
  return seeds;
}

}  // namespace atlas::edits
