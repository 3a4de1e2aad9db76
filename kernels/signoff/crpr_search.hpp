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

  size_t points_visited = 0;  // in all searches so far

 private:
  const Propagated& values_;
  ClockPaths& clock_paths_;
  std::vector<Point> points_;
  std::vector<Candidate> candidates_;
  std::vector<std::pair<double, int32_t>> heap_;  // (-behind, point), so that ties go on down one path
  std::vector<uint32_t> visited_in_run_;
  uint32_t run_ = 0;
};

}  // namespace atlas::signoff
