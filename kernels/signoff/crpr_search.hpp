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

  // A register that sends data to a point, and how far that data is behind the worst arrival there.
  struct Launch {
    int32_t clock_path;  // or kNone
    double behind;
  };

  // The launches of data to `end` that can be the worst once CRPR is applied, the worst arrival's first.
  std::vector<Launch> close_launches(Point end, int min_max);

  size_t points_visited = 0;  // in all searches so far

 private:
  // The least `cost(behind, launching clock path)` of any path. A cost is never less than `behind`.
  template <class Cost>
  double least_cost(Point end, int min_max, Cost cost);

  const Propagated& values_;
  ClockPaths& clock_paths_;
  std::vector<Point> points_;
  std::vector<Candidate> candidates_;
  std::vector<std::pair<double, int32_t>> heap_;  // (-behind, point), so that ties go on down one path
  std::vector<uint32_t> visited_in_run_;
  uint32_t run_ = 0;
};

}  // namespace atlas::signoff
