// Samples on a GPU. Neighbouring threads take neighbouring samples of the same steps, so they read one term
// between them, never diverge, and move whole cache lines of values.
#include "sampling/batch.hpp"

namespace atlas::sampling {

constexpr int kBlock = 256;  // threads; BLOCK in backends/cuda/workspace.py

// This thread's sample, and its share of the launch's items.
struct Position {
  int lane;
  long long item;
};

ATLAS_INLINE Position position(int width) {
  const long long thread = static_cast<long long>(blockIdx.x) * kBlock + threadIdx.x;
  return {static_cast<int>(thread & (width - 1)),
          thread >> __popc(width - 1)};  // the width is a power of two
}

ATLAS_INLINE Batch<OneSample, 1> sample_of(const GpuBatch& gpu, const Variation& variation, int lane,
                                           int width) {
  const unsigned left = variation.last_sample - variation.first_sample;
  const unsigned sample = variation.first_sample + min(static_cast<unsigned>(lane), left);
  return {gpu.program, variation, gpu.values + lane, width, {sample}, {}};
}

ATLAS_INLINE void keep_worse(Worst& worst, Worst other) {
  if (other.slack < worst.slack) worst = other;
}

}  // namespace atlas::sampling

using namespace atlas;
using namespace atlas::sampling;

#define ATLAS_KERNEL extern "C" __global__ __launch_bounds__(kBlock, 2) void

// An item is the zero place or a feedback place.
ATLAS_KERNEL begin_batch(const GpuBatch gpu, int width, int items) {
  const auto [lane, place] = position(width);
  if (place >= items) return;
  auto batch = sample_of(gpu, *gpu.variation, lane, width);
  *batch.at(place) = place == kZeroPlace ? 0.0 : -infinity();
  if (place == kZeroPlace) {
    batch.draw_global_factors();
    gpu.global[lane] = batch.global[0];
  }
}

// An item is `each` nodes in a row: one node of a wide level, or a whole run of narrow levels.
ATLAS_KERNEL run_nodes(const GpuBatch gpu, int width, int items, int first_node, int each) {
  const auto [lane, item] = position(width);
  if (item >= items) return;
  const Variation variation = *gpu.variation;
  auto batch = sample_of(gpu, variation, lane, width);
  batch.global[0] = gpu.global[lane];
  const int* first_step = gpu.node_first_step + first_node + item * each;
  batch.run_steps(first_step[0], first_step[each]);
}

ATLAS_KERNEL feed_back(const GpuBatch gpu, int width, int items) {
  const auto [lane, link] = position(width);
  if (link >= items) return;
  const auto batch = sample_of(gpu, *gpu.variation, lane, width);
  const double value = *batch.at(gpu.program.link_source[link]);
  if (value != *batch.at(1 + link)) atomicOr(gpu.changed + lane, 1);
  *batch.at(1 + link) = value;
}

// An item is a slice of `each` checks. Slices and their checks are taken in order, so ties go as on the CPU.
ATLAS_KERNEL check_slices(const GpuBatch gpu, int width, int items, int checks, int each) {
  const auto [lane, slice] = position(width);
  if (slice >= items) return;
  const auto batch = sample_of(gpu, *gpu.variation, lane, width);
  Worst setup{infinity(), kNone, 0}, hold = setup;
  for (long long index = slice * each; index < checks && index < (slice + 1) * each; ++index) {
    const Check check = gpu.program.checks[index];
    const Worst found{batch.slack(check, 0), check.endpoint, 0};
    if (check.is_hold) {
      keep_worse(hold, found);
    } else {
      keep_worse(setup, found);
    }
  }
  gpu.partial[2 * (slice * width + lane)] = setup;
  gpu.partial[2 * (slice * width + lane) + 1] = hold;
}

// An item is setup or hold.
ATLAS_KERNEL join_slices(const GpuBatch gpu, int width, int items, int slices) {
  const auto [lane, side] = position(width);
  if (side >= items) return;
  Worst worst{infinity(), kNone, 0};
  for (long long slice = 0; slice < slices; ++slice)
    keep_worse(worst, gpu.partial[2 * (slice * width + lane) + side]);
  gpu.worst[2 * lane + side] = {worst.slack, worst.endpoint, gpu.changed[lane]};
}
