// All four lanes of a node in one 256-bit vector. The AVX2 and AVX-512 paths differ in `LookUpPaired` only.
#pragma once

#include <immintrin.h>

#include "timing/cpu/paths.hpp"
#include "timing/one_lane.hpp"

namespace atlas {

using Doubles = double __attribute__((vector_size(32)));
using Bits = decltype(Doubles{} < Doubles{});

template <class LookUpPaired>
struct FourLanes {
  using Real = double;
  using Value = Doubles;
  using Mask = Bits;
  using Link = Bits;
  using Input = Bits;
  using Scalar = OneLane<double, 1>;
  static constexpr int kWidest = 64;
  static constexpr int kArcsAhead = 16;

  PairedView paired;
  int last_arc;

  ATLAS_INLINE Value absent() const { return Value{infinity(), -infinity(), infinity(), -infinity()}; }
  ATLAS_INLINE Mask better(Value a, Value b) const {
    const Value flip_late{0.0, -0.0, 0.0, -0.0};
    return _mm256_xor_pd(a, flip_late) < _mm256_xor_pd(b, flip_late);
  }
  ATLAS_INLINE Mask finite(Value x) const {
    return _mm256_andnot_pd(_mm256_set1_pd(-0.0), x) < _mm256_set1_pd(infinity());
  }
  ATLAS_INLINE Value root(Value x) const { return _mm256_sqrt_pd(x); }

  ATLAS_INLINE bool any(Mask mask) const { return _mm256_movemask_pd(Value(mask)); }
  ATLAS_INLINE Mask but_not(Mask mask, Mask excluded) const { return mask & ~excluded; }
  template <class T>
  ATLAS_INLINE T select(Mask mask, T yes, T no) const {
    return T(_mm256_blendv_pd(Value(no), Value(yes), Value(mask)));
  }

  ATLAS_INLINE Value load(const Quad<double>& quad) const { return _mm256_load_pd(quad.lane); }
  ATLAS_INLINE Bits load(const Quad<int>& quad) const { return Bits(_mm256_cvtepi32_epi64(narrow(quad))); }
  ATLAS_INLINE Link load(const Quad<unsigned>& quad) const {
    return Link(_mm256_cvtepu32_epi64(narrow(quad)));
  }
  ATLAS_INLINE void store(Quad<double>& quad, Value value) const { _mm256_store_pd(quad.lane, value); }
  ATLAS_INLINE void store(Quad<unsigned>& quad, Link link) const {
    const __m256i low_halves =
        _mm256_permutevar8x32_epi32(__m256i(link), _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_store_si128(reinterpret_cast<__m128i*>(quad.lane), _mm256_castsi256_si128(low_halves));
  }

  // Sources lie scattered over the earlier levels, where the processor's own prefetcher cannot follow.
  ATLAS_INLINE void prefetch(const Layout<double>& layout, int arc) const {
    const Arc& ahead = layout.arcs[arc < last_arc - kArcsAhead ? arc + kArcsAhead : last_arc];
    __builtin_prefetch(layout.slew + ahead.source);
    __builtin_prefetch(layout.arrival + ahead.source_row);
  }

  ATLAS_INLINE Input input(const Quad<int>& inputs) const { return load(inputs); }
  ATLAS_INLINE Mask allowed(Input input) const { return input > kNone; }
  ATLAS_INLINE Value load_input(const Quad<double>& quad, Input input) const {
    const auto* transitions = reinterpret_cast<const __m128d*>(quad.lane);
    return select<Value>(input == 0, _mm256_broadcast_pd(transitions), _mm256_broadcast_pd(transitions + 1));
  }
  ATLAS_INLINE Link no_link() const { return Link{} + kNoPredecessor; }
  ATLAS_INLINE Link link(int source, Input input) const { return input + 2u * source; }

  ATLAS_INLINE Mask gives_slew(const ArcClass& arc_class) const { return load(arc_class.slew) > kNoSlew; }
  ATLAS_INLINE ArcTiming<Value> cell_timing(const Tables<double>& tables, int index,
                                            const ArcClass& arc_class, Value slew, Value node_load) const {
    const PairedClass& pair = paired.classes[index];
    if (pair.thresholds == kNone) [[unlikely]] {
      return unpaired_timing(tables, arc_class, slew, node_load);
    }
    return LookUpPaired::at(paired, pair, pair.slew_is_first ? slew : node_load,
                            pair.slew_is_first ? node_load : slew);
  }

  __attribute__((noinline)) static Value setup(const Tables<double>& tables, const ArcClass& arc_class,
                                               Input input, Value close_slew, Value slew, Value node_load) {
    Value setup{};
    for (int lane = 0; lane < 4; ++lane) {
      setup[lane] =
          Scalar{lane}.setup(tables, arc_class, input[lane], close_slew[lane], slew[lane], node_load[lane]);
    }
    return setup;
  }

 private:
  template <class T>
  ATLAS_INLINE static __m128i narrow(const Quad<T>& quad) {
    return _mm_load_si128(reinterpret_cast<const __m128i*>(quad.lane));
  }

  __attribute__((noinline)) static ArcTiming<Value> unpaired_timing(const Tables<double>& tables,
                                                                    const ArcClass& arc_class, Value slew,
                                                                    Value node_load) {
    ArcTiming<Value> timing{};
    for (int lane = 0; lane < 4; ++lane) {
      const auto one = Scalar{lane}.cell_timing(tables, kNone, arc_class, slew[lane], node_load[lane]);
      timing.delay[lane] = one.delay;
      timing.slew[lane] = one.slew;
    }
    return timing;
  }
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
template <class LookUpPaired>
ATLAS_INLINE Tally evaluate_in_vectors(const Evaluation& job, int begin, int end) {
  using Lanes = FourLanes<LookUpPaired>;
  const Lanes lanes{job.paired, job.arc_count - 1};
  return evaluate_each(job, begin, end, [&](int node) {
    if (job.layout.nodes[node].routed || row_count(job.layout, node) != 1)
      return evaluate_with_tags(lanes, job, node);
    return NodeEvaluation<Lanes, 1, false>(lanes, job.layout, node, 0, 1).run(job.epoch.fresh);
  });
}

}  // namespace atlas
