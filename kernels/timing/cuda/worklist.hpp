// A small cone in one launch of one block: apply the host's writes, then follow the fan-out of what changes.
// A cone that outgrows the list stops after a whole level, and the level kernels go on from its stamps.
#pragma once

#include "timing/cuda/levels.hpp"

namespace atlas {

struct FanoutLists {
  const int* start;  // [N+1]
  const int* targets;
};

// In shared memory.
struct Worklist {
  int queued[kMostListed];  // every node of the cone so far
  int due[kMostListed];     // those of the present level
  int queued_count, due_count;
  int lowest;  // of the queued nodes that are not yet due
};

constexpr int kNoNode = 0x7fffffff;

ATLAS_INLINE void apply_writes(const Mailbox& mail) {
  for (const unsigned* write = mail.writes; write < mail.writes + mail.write_words;) {
    auto* array = reinterpret_cast<unsigned*>(write[0] | static_cast<unsigned long long>(write[1]) << 32);
    const unsigned width = write[2], count = write[3], *rows = write + 4, *words = rows + count;
    for (unsigned at = threadIdx.x; at < count * width; at += kBlock) {
      array[static_cast<long long>(rows[at / width]) * width + at % width] = words[at];
    }
    write = words + count * width;
    __syncthreads();  // a later write may be to the same row
  }
}

template <class Real>
class ConeWalk {
 public:
  ATLAS_INLINE ConeWalk(const Layout<Real>& layout, const PairedTables<Real>& paired, FanoutLists fanout,
                        Mailbox& mail, Worklist& list)
      : layout_(layout), paired_(paired), fanout_(fanout), mail_(mail), list_(list) {}

  ATLAS_INLINE void run(int level_count) {
    if (threadIdx.x == 0) list_.queued_count = 0, list_.lowest = kNoNode;
    apply_writes(mail_);
    __syncthreads();
    for (int at = threadIdx.x; at < mail_.seeds; at += kBlock) enqueue(mail_.listed[at]);
    int next_level = 0;
    for (;; ++next_level) {
      __syncthreads();
      const int queued = list_.queued_count, lowest = list_.lowest;
      if (queued > kMostListed) break;
      next_level = lowest == kNoNode ? level_count : level_of(lowest, next_level, level_count);
      if (lowest == kNoNode) break;
      select_due(next_level, queued);
      evaluate_due();
    }
    if (threadIdx.x == 0) mail_.control.first_level = next_level;
  }

 private:
  ATLAS_INLINE int level_of(int node, int low, int high) const {
    while (high - low > 1) {
      const int middle = low + (high - low) / 2;
      (layout_.level_start[middle] <= node ? low : high) = middle;
    }
    return low;
  }

  ATLAS_INLINE void enqueue(int node) {
    const unsigned visited = mail_.control.epoch.visited();
    if (atomicExch(layout_.stamp + node, visited) == visited) return;
    const int place = atomicAdd(&list_.queued_count, 1);
    if (place < kMostListed) list_.queued[place] = node;
    atomicMin(&list_.lowest, node);
  }

  ATLAS_INLINE void select_due(int level, int queued) {
    const int begin = layout_.level_start[level], end = layout_.level_start[level + 1];
    __syncthreads();
    if (threadIdx.x == 0) list_.due_count = 0, list_.lowest = kNoNode;
    __syncthreads();
    for (int at = threadIdx.x; at < queued; at += kBlock) {
      const int node = list_.queued[at];
      if (node >= end) atomicMin(&list_.lowest, node);
      if (node >= begin && node < end) list_.due[atomicAdd(&list_.due_count, 1)] = node;
    }
    __syncthreads();
  }

  ATLAS_INLINE void evaluate_due() {
    Control& control = mail_.control;
    if (threadIdx.x == 0) atomicAdd(&control.evaluated, list_.due_count), atomicAdd(&control.levels, 1);
    for (int base = 0; base < list_.due_count; base += kNodesPerBlock) {
      const int at = base + threadIdx.x / 4;
      const int node = at < list_.due_count ? list_.due[at] : kNone;
      if (!evaluate_with_warp<false>(layout_, paired_, &control, node, node != kNone)) continue;
      if (lane_of_thread() == 0) mail_.listed[atomicAdd(&control.changed, 1)] = node;
      enqueue_targets(node);
    }
  }

  ATLAS_INLINE void enqueue_targets(int node) {
    const int begin = fanout_.start[node], end = fanout_.start[node + 1];
    if (end - begin > kMostListed) {
      atomicMax(&list_.queued_count, kMostListed + 1);
      return;
    }
    for (int at = begin + lane_of_thread(); at < end; at += 4) enqueue(fanout_.targets[at]);
  }

  const Layout<Real>& layout_;
  const PairedTables<Real>& paired_;
  const FanoutLists fanout_;
  Mailbox& mail_;
  Worklist& list_;
};

}  // namespace atlas
