// The delays and slews of the next few arcs, for the vector paths.
//
// From a source's slew to a node's arrival is one chain of about 300 instructions, too long for a processor
// to overlap with the next arc's. So the search, the blend and the node each get their own loop over many
// arcs.
//
// A run of parallel arcs of one family (see PairedClass) becomes its first arc, with the least delay and slew
// of the run in the min lanes and the greatest in the max lanes. That gives the same bits: rounding keeps the
// order of two sums with the same arrival, and all arcs of the run name the same predecessor.
#pragma once

#include "timing/cpu/paths.hpp"
#include "timing/one_lane.hpp"

namespace atlas {

template <class Value>
ATLAS_INLINE Quad<double> as_quad(const Value& value) {
  return __builtin_bit_cast(Quad<double>, value);
}

enum class ParallelArcs { merged, apart };

template <class Vectors, ParallelArcs kParallel>
class TimingsAhead {
  using Value = typename Vectors::Value;

 public:
  ATLAS_INLINE TimingsAhead(const Evaluation& job, int end) : job_(job), end_(end) {}

  ATLAS_INLINE const ArcTiming<Value>& at(ArcStep wanted) {
    if (!holds(wanted.arc)) [[unlikely]]
      look_ahead(wanted.node, wanted.arc);
    return timings_[2 * (wanted.arc - first_arc_) + wanted.step];
  }

  // The first arc after those that were merged into this one.
  ATLAS_INLINE int next_arc(int arc) const {
    return kMerges && holds(arc) ? arc + run_length_[arc - first_arc_] : arc + 1;
  }

 private:
  static constexpr bool kMerges = kParallel == ParallelArcs::merged;
  static constexpr int kArcs = kMerges ? 192 : 64, kLongestRun = 32;
  static constexpr Vectors kLanes{};

  struct Pending {
    Value first_x, last_x;
    Quad<long long> patch;  // per lane, in bytes
    const Arc *arc, *end;
    ArcTiming<Value>* timing;
  };

  ATLAS_INLINE bool holds(int arc) const { return static_cast<unsigned>(arc - first_arc_) < count_; }
  ATLAS_INLINE const PairedClass& pair_of(const Arc& arc) const { return job_.paired.classes[arc.arc_class]; }

  __attribute__((noinline)) void look_ahead(int node, int arc) {
    const int count = collect(node, arc);
    for (const Pending* each = pending_; each < pending_ + count; ++each) {
      LanePatches at{job_.paired.patches, 0, each->patch};
      const auto weights = Vectors::weigh(at, each->first_x, each->last_x);
      auto blended = Vectors::blend_lines(at, weights);
      if constexpr (kMerges) {
        for (const Arc* parallel = each->arc + 1; parallel < each->end; ++parallel) {
          at.shift = pair_of(*parallel).first_patch.lane[0] - pair_of(*each->arc).first_patch.lane[0];
          blended = Vectors::extremes(blended, Vectors::blend_lines(at, weights));
        }
      }
      *each->timing = Vectors::by_lane(blended);
    }
  }

  // Takes arcs until one has a source that is still to be evaluated. Returns the number of paired look-ups.
  ATLAS_INLINE int collect(int node, int arc) {
    const Layout<double>& layout = job_.layout;
    const int first_open = node, most = layout.nodes[end_].first_arc - arc;
    Pending* next = pending_;
    int taken = 0;
    for (int run; taken < kArcs && taken < most && layout.arcs[arc + taken].source < first_open;
         taken += run) {
      const Arc* each = layout.arcs + arc + taken;
      // Sources lie scattered over the earlier levels, where the processor's own prefetcher cannot follow.
      if (taken + 3 * kArcs < most) __builtin_prefetch(each + 3 * kArcs);
      if (taken + kArcs < most) __builtin_prefetch(layout.slew + each[kArcs].source);
      __builtin_prefetch(layout.arrival + each[!kMerges && taken + kArcs < most ? kArcs : 0].source_row);
      while (layout.nodes[node + 1].first_arc <= arc + taken) ++node;
      const ArcClass& arc_class = layout.classes[each->arc_class];
      run = 1;
      if (kMerges) run_length_[taken] = 1;
      if (arc_class.wire) continue;
      const PairedClass& pair = pair_of(*each);
      const Value load = kLanes.load(layout.load[node]);
      for (int step = 0; step < arc_class.steps; ++step) {
        const Value slew = kLanes.load_input(layout.slew[each->source], kLanes.input(arc_class.input[step]));
        ArcTiming<Value>* timing = timings_ + 2 * taken + step;
        if (pair.thresholds == kNone) [[unlikely]] {
          *timing = lane_by_lane(arc_class, slew, load);
          continue;
        }
        if (kMerges && taken + 1 < most && each[1].source == each->source && is_moderate(slew, load)) {
          run_length_[taken] = run = run_from(each, layout.nodes[node + 1].first_arc - (arc + taken));
          if (taken + kArcs + run <= most) {
            __builtin_prefetch(layout.slew + each[kArcs + run / 2].source);
            __builtin_prefetch(layout.slew + each[kArcs + run - 1].source);
          }
        }
        const Value first_x = pair.slew_is_first ? slew : load, last_x = pair.slew_is_first ? load : slew;
        next->first_x = first_x, next->last_x = last_x, next->timing = timing;
        next->patch = Vectors::find_patches(job_.paired, pair, first_x, last_x);
        if (kMerges) next->arc = each, next->end = each + run;
        ++next;
      }
    }
    first_arc_ = arc;
    count_ = taken < kArcs ? taken : kArcs;
    return static_cast<int>(next - pending_);
  }

  ATLAS_INLINE int run_from(const Arc* arc, int most) const {
    const int family = pair_of(*arc).family;
    int run = 1;
    while (run < most && run < kLongestRun && family != kNone && arc[run].source == arc->source &&
           arc[run].route == arc->route && pair_of(arc[run]).family == family) {
      ++run;
    }
    return run;
  }

  // An overflow is an error even on an arc that loses, so arcs are merged only where there can be none.
  ATLAS_INLINE static bool is_moderate(Value slew, Value load) {
    const Value bound = kLanes.load(Quad<double>{kModerate, kModerate, kModerate, kModerate});
    const auto is_large = [&](Value x) { return (x > bound) | (x < Value{} - bound); };
    return !kLanes.any((is_large(slew) & kLanes.finite(slew)) | is_large(load));
  }

  __attribute__((noinline)) ArcTiming<Value> lane_by_lane(const ArcClass& arc_class, Value slew,
                                                          Value load) const {
    const Quad<double> slews = as_quad(slew), loads = as_quad(load);
    ArcTiming<Quad<double>> timing;
    for (int at = 0; at < 4; ++at) {
      const auto one =
          OneLane<double, 1>{at}.cell_timing(job_.layout.tables, arc_class, slews.lane[at], loads.lane[at]);
      timing.delay.lane[at] = one.delay;
      timing.slew.lane[at] = one.slew;
    }
    return {kLanes.load(timing.delay), kLanes.load(timing.slew)};
  }

  const Evaluation& job_;
  const int end_;
  int first_arc_ = 0;
  unsigned count_ = 0;
  unsigned char run_length_[kArcs];  // of the first arc of each run
  Pending pending_[2 * kArcs];
  ArcTiming<Value> timings_[2 * kArcs];
};

}  // namespace atlas
