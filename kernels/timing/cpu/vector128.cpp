// The path of 128-bit vectors: NEON on Arm, and SSE2 on x86.
#include "timing/cpu/lane_pairs.hpp"
#include "timing/cpu/vector_path.hpp"

namespace atlas {
namespace {

struct Vector128 : LanePairs {
  // Two numbers for each lane: the weights of both axes, or a delay and a slew.
  struct Pairs {
    TwoDoubles lane[4];
  };

  template <class Make>
  ATLAS_INLINE static Pairs for_each_lane(Make make) {
    return {{make(0), make(1), make(2), make(3)}};
  }
  ATLAS_INLINE static TwoDoubles firsts(TwoDoubles a, TwoDoubles b) {
    return __builtin_shufflevector(a, b, 0, 2);
  }
  ATLAS_INLINE static TwoDoubles seconds(TwoDoubles a, TwoDoubles b) {
    return __builtin_shufflevector(a, b, 1, 3);
  }

  ATLAS_INLINE static Quad<long long> find_patches(const PairedView& paired, const PairedClass& pair,
                                                   Value first_x, Value last_x) {
    const Thresholds* thresholds = paired.thresholds + pair.thresholds;
    const Mask row_bytes = both(TwoBits{} + pair.row_bytes),
               patch_bytes = both(TwoBits{} + long{sizeof(Patch)});
    Mask moved = __builtin_bit_cast(Mask, pair.first_patch);
    int groups = pair.groups;
    do {
      for (int k = 0; k < kGroup; ++k, ++thresholds) {
        moved = moved + (((first_x > load(thresholds->first)) & row_bytes) +
                         ((last_x > load(thresholds->last)) & patch_bytes));
      }
    } while (__builtin_expect(--groups, 0));
    return __builtin_bit_cast(Quad<long long>, moved);
  }

  ATLAS_INLINE static Pairs weigh(const LanePatches& at, Value first_x, Value last_x) {
    const Pairs x{{firsts(first_x.rise, last_x.rise), seconds(first_x.rise, last_x.rise),
                   firsts(first_x.fall, last_x.fall), seconds(first_x.fall, last_x.fall)}};
    return for_each_lane([&](int k) { return weight(x.lane[k], two_at(at[k].low), two_at(at[k].span)); });
  }

  ATLAS_INLINE static Pairs blend_lines(const LanePatches& at, const Pairs& weights) {
    return for_each_lane([&](int k) __attribute__((always_inline)) {
      const TwoDoubles w = weights.lane[k];
      const auto on = [&](const Patch::Line& line) {
        return along(two_at(line.low), two_at(line.span), seconds(w, w));
      };
      return blend(on(at[k].lines[0]), on(at[k].lines[1]), firsts(w, w));
    });
  }

  ATLAS_INLINE static Pairs extremes(const Pairs& a, const Pairs& b) {
    return for_each_lane([&](int k) {
      const TwoDoubles x = a.lane[k], y = b.lane[k];
      return k % 2 ? (x > y ? x : y) : (x < y ? x : y);
    });
  }

  ATLAS_INLINE static ArcTiming<Value> by_lane(const Pairs& pairs) {
    const auto& [rise_min, rise_max, fall_min, fall_max] = pairs.lane;
    return {{firsts(rise_min, rise_max), firsts(fall_min, fall_max)},
            {seconds(rise_min, rise_max), seconds(fall_min, fall_max)}};
  }
};

}  // namespace

const Path kVector128Path{evaluate_in_vectors<Vector128>, backward_in_vectors<Vector128>};

}  // namespace atlas
