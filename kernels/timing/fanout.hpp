// What each node feeds: the inverse of "the sources of each target", which is how a problem stores its arcs.
//
// A netlist edit adds links and leaves the outdated ones in place. So a node's list holds all of its
// targets and perhaps some former ones, and a caller that needs the arcs looks at the target's own.
#pragma once

#include "common/grouped.hpp"

namespace atlas {

class Fanout {
 public:
  // The sources of target t are source(i), for i from start(t) up to start(t + 1). A negative one is skipped.
  template <class Start, class Source>
  Fanout(int source_count, int target_count, Start start, Source source)
      : links_(source_count, [&](auto add) {
          for (int target = 0; target < target_count; ++target) {
            for (int at = start(target), last = -1; at < start(target + 1); last = source(at++)) {
              if (source(at) >= 0 && source(at) != last) add(source(at), target);
            }
          }
        }) {}

  int source_count() const { return static_cast<int>(links_.key_count()); }

  template <class Visit>
  void for_each_target(int source, Visit visit) const {
    for (const int target : links_[source]) visit(target);
    if (list_of_.empty() || list_of_[source] < 0) return;
    for (const int target : added_[list_of_[source]]) visit(target);
  }

  __attribute__((always_inline)) void prefetch_start(int source) const {
    __builtin_prefetch(links_.start.data() + source);
  }
  __attribute__((always_inline)) void prefetch_targets(int source) const {
    __builtin_prefetch(links_[source].data());
  }

  void link(int source, int target);

  // These nodes and all that they reach, each once and in no order. Targets must be sources too.
  std::vector<int> cone(std::span<const int> nodes);

 private:
  Grouped<> links_;                      // each source's first targets increase
  std::vector<int> list_of_;             // by source: its place in `added_`, or -1; empty before any link
  std::vector<std::vector<int>> added_;  // each increasing
  std::vector<bool> is_marked_;          // by node; all false between calls
};

}  // namespace atlas
