// The backward pass on a GPU. Two threads take a node: one its min slacks, and one its max slacks.
#include "timing/backward.hpp"

namespace atlas {

constexpr int kBlock = 256;  // threads; BLOCK in backends/cuda/workspace.py
constexpr int kNodesPerBlock = kBlock / 2;

// As in propagate.cu, a launch covers one level with many blocks, or a run of narrow levels with one block.
template <class Real>
ATLAS_INLINE void pass_backward(const Layout<Real>& layout, const Backward<Real>& slacks, int first,
                                int last) {
  for (int level = last - 1; level >= first; --level) {
    const unsigned node = layout.level_start[level] + blockIdx.x * kNodesPerBlock + threadIdx.x / 2;
    if (node < static_cast<unsigned>(layout.level_start[level + 1]))
      step_back(layout, slacks, static_cast<int>(node), static_cast<int>(threadIdx.x & 1));
    if (level > first) __syncthreads();
  }
}

}  // namespace atlas

using namespace atlas;

#define ATLAS_KERNEL extern "C" __global__ __launch_bounds__(kBlock, 2) void

ATLAS_KERNEL backward_f64(const Layout<double> layout, const Backward<double> slacks, int first, int last) {
  pass_backward(layout, slacks, first, last);
}

ATLAS_KERNEL backward_f32(const Layout<float> layout, const Backward<float> slacks, int first, int last) {
  pass_backward(layout, slacks, first, last);
}
