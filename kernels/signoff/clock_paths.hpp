// The paths by which clocks reach registers, and the pessimism that two of them share.
#pragma once

#include <unordered_map>

#include "signoff/offers.hpp"

namespace atlas::signoff {

class ClockPaths {
 public:
  explicit ClockPaths(const Propagated& values) : values_(values) {}

  // A handle on the earliest or latest path from the clock's definition to `end`.
  int32_t path_to(Point end, int analysis);

  // The late less the early arrival at the last node that both paths pass.
  double credit(int32_t launch, int32_t capture) const;

 private:
  // Paths share their beginnings, so they form a forest.
  struct Link {
    int32_t node;
    int32_t previous;  // kNone where the clock is defined
    int32_t root;      // the link where the clock is defined
    int32_t master;    // of a generated clock's root: the end of the path that leads to it
    int32_t generation;
    bool is_ideal;
    double spread;
  };

  int32_t add_link(Point at, int analysis, int32_t before, Role role);
  int32_t ancestor(int32_t path, int32_t generation) const;
  int32_t root_node(int32_t path) const { return links_[links_[path].root].node; }

  const Propagated& values_;
  std::vector<Link> links_;
  std::unordered_map<size_t, int32_t> link_at_corner_;
};

}  // namespace atlas::signoff
