// Tables rearranged for the vector paths and the GPU.
//
// In real libraries an arc's delay and slew tables have the same two axes, source slew and load. Such a pair
// is cut into patches that each hold all that a look-up needs, so one search serves both tables and four
// lanes at once. Every other class is looked up lane by lane. Both ways give the same bits.
#pragma once

#include "timing/layout.hpp"

namespace atlas {

// One interval of each axis, and the two tables over it.
template <class Real>
struct alignas(4 * sizeof(Real)) PatchOf {
  Real low[2], span[2];  // of the first axis and of the last
  struct Line {
    Real low[2], span[2];  // of the delay and of the slew, along the last axis
  } lines[2];              // at either end of the first axis's interval
};

// The k-th interior point of each lane's two axes, or +inf when it has no more.
template <class Real>
struct alignas(8 * sizeof(Real)) ThresholdsOf {
  Quad<Real> first, last;
};

using Patch = PatchOf<double>;
using Thresholds = ThresholdsOf<double>;

// Thresholds come in groups, so that the search of an axis of up to eight points has no loop.
constexpr int kGroup = 6;

struct PairedClass {
  Quad<long long> first_patch;  // per lane, where its [first axis, last axis] patches begin, in bytes of f64
  int thresholds;               // where they begin, or kNone when the class is not paired
  int groups;
  int row_bytes;  // of the patches along the last axis
  int slew_is_first;
  // Classes of one family have the same axes and the same one input transition, as the conditional arcs from
  // one pin have. Their lanes' patches lie equally far apart, so parallel arcs of a family share one search,
  // and compete as one arc. It may be kNone.
  int family;
};

// No look-up can overflow while its arguments and its table's numbers stay below this, and the distances
// between the table's points above its inverse.
constexpr double kModerate = 1e30;

template <class Real>
struct PairedTables {
  const PairedClass* classes;
  const ThresholdsOf<Real>* thresholds;
  const PatchOf<Real>* patches;
};

using PairedView = PairedTables<double>;

// The patch that each lane has found.
struct LanePatches {
  const Patch* patches;
  long long shift;  // in bytes, from the class that was searched to another of its family
  Quad<long long> bytes;

  ATLAS_INLINE const Patch& operator[](int lane) const {
    return *reinterpret_cast<const Patch*>(reinterpret_cast<const char*>(patches) +
                                           (shift + bytes.lane[lane]));
  }
};

}  // namespace atlas
