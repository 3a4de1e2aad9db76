// Whole levels on a GPU. Four neighbouring threads compute the four lanes of one node, so a warp reads the
// loads and writes the values of eight nodes as whole cache lines.
#pragma once

#include "timing/cuda/control.hpp"
#include "timing/cuda/paired_lane.hpp"

namespace atlas {

constexpr int kBlock = 256;  // threads; BLOCK in backends/cuda/workspace.py
constexpr int kNodesPerBlock = kBlock / 4;

ATLAS_INLINE int lane_of_thread() { return threadIdx.x & 3; }

ATLAS_INLINE bool any_lane_of_node(bool flag) { return __ballot_sync(~0u, flag) >> (threadIdx.x & 28) & 15; }

// A node's old values are needed last, for the comparison, but come from furthest away. Each thread asks for
// one of the three arrays.
template <class Real>
ATLAS_INLINE void prefetch_old_values(const Layout<Real>& layout, int node) {
  const int lane = lane_of_thread(), row = lane == 0 ? node : layout.nodes[node].first_row;
  const void* address = (lane == 0 ? layout.slew : layout.arrival) + row;
  asm volatile("prefetch.global.L2 [%0];" ::"l"(lane < 2 ? address : layout.predecessor + row));
}

// Evaluates and stamps a node if it is `wanted`, and says whether it changed. A whole warp calls this
// together.
template <bool Plain, class Real>
ATLAS_INLINE bool evaluate_with_warp(const Layout<Real>& layout, const PairedTables<Real>& paired,
                                     Control* control, int node, bool wanted) {
  const PairedLane<Real, Plain> lanes{{lane_of_thread()}, paired};
  Outcome outcome{};
  if (wanted) {
    prefetch_old_values(layout, node);
    if constexpr (Plain) {
      outcome = NodeEvaluation<PairedLane<Real, Plain>, 1, false>(lanes, layout, node, 0, 1)
                    .run(control->epoch.fresh);
    } else {
      outcome = evaluate_node(lanes, layout, node, control->epoch.fresh);
    }
  }
  if (outcome.overflowed) atomicMin(&control->first_overflow, node);
  const bool changed = any_lane_of_node(outcome.changed);
  if (wanted && lanes.lane == 0) layout.stamp[node] = control->epoch.visited() + changed;
  return changed;
}

// The four threads share out the node's arcs.
template <class Real>
ATLAS_INLINE bool lane_finds_cause(const Layout<Real>& layout, Epoch epoch, int node) {
  bool found = lane_of_thread() == 0 && layout.stamp[node] == epoch.visited();
  const int end = layout.nodes[node + 1].first_arc;
  for (long long arc = layout.nodes[node].first_arc + lane_of_thread(); arc < end && !found; arc += 4) {
    found = layout.stamp[layout.arcs[arc].source] == epoch.changed;
  }
  return found;
}

// This is also a barrier for the block.
ATLAS_INLINE void count_nodes(int* total, bool counts) {
  const int count = __syncthreads_count(counts && lane_of_thread() == 0);
  if (threadIdx.x == 0 && count) atomicAdd(total, count);
}

// Each block takes its own nodes of the level, as many as it has threads for.
template <bool Plain, class Real>
ATLAS_INLINE void propagate_level(const Layout<Real>& layout, const PairedTables<Real>& paired,
                                  Control* control, unsigned begin, unsigned end) {
  const unsigned node = begin + blockIdx.x * kNodesPerBlock + threadIdx.x / 4;
  bool wanted = node < end;
  if (control->cone) {
    wanted = any_lane_of_node(wanted && lane_finds_cause(layout, control->epoch, node));
    count_nodes(&control->evaluated, wanted);
  }
  count_nodes(&control->changed, evaluate_with_warp<Plain>(layout, paired, control, node, wanted));
}

// A launch covers either one level with many blocks, or a run of narrow levels with one block and a barrier
// after each, which costs far less than a launch.
template <class Real>
ATLAS_INLINE void propagate_levels(const Layout<Real>& layout, const PairedTables<Real>& paired,
                                   Control* control, int first, int last) {
  for (int level = max(first, control->first_level); level < last; ++level) {
    propagate_level<false>(layout, paired, control, layout.level_start[level], layout.level_start[level + 1]);
  }
}

// One level of plain nodes whose classes are all paired. They need fewer registers, so an SM holds more.
template <class Real>
ATLAS_INLINE void propagate_plain_level(const Layout<Real>& layout, const PairedTables<Real>& paired,
                                        Control* control, int level, int begin, int end) {
  if (level >= control->first_level) propagate_level<true>(layout, paired, control, begin, end);
}

}  // namespace atlas
