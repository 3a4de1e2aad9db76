// One lane of a node as a GPU thread computes it.
//
// A thread spends its time waiting for loads. With paired tables a look-up waits three times: for the class,
// for all of its thresholds at once, and for one patch. Bisecting both axes waits about ten times.
#pragma once

#include "timing/one_lane.hpp"
#include "timing/paired_tables.hpp"

namespace atlas {

constexpr int kRowsInRegisters = 2;

// `AllPaired` promises that every class which the lane will meet is paired.
template <class Real, bool AllPaired = false>
struct PairedLane : OneLane<Real, kRowsInRegisters> {
  const PairedTables<Real>& paired;

  ATLAS_INLINE ArcTiming<Real> cell_timing(const Tables<Real>& tables, const ArcClass& arc_class, Real slew,
                                           Real load, ArcStep wanted) const {
    const PairedClass& pair = paired.classes[wanted.arc_class];
    if (!AllPaired && pair.thresholds == kNone) return bisected(tables, arc_class, slew, load);
    const Real first_x = pair.slew_is_first ? slew : load, last_x = pair.slew_is_first ? load : slew;
    const PatchOf<Real>& patch = find_patch(pair, first_x, last_x);
    const Real first_w = weight(first_x, patch.low[0], patch.span[0]);
    const Real last_w = weight(last_x, patch.low[1], patch.span[1]);
    const auto value = [&](int table) {
      const auto &near = patch.lines[0], &far = patch.lines[1];
      return blend(along(near.low[table], near.span[table], last_w),
                   along(far.low[table], far.span[table], last_w), first_w);
    };
    return {value(0), value(1)};
  }

 private:
  ATLAS_INLINE const PatchOf<Real>& find_patch(const PairedClass& pair, Real first_x, Real last_x) const {
    const ThresholdsOf<Real>* thresholds = paired.thresholds + pair.thresholds;
    unsigned bytes = this->load(pair.first_patch);
#pragma unroll 1
    for (int groups = pair.groups; groups > 0; --groups) {
      ATLAS_UNROLL
      for (int k = 0; k < kGroup; ++k, ++thresholds) {
        bytes += first_x > this->load(thresholds->first) ? pair.row_bytes : 0;
        bytes += last_x > this->load(thresholds->last) ? sizeof(Patch) : 0;
      }
    }
    const char* patches = reinterpret_cast<const char*>(paired.patches);
    return *reinterpret_cast<const PatchOf<Real>*>(patches + bytes / (sizeof(double) / sizeof(Real)));
  }

  // The loop keeps to one copy of the look-up, which would otherwise set the kernel's number of registers.
  ATLAS_INLINE ArcTiming<Real> bisected(const Tables<Real>& tables, const ArcClass& arc_class, Real slew,
                                        Real load) const {
    ArcTiming<Real> timing{};
#pragma unroll 1
    for (int turn = 0; turn < 2; ++turn) {
      timing = {timing.slew,
                look_up(tables, this->load(turn ? arc_class.slew : arc_class.delay), slew, load, load)};
    }
    return timing;
  }
};

}  // namespace atlas
