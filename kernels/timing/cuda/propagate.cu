// Propagation on a GPU. Four neighbouring threads compute the four lanes of one node, so a warp reads the
// loads and writes the values of eight nodes as whole cache lines, and a narrow level has four threads per
// node.
#include "timing/one_lane.hpp"

namespace atlas {

constexpr int kBlock = 256;  // threads; BLOCK in backends/cuda/workspace.py
constexpr int kNodesPerBlock = kBlock / 4;
constexpr int kRowsInRegisters = 2;
constexpr unsigned kWholeWarp = ~0u;

ATLAS_INLINE bool any_lane_of_node(bool flag) {
  return __ballot_sync(kWholeWarp, flag) >> (threadIdx.x & 28) & 15;
}

// The four threads share out the node's arcs.
template <class Real>
ATLAS_INLINE bool lane_finds_cause(const Layout<Real>& layout, Epoch epoch, int node, int lane) {
  bool found = lane == 0 && layout.stamp[node] == epoch.visited();
  const int end = layout.nodes[node + 1].first_arc;
  for (long long arc = layout.nodes[node].first_arc + lane; arc < end && !found; arc += 4) {
    found = layout.stamp[layout.arcs[arc].source] == epoch.changed;
  }
  return found;
}

// A launch covers either one level with many blocks, or a run of narrow levels with one block and a barrier
// after each, which costs far less than a launch.
template <class Real>
ATLAS_INLINE void propagate(const Layout<Real>& layout, Control* control, int first, int last) {
  const Epoch epoch = control->epoch;
  const bool cone = control->cone;
  const OneLane<Real, kRowsInRegisters> lanes{static_cast<int>(threadIdx.x & 3)};
  for (int level = max(first, control->first_level); level < last; ++level) {
    const unsigned end = layout.level_start[level + 1];
    for (unsigned base = layout.level_start[level] + blockIdx.x * kNodesPerBlock; base < end;
         base += gridDim.x * kNodesPerBlock) {
      const unsigned node = base + threadIdx.x / 4;
      bool wanted = node < end;
      if (cone) wanted = any_lane_of_node(wanted && lane_finds_cause(layout, epoch, node, lanes.lane));
      Outcome outcome{};
      if (wanted) outcome = evaluate_node(lanes, layout, node, epoch.fresh);
      if (outcome.overflowed) atomicMin(&control->first_overflow, static_cast<int>(node));
      const bool changed = any_lane_of_node(outcome.changed);
      if (wanted && lanes.lane == 0) layout.stamp[node] = epoch.visited() + changed;
    }
    if (level + 1 < last) __syncthreads();
  }
}

ATLAS_INLINE long long thread_index() { return static_cast<long long>(blockIdx.x) * kBlock + threadIdx.x; }
ATLAS_INLINE long long thread_count() { return static_cast<long long>(gridDim.x) * kBlock; }

ATLAS_INLINE void add_over_warp(int* total, int value) {
  for (int distance = 16; distance > 0; distance /= 2) value += __shfl_down_sync(kWholeWarp, value, distance);
  if (threadIdx.x % 32 == 0 && value) atomicAdd(total, value);
}

}  // namespace atlas

using namespace atlas;

#define ATLAS_KERNEL extern "C" __global__ __launch_bounds__(kBlock, 2) void

ATLAS_KERNEL propagate_f64(const Layout<double> layout, Control* control, int first, int last) {
  propagate(layout, control, first, last);
}

ATLAS_KERNEL propagate_f32(const Layout<float> layout, Control* control, int first, int last) {
  propagate(layout, control, first, last);
}

// Counting from the stamps afterwards keeps atomics out of the level launches.
ATLAS_KERNEL count_stamps(const unsigned* stamp, int nodes, Control* control) {
  const Epoch epoch = control->epoch;
  int visited = 0, changed = 0;
  for (long long node = thread_index(); node < nodes; node += thread_count()) {
    visited += stamp[node] >= epoch.visited();
    changed += stamp[node] == epoch.changed;
  }
  add_over_warp(&control->evaluated, visited);
  add_over_warp(&control->changed, changed);
}

// `list` is a count followed by that many nodes, in no order.
ATLAS_KERNEL list_stamped(const unsigned* stamp, int nodes, unsigned wanted, int* list) {
  for (long long node = thread_index(); node < nodes; node += thread_count()) {
    if (stamp[node] == wanted) list[1 + atomicAdd(list, 1)] = static_cast<int>(node);
  }
}

// The largest finite magnitude, as its bits, which order as the numbers do.
ATLAS_KERNEL largest_f32(const unsigned* values, long long count, unsigned* largest) {
  constexpr unsigned kInfinity = 0x7f800000;
  unsigned most = 0;
  for (long long at = thread_index(); at < count; at += thread_count()) {
    const unsigned magnitude = values[at] << 1 >> 1;
    if (magnitude < kInfinity) most = max(most, magnitude);
  }
  if (most) atomicMax(largest, most);
}

// These two move listed rows of `width` words between an array and a packed buffer.
ATLAS_KERNEL gather_rows(const unsigned* array, const int* rows, int words, int width, unsigned* packed) {
  for (long long at = thread_index(); at < words; at += thread_count()) {
    const int word = static_cast<int>(at);
    packed[at] = array[static_cast<long long>(rows[word / width]) * width + word % width];
  }
}

ATLAS_KERNEL scatter_rows(unsigned* array, const int* rows, int words, int width, const unsigned* packed) {
  for (long long at = thread_index(); at < words; at += thread_count()) {
    const int word = static_cast<int>(at);
    array[static_cast<long long>(rows[word / width]) * width + word % width] = packed[at];
  }
}
