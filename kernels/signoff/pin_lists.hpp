// Paths as reports show them: pin by pin, though the sinks of an ideal wire share their driver's node.
#pragma once

#include "signoff/clock_paths.hpp"

namespace atlas::signoff {

// Path i has the entries from offset[i] up to offset[i + 1].
struct PinLists {
  std::vector<int64_t> offset{0};
  std::vector<int32_t> pin, node;
  std::vector<int8_t> transition;
  std::vector<uint8_t> owns_node;  // false for a sink on its driver's node
  std::vector<double> arrival;

  // A pin that comes twice in a row is listed once, with the last node that is its own. A port with a driving
  // cell has two, and the second has its slew.
  void add(int32_t at_pin, Point at, double time, bool owns) {
    if (at_pin == kNone) return;
    if (int64_t(pin.size()) == offset.back() || pin.back() != at_pin) {
      pin.push_back(at_pin), node.push_back(at.node), transition.push_back(int8_t(at.transition));
      owns_node.push_back(owns), arrival.push_back(time);
    } else if (owns) {
      node.back() = at.node, transition.back() = int8_t(at.transition);
      owns_node.back() = true, arrival.back() = time;
    }
  }

  void end_path() { offset.push_back(int64_t(pin.size())); }

  // Adds the pins of a clock path up to `last_pin`. Before a generated clock come those of its master, at
  // times that lead up to the generated edge.
  void add_clock_path(const Propagated& values, const ClockPaths& paths, int32_t path, int32_t last_pin) {
    struct Stop {
      const ClockPaths::Link* link;
      int32_t leaves_by;
      double shift;
    };
    std::vector<Stop> stops;
    for (double shift = 0; path != kNone;) {
      const ClockPaths::Link& link = paths[path];
      stops.push_back({&link, last_pin, shift});
      last_pin = link.arc == kNone ? kNone : values.arc_pin[link.arc];
      shift += link.shift;
      path = link.previous != kNone ? link.previous : link.master;
    }
    for (; !stops.empty(); stops.pop_back()) {
      const auto [link, leaves_by, shift] = stops.back();
      const double time = values.arrival(link->at, link->min_max) + shift;
      add(values.node_pin[link->at.node], link->at, time, true);
      add(leaves_by, link->at, time, false);
    }
  }
};

}  // namespace atlas::signoff
