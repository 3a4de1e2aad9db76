// For each point, the registers and inputs that can launch its worst path (see rivals.hpp), among the paths
// that a filter lets pass. A point's list is made when it is first asked for, from those of its fan-in.
#pragma once

#include <functional>

#include "signoff/rivals.hpp"

namespace atlas::signoff {

// The -from and -through lists. Each has a byte for every pin, with bit 0 set for rise and bit 1 for fall.
struct PathFilter {
  Array<uint8_t> starts;
  std::vector<Array<uint8_t>> throughs;
};

// Paths are followed backward. This is what the part before some point must still do to meet the filter:
// begin at one of its starts, and pass its first `throughs` lists.
struct Unmet {
  int32_t throughs = 0;
  bool start = false;

  bool is_empty() const { return throughs == 0 && !start; }
};

// One way to go back from a point.
struct Branch {
  Candidate candidate;
  double behind;  // how far it is from the worst arrival at the point
  bool begins_path;
  Unmet unmet;         // unless it begins the path
  int32_t clock_path;  // if it begins the path: for CRPR, or kNone
};

class Launches {
 public:
  // `with_crpr` needs every clock path to be in `clock_paths` already, with its subtree.
  Launches(const Propagated& values, ClockPaths& clock_paths, bool with_crpr, PathFilter filter,
           const std::function<void()>& poll);

  // What is still unmet once the path has passed a pin, which may be kNone.
  Unmet after(Unmet unmet, int32_t pin, int transition) const;

  void list_branches(Point at, int min_max, Unmet unmet, std::vector<Branch>& branches);

  // Empty if no path meets the rest of the filter. Valid until the next call.
  Array<Rival> rivals(Point at, int min_max, Unmet unmet = {});

  // What the slack of the arrival at a point gains by CRPR against `capture`, and by leaving out the paths
  // that do not meet the rest of the filter.
  Bound gain(Point at, int min_max, Unmet unmet, int32_t capture);

 private:
  struct Visit {
    Point at;
    Unmet unmet;
    size_t first_branch, next_branch;
  };

  bool may_meet(Unmet unmet, int32_t node) const;
  uint32_t& list_of(Point at, int min_max, Unmet unmet);
  void begin_visit(Point at, int min_max, Unmet unmet);
  void end_visit(int min_max);

  const Propagated& values_;
  ClockPaths& clock_paths_;
  const bool with_crpr_;
  const PathFilter filter_;
  const std::function<void()>& poll_;
  RivalLists lists_{clock_paths_};
  std::vector<std::vector<uint32_t>>
      list_of_;                             // by what is unmet and min/max, then by point; 0 until it is made
  std::vector<std::vector<bool>> follows_;  // by list of the filter, its starts last, then by node
  std::vector<Visit> visits_;
  std::vector<Branch> branches_;
  std::vector<Candidate> candidates_;
  std::vector<Rival> merged_;
};

}  // namespace atlas::signoff
