// The search back from an endpoint for the path that is worst once its pessimism is removed.
#pragma once

#include <utility>

#include "signoff/clock_paths.hpp"

namespace atlas::signoff {

// Where paths may begin.
struct Starts {
  std::vector<bool> nodes, arcs;
  std::vector<bool> reached;  // the nodes that a path from them can pass
};

class Search {
 public:
  struct Found {
    double loss = INFINITY;  // how much better than the propagated arrival the path is, credit included
    double credit = 0.0;
    int32_t step = kNone;
    Offer beginning{};
  };

  // One point of a path. `next` leads towards the endpoint.
  struct Step {
    Point at;
    int32_t next, arc;
    double delay;
  };

  Search(const Propagated& values, ClockPaths& clock_paths) : values_(values), clock_paths_(clock_paths) {}

  // `capture` is the capturing clock's path, or kNone for no credit. `starts` may be null.
  Found run(Point end, int analysis, int32_t capture, const Starts* starts);

  // Valid until the next run.
  const Step& step(int32_t index) const { return steps_[index]; }

 private:
  bool first_visit(Point at);
  bool begins_path(const Offer& offer) const {
    return offer.arc == kNone || values_.arc_role[offer.arc] != kPlain;
  }

  const Propagated& values_;
  ClockPaths& clock_paths_;
  std::vector<Step> steps_;
  std::vector<Offer> offers_;
  std::vector<std::pair<double, int32_t>> heap_;  // (-deficit, step), so that ties go on down one path
  std::vector<uint32_t> visited_in_run_;
  uint32_t run_ = 0;
};

}  // namespace atlas::signoff
