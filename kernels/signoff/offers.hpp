// Looking back from a propagated arrival at the offers that competed for it.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>
#include <vector>

#include "timing/arc_model.hpp"

namespace atlas::signoff {

template <class T>
using Array = std::span<const T>;

inline constexpr int kEarly = 0, kLate = 1;
inline constexpr int32_t kNone = -1;

// The same numbers as ArcRole in atlas_cli/core/timing/analysis/signoff/record.py.
enum Role : int8_t { kPlain, kLaunch, kLatch, kGenerate, kIdeal };

// One transition of one (node, tag) row.
struct Point {
  int32_t node = kNone, row = kNone;
  int transition = 0;
};

struct Offer {
  int32_t arc;  // kNone for a start value
  Point from;
  double departure, delay;

  double arrival() const { return departure + delay; }
};

inline size_t corner(size_t index, int transition, int analysis) {
  return 4 * index + 2 * transition + analysis;
}

// How much worse `a` is than `b` for a check on that analysis.
inline double excess(double a, double b, int analysis) { return analysis == kLate ? a - b : b - a; }

// A validated problem and its values, under the names of their arrays. Optional groups are empty.
struct Propagated : ArcModel {
  Array<int8_t> arc_role;
  Array<double> load;
  Array<int32_t> launch_node, launch_tag;
  Array<double> launch_arrival;
  Array<int32_t> arc_map, map_start, map_from, map_to;
  Array<double> map_shift, map_open, map_close, map_limit, map_close_slew;
  Array<int32_t> nodes, row_start, row_tag;
  Array<double> slews, arrivals;
  std::vector<int32_t> slot_of_node;  // only where `nodes` are not all the nodes

  bool is_whole() const { return nodes.size() == node_count(); }
  int32_t slot(int32_t node) const { return is_whole() ? node : slot_of_node[node]; }

  // Its row is kNone if the tag does not reach the node.
  Point point(int32_t node, int32_t tag, int transition) const {
    const int32_t at = slot(node);
    if (at == kNone) return {};
    const auto first = row_tag.begin() + row_start[at], last = row_tag.begin() + row_start[at + 1];
    const auto found = std::lower_bound(first, last, tag);
    return {node, found != last && *found == tag ? int32_t(found - row_tag.begin()) : kNone, transition};
  }

  double arrival(Point at, int analysis) const { return arrivals[corner(at.row, at.transition, analysis)]; }
  bool has_arrival(Point at, int analysis) const {
    return at.row != kNone && std::isfinite(arrival(at, analysis));
  }
  double slew(Point at, int analysis) const { return slews[corner(slot(at.node), at.transition, analysis)]; }

  // What a path through this point gains by being taken as both late and early.
  double spread(Point at) const {
    const double difference = std::abs(arrival(at, kLate) - arrival(at, kEarly));
    return std::isfinite(difference) ? difference : 0.0;
  }

  bool reads_third_argument(int32_t table) const {
    for (size_t axis = 3 * size_t(table); table >= 0 && axis < 3 * size_t(table + 1); ++axis)
      if (tables.shape[axis] > 0 && tables.argument[axis] == 2) return true;
    return false;
  }

  double look_up(int32_t table, double first, double second, double third) const {
    return atlas::look_up(tables, table, first, second, third);
  }

  // Calls `visit` with each offer that `to` had, in the order of the propagation.
  template <class Visit>
  void for_each_offer(Point to, int analysis, Visit visit) const {
    const double start = start_value(to, analysis);
    if (std::isfinite(start)) visit(Offer{kNone, {}, start, 0.0});
    for (int32_t arc = arc_start[to.node]; arc < arc_start[to.node + 1]; ++arc)
      for (int transition = 0; transition < 2; ++transition)
        if (class_edges[corner(arc_class[arc], transition, to.transition)])
          offers_along(arc, transition, to, analysis, visit);
  }

  // Compared among themselves, since values from a single-precision run equal none of them exactly.
  Offer best_offer(Point to, int analysis) const {
    Offer best{kNone, {}, NAN, 0.0};
    for_each_offer(to, analysis, [&](const Offer& offer) {
      if (!(excess(offer.arrival(), best.arrival(), analysis) <= 0)) best = offer;
    });
    return best;
  }

 private:
  double start_value(Point at, int analysis) const {
    if (launch_node.empty() || at.node > launch_node.back()) return NAN;
    size_t launch = std::lower_bound(launch_node.begin(), launch_node.end(), at.node) - launch_node.begin();
    for (; launch < launch_node.size() && launch_node[launch] == at.node; ++launch)
      if (launch_tag[launch] == row_tag[at.row])
        return launch_arrival[corner(launch, at.transition, analysis)];
    return NAN;
  }

  double delay(int32_t arc, double source_slew, Point to, int analysis) const {
    const int lane = lane_of(to.transition, analysis);
    return ArcModel::delay(arc, lane, source_slew, load[lane_index(to.node, lane)]);
  }

  // When an arrival leaves under a map's record; NaN if it does not.
  double departure(int32_t arc, int32_t record, Point from, Point to, int analysis) const {
    const size_t bound = 2 * size_t(record) + analysis;
    const double moved = arrival(from, analysis) + map_shift[record];
    if (moved < map_open[bound]) return NAN;
    double cap = map_limit[bound];
    if (std::isfinite(map_close[bound])) {
      const int32_t table = class_setup[2 * size_t(arc_class[arc]) + from.transition];
      const double driven = load[corner(to.node, to.transition, analysis)];
      cap = std::min(cap,
                     map_close[bound] - look_up(table, map_close_slew[bound], slew(from, analysis), driven));
    }
    return std::min(moved, cap);
  }

  template <class Visit>
  void offers_along(int32_t arc, int transition, Point to, int analysis, Visit& visit) const {
    const int32_t map = arc_map.empty() ? kNone : arc_map[arc], tag = row_tag[to.row];
    const auto offer = [&](int32_t from_tag, int32_t record) {
      const Point from = point(arc_source[arc], from_tag, transition);
      if (!has_arrival(from, analysis) || !std::isfinite(slew(from, analysis))) return;
      const double leaves =
          record == kNone ? arrival(from, analysis) : departure(arc, record, from, to, analysis);
      if (!std::isnan(leaves))
        visit(Offer{arc, from, leaves, delay(arc, slew(from, analysis), to, analysis)});
    };
    if (map == kNone) return offer(tag, kNone);
    for (int32_t record = map_start[map]; record < map_start[map + 1]; ++record)
      if (map_to[record] == tag) offer(map_from[record], record);
  }
};

}  // namespace atlas::signoff
