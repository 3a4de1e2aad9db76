// A problem with its propagated values, and the way back from an arrival to the candidates that competed for
// it. Slacks, paths and CRPR are all found by walking back like this.
#pragma once

#include <vector>

#include "timing/arc_model.hpp"

namespace atlas::signoff {

template <class T>
using Array = std::span<const T>;

inline constexpr int32_t kNone = -1;

// The same numbers as ArcRole in atlas_cli/core/timing/analysis/signoff/record.py. A timing path begins at
// any arc that is not plain.
enum Role : int8_t { kPlain, kLaunch, kLatch, kGenerate, kIdeal };

// One transition of one (node, tag) row.
struct Point {
  int32_t node = kNone, row = kNone;
  int transition = 0;

  size_t index() const { return 2 * size_t(row) + transition; }
};

// A candidate arrival: one way in which a signal gets to a point.
struct Candidate {
  int32_t arc;  // kNone for a start value
  Point from;
  double departure, delay;

  double arrival() const { return departure + delay; }
};

// How much worse `a` is than `b`: later for max, earlier for min.
inline double excess(double a, double b, int min_max) { return min_max == kMax ? a - b : b - a; }

// The arrays have their names in problem.npz, `DesignLayout` and `Values`. Optional groups are empty.
struct Propagated {
  ArcModel arcs;
  Array<double> load;
  Array<int32_t> launch_node, launch_tag;
  Array<double> launch_arrival;
  Array<int32_t> arc_map, map_start, map_from, map_to;
  Array<double> map_shift, map_open, map_close, map_limit, map_close_slew;
  Array<int8_t> arc_role;
  Array<int32_t> pin_node, node_pin, arc_pin, hidden_tags;
  Array<int32_t> nodes, row_start, row_tag;
  Array<double> slews, arrivals;
  std::vector<int32_t> slot_of_node;  // only where `nodes` are not all the nodes

  bool is_whole() const { return nodes.size() == arcs.node_count(); }
  int32_t slot(int32_t node) const { return is_whole() ? node : slot_of_node[node]; }
  Role role(int32_t arc) const { return arc == kNone ? kPlain : Role(arc_role[arc]); }

  // Its row is kNone if the tag does not reach the node.
  Point point(int32_t node, int32_t tag, int transition) const {
    const int32_t at = slot(node);
    if (at == kNone) return {};
    const auto first = row_tag.begin() + row_start[at], last = row_tag.begin() + row_start[at + 1];
    const auto found = std::lower_bound(first, last, tag);
    return {node, found != last && *found == tag ? int32_t(found - row_tag.begin()) : kNone, transition};
  }

  double arrival(Point at, int min_max) const { return arrivals[2 * at.index() + min_max]; }
  bool has_arrival(Point at, int min_max) const {
    return at.row != kNone && std::isfinite(arrival(at, min_max));
  }
  double slew(Point at, int min_max) const {
    return slews[lane_index(slot(at.node), lane_of(at.transition, min_max))];
  }

  // The max less the min arrival. No signal is both, so this is the pessimism of a path that ends here.
  double spread(Point at) const {
    const double difference = std::abs(arrival(at, kMax) - arrival(at, kMin));
    return std::isfinite(difference) ? difference : 0.0;
  }

  // Calls `visit(point, min_max)` for each arrival that the node has.
  template <class Visit>
  void for_each_arrival(int32_t node, Visit visit) const {
    for (int32_t row = row_start[node]; row < row_start[node + 1]; ++row)
      for (int lane = 0; lane < 4; ++lane)
        if (const Point at{node, row, lane / 2}; has_arrival(at, lane % 2)) visit(at, lane % 2);
  }

  // Calls `visit` with each candidate that `to` had, in the order of the propagation.
  template <class Visit>
  void for_each_candidate(Point to, int min_max, Visit visit) const {
    const double start = start_value(to, min_max);
    if (std::isfinite(start)) visit(Candidate{kNone, {}, start, 0.0});
    for (int32_t arc = arcs.arc_start[to.node]; arc < arcs.arc_start[to.node + 1]; ++arc)
      for_each_candidate_along(arc, to, min_max, visit);
  }

  template <class Visit>
  void for_each_candidate_along(int32_t arc, Point to, int min_max, Visit&& visit) const {
    const int32_t map = arc_map.empty() ? kNone : arc_map[arc], tag = row_tag[to.row];
    const int lane = lane_of(to.transition, min_max);
    const double driven = load[lane_index(to.node, lane)];
    arcs.for_each_input(arc, lane, slews, [&](int input, double input_slew) {
      const auto take = [&](int32_t from_tag, int32_t record) {
        const Point from = point(arcs.arc_source[arc], from_tag, input);
        if (!has_arrival(from, min_max)) return;
        const double leaves =
            record == kNone ? arrival(from, min_max) : departure(arc, record, from, min_max, driven);
        if (!std::isnan(leaves))
          visit(Candidate{arc, from, leaves, arcs.delay(arc, lane, input_slew, driven)});
      };
      if (map == kNone) return take(tag, kNone);
      for (int32_t record = map_start[map]; record < map_start[map + 1]; ++record)
        if (map_to[record] == tag) take(map_from[record], record);
    });
  }

  // Candidates are compared among themselves, since an arrival from a single-precision run equals none of
  // them exactly.
  Candidate worst_candidate(Point to, int min_max) const {
    Candidate worst{kNone, {}, NAN, 0.0};
    for_each_candidate(to, min_max, [&](const Candidate& candidate) {
      if (!(excess(candidate.arrival(), worst.arrival(), min_max) <= 0)) worst = candidate;
    });
    return worst;
  }

  // Appends the candidates of `to`, and returns the worst of their arrivals.
  double list_candidates(Point to, int min_max, std::vector<Candidate>& list) const {
    double worst = NAN;
    for_each_candidate(to, min_max, [&](const Candidate& candidate) {
      list.push_back(candidate);
      if (!(excess(candidate.arrival(), worst, min_max) <= 0)) worst = candidate.arrival();
    });
    return worst;
  }

  bool begins_path(const Candidate& candidate) const {
    return candidate.arc == kNone || arc_role[candidate.arc] != kPlain;
  }

 private:
  double start_value(Point at, int min_max) const {
    if (launch_node.empty() || at.node > launch_node.back()) return NAN;
    size_t launch = std::lower_bound(launch_node.begin(), launch_node.end(), at.node) - launch_node.begin();
    for (; launch < launch_node.size() && launch_node[launch] == at.node; ++launch)
      if (launch_tag[launch] == row_tag[at.row])
        return launch_arrival[lane_index(launch, lane_of(at.transition, min_max))];
    return NAN;
  }

  // When an arrival leaves under a tag map's record; NaN if it comes before the record's window opens.
  double departure(int32_t arc, int32_t record, Point from, int min_max, double driven) const {
    const size_t bound = 2 * size_t(record) + min_max;
    const double moved = arrival(from, min_max) + map_shift[record];
    if (moved < map_open[bound]) return NAN;
    double cap = map_limit[bound];
    if (std::isfinite(map_close[bound])) {
      const double setup =
          arcs.latch_setup(arc, from.transition, map_close_slew[bound], slew(from, min_max), driven);
      cap = std::min(cap, map_close[bound] - setup);
    }
    return std::min(moved, cap);
  }
};

}  // namespace atlas::signoff
