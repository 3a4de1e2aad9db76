// The backward pass on the CPU, on the same instruction sets and threads as the propagation.
#pragma once

#include "timing/backward.hpp"
#include "timing/cpu/instruction_sets.hpp"
#include "timing/cpu/paths.hpp"
#include "timing/cpu/pool.hpp"
#include "timing/cpu/vector_path.hpp"

namespace atlas {

// Takes the nodes from `begin` up to `end`, which lie in one level.
using BackwardPath = void(const Evaluation&, const Backward<double>&, int begin, int end);
BackwardPath backward_portable, backward_vector128, backward_avx2, backward_avx512;

// For the vector paths. Each arc has a slack of its own, so parallel arcs are not merged.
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

// Goes down from the level before `last` to the level `first`.
void run_backward(const Evaluation& job, InstructionSet set, Pool& pool, const Backward<double>& slacks,
                  int first, int last);

}  // namespace atlas
