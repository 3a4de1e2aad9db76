// Walks over a directed graph that numpy cannot do without a Python loop per level.
#pragma once

#include "common/grouped.hpp"

namespace atlas::lowering {

using Ids = std::span<const int32_t>;

struct Arcs {
  size_t node_count;
  Ids source, target;

  // Throws unless both ends of every arc are nodes.
  Arcs(size_t node_count, Ids source, Ids target);
};

// The number of arcs on the longest path to each node; -1 on a cycle and after one.
std::vector<int32_t> levels(const Arcs& arcs);

// A number for each node, shared by those that can reach each other.
std::vector<int32_t> strong_components(const Arcs& arcs);

// The arcs that close a cycle in a depth-first search from each of `roots` in turn, then from every node.
std::vector<int32_t> back_arcs(const Arcs& arcs, Ids roots);

std::vector<uint8_t> reachable(const Arcs& arcs, Ids seeds);

struct LabelledNodes {
  std::vector<int32_t> nodes, labels;
};

// Each (node, label) where the node lies on a path from an entry to an exit with that label.
// The arcs must be sorted by target and lead to higher nodes.
LabelledNodes between(const Arcs& arcs, Ids entry_nodes, Ids entry_labels, Ids exit_nodes, Ids exit_labels,
                      size_t label_count);

}  // namespace atlas::lowering
