// Tables rearranged for the vector paths.
//
// In real libraries an arc's delay and slew tables have the same two axes, source slew and load. Such a pair
// is cut into patches that each hold all that a look-up needs, so one search serves both tables and four
// lanes at once. Every other class is looked up lane by lane. Both ways give the same bits.
#pragma once

#include "timing/layout.hpp"

namespace atlas {

// One interval of each axis, and the two tables over it.
struct alignas(32) Patch {
  double low[2], span[2];  // of the first axis and of the last
  struct Line {
    double low[2], span[2];  // of the delay and of the slew, along the last axis
  } lines[2];                // at either end of the first axis's interval
};

// The k-th interior point of each lane's two axes, or +inf when it has no more.
struct alignas(64) Thresholds {
  Quad<double> first, last;
};

// Thresholds come in groups, so that the search of an axis of up to eight points has no loop.
constexpr int kGroup = 6;

struct PairedClass {
  Quad<long long> first_patch;  // per lane, the byte offset of its [first axis, last axis] patches
  int thresholds;               // where they begin, or kNone when the class is not paired
  int groups;
  int row_bytes;  // of the patches along the last axis
  int slew_is_first;
};

struct PairedView {
  const PairedClass* classes;
  const Thresholds* thresholds;
  const Patch* patches;

  ATLAS_INLINE const Patch& patch_at(long long bytes) const {
    return *reinterpret_cast<const Patch*>(reinterpret_cast<const char*>(patches) + bytes);
  }
};

}  // namespace atlas
