// Which tags can reach each node, and so which rows it needs and which candidate arrivals each arc brings.
#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "timing/layout.hpp"

namespace atlas {

// Arrays of a validated problem. The map and feedback arrays are empty when it has none.
struct TagGraph {
  std::span<const int> arc_start, arc_source, arc_class;
  std::span<const int> arc_map, map_start, map_from, map_to;
  std::span<const int> launch_node, launch_tag;
  std::span<const int> feedback_source, feedback_node;
};

struct Rows {
  std::vector<int> row_tag;
  std::vector<int> route_start;
  std::vector<Candidate> candidates;
};

// Fills `nodes` (all but `start`, which is left at kNone) and `arcs`. Reach follows the graph and the maps
// but not the arc classes, so patching a class never moves a row. Throws std::length_error past `limit` rows
// or candidates.
Rows plan_rows(const TagGraph& graph, std::span<Node> nodes, std::span<Arc> arcs, std::int64_t limit);

}  // namespace atlas
