// The search back from one endpoint for the path that is worst once CRPR is applied.
//
// It needs no preparation, and stops as soon as no remaining path can be worse. That is soon in most designs,
// but not where many paths are about equally long. `Launches` takes over there.
#pragma once

#include <utility>

#include "signoff/clock_paths.hpp"

namespace atlas::signoff {

class CrprSearch {
 public:
  CrprSearch(const Propagated& values, ClockPaths& clock_paths)
      : values_(values), clock_paths_(clock_paths) {}

  // What the slack of the arrival at `end` gains by CRPR against the clock path `capture`.
  double gain(Point end, int min_max, int32_t capture);

  // The worst arrival at a latch's data pin is `missed_by` too late for the closing edge. Each path is cut
  // off at that edge plus its own CRPR, so this is how long after the edge the last data goes through.
  double latest_through(Point end, int32_t capture, double missed_by);

  size_t points_visited = 0;  // in all searches so far

 private:
  // The least `cost(behind, crpr)` of any path. A cost is never less than `behind`.
  template <class Cost>
  double least_cost(Point end, int min_max, int32_t capture, Cost cost);

  const Propagated& values_;
  ClockPaths& clock_paths_;
  std::vector<Point> points_;
  std::vector<Candidate> candidates_;
  std::vector<std::pair<double, int32_t>> heap_;  // (-behind, point), so that ties go on down one path
  std::vector<uint32_t> visited_in_run_;
  uint32_t run_ = 0;
};

}  // namespace atlas::signoff
