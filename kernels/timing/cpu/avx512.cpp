#ifdef __AVX512F__
#include "timing/cpu/four_lanes.hpp"
#include "timing/cpu/vector_path.hpp"

namespace atlas {
namespace {

using Wide = double __attribute__((vector_size(64)));
using WideBits = decltype(Wide{} < Wide{});

// Eight elements search both axes at once, and then hold the delay and slew of all four lanes.
struct Avx512 : FourLanes {
  struct Spanned {
    Wide low, span;  // the first of each pair for the four lanes, then the second
  };

  struct Weights {
    Wide first, last;
  };

  ATLAS_INLINE static Wide join(Doubles low, Doubles high) {
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
  }

  // A patch is three records of the same form: its axes, and its two lines.
  ATLAS_INLINE static Spanned record(const LanePatches& at, int index) {
    const auto of = [&](int lane) -> Doubles {
      return _mm256_load_pd(reinterpret_cast<const double*>(&at[lane]) + 4 * index);
    };
    const Wide rise = join(of(0), of(1)), fall = join(of(2), of(3));
    return {__builtin_shufflevector(rise, fall, 0, 4, 8, 12, 1, 5, 9, 13),
            __builtin_shufflevector(rise, fall, 2, 6, 10, 14, 3, 7, 11, 15)};
  }

  ATLAS_INLINE static Quad<long long> find_patches(const PairedView& paired, const PairedClass& pair,
                                                   Doubles first_x, Doubles last_x) {
    const Thresholds* thresholds = paired.thresholds + pair.thresholds;
    const __m512i strides = _mm512_mask_set1_epi64(_mm512_set1_epi64(sizeof(Patch)), 0x0f, pair.row_bytes);
    const Wide x = join(first_x, last_x);
    __m512i moved = _mm512_setzero_si512();
    int groups = pair.groups;
    do {
      for (int k = 0; k < kGroup; ++k, ++thresholds) {
        moved = _mm512_mask_add_epi64(moved, _mm512_cmp_pd_mask(x, _mm512_load_pd(thresholds), _CMP_GT_OQ),
                                      moved, strides);
      }
    } while (__builtin_expect(--groups, 0));
    const WideBits offsets = WideBits(moved);
    return __builtin_bit_cast(Quad<long long>, __builtin_bit_cast(Bits, pair.first_patch) +
                                                   __builtin_shufflevector(offsets, offsets, 0, 1, 2, 3) +
                                                   __builtin_shufflevector(offsets, offsets, 4, 5, 6, 7));
  }

  ATLAS_INLINE static Weights weigh(const LanePatches& at, Doubles first_x, Doubles last_x) {
    const Spanned axes = record(at, 0);
    const Wide w = weight(join(first_x, last_x), axes.low, axes.span);
    return {__builtin_shufflevector(w, w, 0, 1, 2, 3, 0, 1, 2, 3),
            __builtin_shufflevector(w, w, 4, 5, 6, 7, 4, 5, 6, 7)};
  }

  ATLAS_INLINE static Wide blend_lines(const LanePatches& at, Weights w) {
    const Spanned near = record(at, 1), far = record(at, 2);
    return blend(along(near.low, near.span, w.last), along(far.low, far.span, w.last), w.first);
  }
  ATLAS_INLINE static Wide extremes(Wide a, Wide b) {
    constexpr __mmask8 kMinLanes = 0x55, kMaxLanes = 0xaa;
    return _mm512_mask_max_pd(_mm512_maskz_min_pd(kMinLanes, a, b), kMaxLanes, a, b);
  }
  ATLAS_INLINE static ArcTiming<Doubles> by_lane(Wide both) {
    return {__builtin_shufflevector(both, both, 0, 1, 2, 3), __builtin_shufflevector(both, both, 4, 5, 6, 7)};
  }
};

}  // namespace

const Path kAvx512Path{evaluate_in_vectors<Avx512>, backward_in_vectors<Avx512>};

}  // namespace atlas
#endif
