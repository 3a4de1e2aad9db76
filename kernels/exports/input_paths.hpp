// The longest or shortest path from each input to a set of ends, which is what a timing model keeps of a
// block.
#pragma once

#include <vector>

#include "exports/functions.hpp"
#include "timing/arc_model.hpp"

namespace atlas::exports {

// A problem and the values of all its nodes, under the names of their arrays.
struct TimedGraph : ArcModel {
  Array<int32_t> arc_map, map_start, map_from, map_to, row_start, row_tag;
  Array<double> map_open, load, slew, arrival;
  Array<int32_t> node_input;  // the input whose paths start at each node, or -1
};

// A point is 2 * row + transition. The ends of one group are adjacent.
struct PathEnds {
  Array<int32_t> group, point;
  Array<double> extra;  // added to the length of each path to the end
};

struct InputPaths {
  std::vector<int32_t> group, input, transition;  // may repeat, where exceptions divide an input's paths
  std::vector<double> length;
};

// The greatest length from each input's transition to each group. For kMin, delays count as negative.
InputPaths input_paths(const TimedGraph& graph, const PathEnds& ends, int min_max);

}  // namespace atlas::exports
