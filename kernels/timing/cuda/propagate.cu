// The kernels of propagation on a GPU, and those that move rows. backends/cuda/engine.py launches them.
#include "timing/cuda/worklist.hpp"

using namespace atlas;

// As many blocks on an SM as leave the plain kernel enough registers not to spill.
constexpr int kPlainBlocks = __CUDA_ARCH__ == 900 ? 4 : 3;

#define ATLAS_KERNEL_FOR(blocks_per_sm) extern "C" __global__ __launch_bounds__(kBlock, blocks_per_sm) void
#define ATLAS_KERNEL ATLAS_KERNEL_FOR(2)

#define ATLAS_PROPAGATION_KERNELS(Real, precision)                                                          \
  ATLAS_KERNEL propagate_##precision(const Layout<Real> layout, const PairedTables<Real> paired,            \
                                     Control* control, int first, int last) {                               \
    propagate_levels(layout, paired, control, first, last);                                                 \
  }                                                                                                         \
  ATLAS_KERNEL_FOR(kPlainBlocks)                                                                            \
  propagate_plain_##precision(const Layout<Real> layout, const PairedTables<Real> paired, Control* control, \
                              int level, int begin, int end) {                                              \
    propagate_plain_level(layout, paired, control, level, begin, end);                                      \
  }                                                                                                         \
  ATLAS_KERNEL_FOR(1)                                                                                       \
  walk_cone_##precision(const Layout<Real> layout, const PairedTables<Real> paired, Mailbox* mail,          \
                        const FanoutLists fanout, int level_count) {                                        \
    __shared__ Worklist list;                                                                               \
    ConeWalk<Real>(layout, paired, fanout, *mail, list).run(level_count);                                   \
  }

ATLAS_PROPAGATION_KERNELS(double, f64)
ATLAS_PROPAGATION_KERNELS(float, f32)

ATLAS_INLINE long long thread_index() { return static_cast<long long>(blockIdx.x) * kBlock + threadIdx.x; }
ATLAS_INLINE long long thread_count() { return static_cast<long long>(gridDim.x) * kBlock; }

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
