// The worst paths of a design, in order of slack.
//
// A path is its endpoint's worst path with some detours. Following one back to its start queues a detour for
// each branch that it passes by. `Launches` tells the slack that each detour leads to, CRPR and filters
// included, so no path is followed that is not reported.
#pragma once

#include "signoff/checker.hpp"
#include "signoff/pin_lists.hpp"

namespace atlas::signoff {

struct PathRequest {
  int min_max;
  int64_t count, per_endpoint;
  bool unique_pins;   // of the paths over the same pins, only the worst
  bool edges_differ;  // with `unique_pins`: paths that differ in an edge still count apart
  bool with_pins;     // otherwise the pin lists stay empty
  double slack_min, slack_max;
  Array<bool> wanted_checks;
  Array<bool> needs_start;            // by relation: its paths must begin at one of the filter's starts
  Array<int32_t> unconstrained_pins;  // more ends, whose paths are ranked by arrival
  PathFilter filter;
};

// An entry for each path. Times are as propagated, without the clock cycles that the check adds.
struct FoundPaths {
  std::vector<int32_t> check;  // kNone for an unconstrained path
  std::vector<int32_t> endpoint_pin;
  std::vector<double> slack, borrowed, crpr, capture_arrival, margin;
  std::vector<int32_t> common_node;
  // The arc by which the path begins, or kNone; the point that it leaves, and when.
  std::vector<int32_t> first_arc, from_node, from_tag;
  std::vector<int8_t> from_transition;
  std::vector<double> departure;
  std::vector<double> drive_delay;  // of the cell or resistance that drives an input
  PinLists pins;
};

FoundPaths find_paths(Checker& checker, const PathRequest& request);

}  // namespace atlas::signoff
