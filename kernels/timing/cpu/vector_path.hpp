// What the vector paths share. They differ in `Vectors`, which has the operations on a node's four lanes and
// searches and blends paired tables.
#pragma once

#include "timing/cpu/paths.hpp"
#include "timing/cpu/timings_ahead.hpp"

namespace atlas {

// The lanes that NodeEvaluation works with.
template <class Vectors, ParallelArcs kParallel>
struct VectorLanes : Vectors {
  using Value = typename Vectors::Value;
  static constexpr int kWidest = 64;

  TimingsAhead<Vectors, kParallel>& timings;

  ATLAS_INLINE int next_arc(int arc) const { return timings.next_arc(arc); }
  ATLAS_INLINE ArcTiming<Value> cell_timing(const Tables<double>&, const ArcClass&, Value, Value,
                                            ArcStep wanted) const {
    return timings.at(wanted);
  }

  __attribute__((noinline)) static Value setup(const Tables<double>& tables, const ArcClass& arc_class,
                                               int step, Value close_slew, Value slew, Value node_load) {
    const auto clock = as_quad(close_slew), data = as_quad(slew), load = as_quad(node_load);
    Quad<double> setup;
    for (int at = 0; at < 4; ++at) {
      setup.lane[at] =
          OneLane<double, 1>{at}.setup(tables, arc_class, step, clock.lane[at], data.lane[at], load.lane[at]);
    }
    return Vectors{}.load(setup);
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
template <class Vectors, ParallelArcs kParallel>
__attribute__((noinline)) Tally evaluate_nodes(const Evaluation& job, int begin, int end) {
  constexpr int kNodesAhead = 32;
  using Lanes = VectorLanes<Vectors, kParallel>;
  TimingsAhead<Vectors, kParallel> timings(job, end);
  const Lanes lanes{{}, timings};
  return evaluate_each(job, begin, end, [&](int node) {
    // The processor follows fewer streams than a node reads and writes.
    if (const int ahead = node + kNodesAhead; ahead < end) {
      const int row = job.layout.nodes[ahead].first_row;
      __builtin_prefetch(job.layout.slew + ahead, 1);
      __builtin_prefetch(job.layout.arrival + row, 1);
      __builtin_prefetch(job.layout.predecessor + row, 1);
    }
    if (job.layout.nodes[node].routed || row_count(job.layout, node) != 1)
      return evaluate_with_tags(lanes, job, node);
    return NodeEvaluation<Lanes, 1, false>(lanes, job.layout, node, 0, 1).run(job.epoch.fresh);
  });
}

// Looking for parallel arcs slows the others by a fifth, so it is done only where a sample finds some.
template <class Vectors>
ATLAS_INLINE Tally evaluate_in_vectors(const Evaluation& job, int begin, int end) {
  constexpr int kSamples = 16;
  const Arc *arc = job.layout.arcs + job.layout.nodes[begin].first_arc,
            *last = job.layout.arcs + job.layout.nodes[end].first_arc;
  int sampled = 0, parallel = 0;
  for (long at = 1, count = last - arc; at < count; at += count / kSamples + 1, ++sampled)
    parallel += arc[at].source == arc[at - 1].source;
  return 4 * parallel > sampled ? evaluate_nodes<Vectors, ParallelArcs::merged>(job, begin, end)
                                : evaluate_nodes<Vectors, ParallelArcs::apart>(job, begin, end);
}

// The backward pass. Each arc has a slack of its own, so parallel arcs are not merged.
template <class Vectors>
ATLAS_INLINE void backward_in_vectors(const Evaluation& job, const Backward<double>& slacks, int begin,
                                      int end) {
  const Layout<double>& layout = job.layout;
  TimingsAhead<Vectors, ParallelArcs::apart> timings(job, end);
  const VectorLanes<Vectors, ParallelArcs::apart> lanes{{}, timings};
  constexpr int kAhead = 32;  // arcs; their slacks lie scattered over the earlier levels
  const int last_arc = layout.nodes[end].first_arc;
  for (int node = begin, fetched = layout.nodes[begin].first_arc; node < end; ++node) {
    for (; fetched < last_arc && fetched - kAhead < layout.nodes[node + 1].first_arc; ++fetched)
      __builtin_prefetch(slacks.fanout_slack + (slacks.arc_row[fetched] > 0 ? slacks.arc_row[fetched] : 0),
                         1);
    const BackwardStep step(lanes, layout, slacks, node);
    step.collect();
    step.pass_to_arcs();
  }
}

}  // namespace atlas
