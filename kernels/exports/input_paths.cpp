#include "exports/input_paths.hpp"

#include <queue>
#include <utility>

namespace atlas::exports {
namespace {

// Walks back from the ends of one group at a time, so it costs the sum of the groups' cones.
class Walker {
 public:
  Walker(const TimedGraph& graph, int min_max)
      : graph_(graph), min_max_(min_max), length_(2 * graph.row_tag.size(), -INFINITY) {}

  InputPaths run(const PathEnds& ends) {
    for (size_t end = 0; end < ends.group.size(); ++end) {
      const auto after = std::ranges::upper_bound(graph_.row_start, ends.point[end] / 2);
      reach(after - graph_.row_start.begin() - 1, ends.point[end], ends.extra[end]);
      if (end + 1 == ends.group.size() || ends.group[end + 1] != ends.group[end]) walk(ends.group[end]);
    }
    return std::move(found_);
  }

 private:
  void reach(int32_t node, int64_t point, double length) {
    if (!std::isfinite(graph_.arrival[2 * point + min_max_]) || !(length > length_[point])) return;
    if (length_[point] == -INFINITY) waiting_.emplace(point, node);
    length_[point] = length;
  }

  void reach_tag(int32_t node, int32_t tag, int transition, double length) {
    const auto rows = graph_.row_tag.begin();
    const auto last = rows + graph_.row_start[node + 1];
    const auto found = std::lower_bound(rows + graph_.row_start[node], last, tag);
    if (found != last && *found == tag) reach(node, 2 * (found - rows) + transition, length);
  }

  // Rows are in the order of levels, so the highest point that waits has its final length.
  void walk(int32_t group) {
    while (!waiting_.empty()) {
      const auto [point, node] = waiting_.top();
      waiting_.pop();
      const double length = std::exchange(length_[point], -INFINITY);
      if (graph_.node_input[node] >= 0) {
        found_.group.push_back(group), found_.input.push_back(graph_.node_input[node]);
        found_.transition.push_back(point % 2), found_.length.push_back(length);
      }
      for (int32_t arc = graph_.arc_start[node]; arc < graph_.arc_start[node + 1]; ++arc)
        follow(arc, node, graph_.row_tag[point / 2], lane_of(point % 2, min_max_), length);
    }
  }

  void follow(int32_t arc, int32_t node, int32_t tag, int lane, double length) {
    const int32_t source = graph_.arc_source[arc], map = graph_.arc_map.empty() ? -1 : graph_.arc_map[arc];
    graph_.for_each_input(arc, lane, graph_.slew, [&](int transition, double slew) {
      const double delay = graph_.delay(arc, lane, slew, graph_.load[lane_index(node, lane)]);
      const double before = min_max_ == kMax ? length + delay : length - delay;
      if (map < 0) return reach_tag(source, tag, transition, before);
      for (size_t record = graph_.map_start[map]; record < size_t(graph_.map_start[map + 1]); ++record)
        if (graph_.map_to[record] == tag && graph_.map_open[2 * record + min_max_] == -INFINITY)
          reach_tag(source, graph_.map_from[record], transition, before);
    });
  }

  const TimedGraph& graph_;
  const int min_max_;
  std::vector<double> length_;                                // by point
  std::priority_queue<std::pair<int64_t, int32_t>> waiting_;  // points, with their nodes
  InputPaths found_;
};

}  // namespace

InputPaths input_paths(const TimedGraph& graph, const PathEnds& ends, int min_max) {
  return Walker(graph, min_max).run(ends);
}

}  // namespace atlas::exports
