// The paths by which clocks reach registers, and the CRPR between two of them.
//
// A check takes one clock path as late and the other as early. As far as the two run together they cannot be
// both, and clock reconvergence pessimism removal (CRPR) gives that difference back to the slack.
#pragma once

#include <unordered_map>

#include "signoff/propagated.hpp"

namespace atlas::signoff {

class ClockPaths {
 public:
  // One point of a path. Paths share their beginnings, so links form a forest, and the number of its last
  // link stands for a whole path.
  struct Link {
    Point at;
    int min_max;
    int32_t arc;       // by which the clock comes; kNone where it starts
    int32_t previous;  // kNone where the clock is defined
    int32_t root;      // the link where the clock is defined
    int32_t master;    // of a generated clock's root: the end of the path that leads to it
    int32_t generation;
    int32_t subtree;  // see `find_subtrees`
    bool is_ideal;
    double shift;  // what the arc adds besides its delay: from the master's edge to the generated clock's
    double spread;
    double most_crpr;  // the largest spread up to here
  };

  struct Common {
    double crpr = 0.0;
    int32_t node = kNone;  // the last that both paths pass
  };

  explicit ClockPaths(const Propagated& values) : values_(values) {}

  // The earliest or latest path from the clock's definition to `end`.
  int32_t path_to(Point end, int min_max);

  // The clock path of the register that launches a candidate, or kNone if it can have no CRPR.
  int32_t launching(const Candidate& candidate, int min_max);

  const Link& operator[](int32_t link) const { return links_[link]; }

  // A negative number in place of either path gives no CRPR.
  Common common(int32_t launch, int32_t capture) const;
  double crpr(int32_t launch, int32_t capture) const { return common(launch, capture).crpr; }

  // Divides the paths found so far into true trees: below its top link, each node of a subtree is entered
  // from one node only, by any clock, and the spread never shrinks. A clock multiplexer begins a new subtree.
  void find_subtrees();

  // The last link of two paths in one subtree.
  int32_t fork(int32_t a, int32_t b) const;

  void forget() { links_.clear(), link_at_.clear(); }

 private:
  int32_t add_link(Point at, int min_max, int32_t before, const Candidate& by);
  int32_t ancestor(int32_t path, int32_t generation) const;
  int32_t root_node(int32_t path) const { return links_[links_[path].root].at.node; }

  const Propagated& values_;
  std::vector<Link> links_;
  std::unordered_map<size_t, int32_t> link_at_;  // by point and min/max
};

}  // namespace atlas::signoff
