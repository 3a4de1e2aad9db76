// What the AVX2 and AVX-512 paths share. They differ only in `LookUp`, which searches and blends paired
// tables.
#pragma once

#include "timing/cpu/four_lanes.hpp"
#include "timing/cpu/paths.hpp"

namespace atlas {

// The delays and slews of the next few arcs.
//
// From a source's slew to a node's arrival is one chain of about 300 instructions, too long for a processor
// to overlap with the next arc's. So the search, the blend and the node each get their own loop over many
// arcs.
template <class LookUp>
class TimingsAhead {
 public:
  ATLAS_INLINE TimingsAhead(const Evaluation& job, int end) : job_(job), end_(end) {}

  ATLAS_INLINE const ArcTiming<Doubles>& at(ArcStep wanted) {
    if (static_cast<unsigned>(wanted.arc - first_arc_) >= count_) [[unlikely]] {
      look_ahead(wanted.node, wanted.arc);
    }
    return timings_[2 * (wanted.arc - first_arc_) + wanted.step];
  }

 private:
  static constexpr int kArcs = 64;

  struct Pending {
    Doubles first_x, last_x;
    Bits patch;  // per lane, in bytes
    ArcTiming<Doubles>* timing;
  };

  __attribute__((noinline)) void look_ahead(int node, int arc) {
    const int count = collect(node, arc);
    for (const Pending* each = pending_; each < pending_ + count; ++each) {
      *each->timing = LookUp::blend_patches(job_.paired, each->patch, each->first_x, each->last_x);
    }
  }

  // Takes arcs until one has a source that is still to be evaluated. Returns the number of paired look-ups.
  ATLAS_INLINE int collect(int node, int arc) {
    const Layout<double>& layout = job_.layout;
    const FourLanes<TimingsAhead> lanes{*this};
    const int first_open = node, most = layout.nodes[end_].first_arc - arc;
    Pending* next = pending_;
    int taken = 0;
    for (; taken < kArcs && taken < most && layout.arcs[arc + taken].source < first_open; ++taken) {
      const Arc& each = layout.arcs[arc + taken];
      // Sources lie scattered over the earlier levels, where the processor's own prefetcher cannot follow.
      if (taken + kArcs < most) __builtin_prefetch(layout.slew + (&each)[kArcs].source);
      __builtin_prefetch(layout.arrival + each.source_row);
      while (layout.nodes[node + 1].first_arc <= arc + taken) ++node;
      const ArcClass& arc_class = layout.classes[each.arc_class];
      if (arc_class.wire) continue;
      const PairedClass& pair = job_.paired.classes[each.arc_class];
      const Doubles load = lanes.load(layout.load[node]);
      for (int step = 0; step < arc_class.steps; ++step) {
        const Doubles slew = lanes.load_input(layout.slew[each.source], lanes.input(arc_class.input[step]));
        ArcTiming<Doubles>* timing = timings_ + 2 * taken + step;
        if (pair.thresholds == kNone) [[unlikely]] {
          *timing = lane_by_lane(arc_class, slew, load);
        } else {
          const Doubles first_x = pair.slew_is_first ? slew : load, last_x = pair.slew_is_first ? load : slew;
          *next++ = {first_x, last_x, LookUp::find_patches(job_.paired, pair, first_x, last_x), timing};
        }
      }
    }
    first_arc_ = arc;
    count_ = taken;
    return static_cast<int>(next - pending_);
  }

  __attribute__((noinline)) ArcTiming<Doubles> lane_by_lane(const ArcClass& arc_class, Doubles slew,
                                                            Doubles load) const {
    ArcTiming<Doubles> timing{};
    for (int lane = 0; lane < 4; ++lane) {
      const auto one =
          OneLane<double, 1>{lane}.cell_timing(job_.layout.tables, arc_class, slew[lane], load[lane]);
      timing.delay[lane] = one.delay;
      timing.slew[lane] = one.slew;
    }
    return timing;
  }

  const Evaluation& job_;
  const int end_;
  int first_arc_ = 0;
  unsigned count_ = 0;
  Pending pending_[2 * kArcs];
  ArcTiming<Doubles> timings_[2 * kArcs];
};

// Out of line, so that preparing for these costs the plainest nodes nothing.
template <class Lanes>
__attribute__((noinline)) Outcome evaluate_with_tags(const Lanes& lanes, const Evaluation& job, int node) {
  switch (row_count(job.layout, node)) {
    case 1:
      return NodeEvaluation<Lanes, 1>(lanes, job.layout, node, 0, 1).run(job.epoch.fresh);
    case 2:
      return NodeEvaluation<Lanes, 2>(lanes, job.layout, node, 0, 2).run(job.epoch.fresh);
    default:
      return evaluate_node(lanes, job.layout, node, job.epoch.fresh);
  }
}

// Most nodes have one or two rows, which then never leave the registers.
template <class LookUp>
ATLAS_INLINE Tally evaluate_in_vectors(const Evaluation& job, int begin, int end) {
  using Lanes = FourLanes<TimingsAhead<LookUp>>;
  TimingsAhead<LookUp> timings(job, end);
  const Lanes lanes{timings};
  return evaluate_each(job, begin, end, [&](int node) {
    if (job.layout.nodes[node].routed || row_count(job.layout, node) != 1)
      return evaluate_with_tags(lanes, job, node);
    return NodeEvaluation<Lanes, 1, false>(lanes, job.layout, node, 0, 1).run(job.epoch.fresh);
  });
}

}  // namespace atlas
