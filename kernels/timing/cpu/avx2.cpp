#ifdef __AVX2__
#include "timing/cpu/four_lanes.hpp"
#include "timing/cpu/vector_path.hpp"

namespace atlas {
namespace {

struct Avx2 : FourLanes {
  // Two numbers for the rise lane, then two for the fall lane: the weights of both axes, or a delay and a
  // slew.
  struct Pairs {
    Doubles min, max;
  };

  ATLAS_INLINE static Doubles join(const double* rise, const double* fall) {
    return _mm256_loadu2_m128d(fall, rise);
  }

  ATLAS_INLINE static Quad<long long> find_patches(const PairedView& paired, const PairedClass& pair,
                                                   Doubles first_x, Doubles last_x) {
    const Thresholds* thresholds = paired.thresholds + pair.thresholds;
    Bits row{}, column{};
    int groups = pair.groups;
    do {
      for (int k = 0; k < kGroup; ++k, ++thresholds) {
        row -= first_x > _mm256_load_pd(thresholds->first.lane);
        column -= last_x > _mm256_load_pd(thresholds->last.lane);
      }
    } while (__builtin_expect(--groups, 0));
    return __builtin_bit_cast(Quad<long long>,
                              __builtin_bit_cast(__m256i, pair.first_patch) +
                                  _mm256_mul_epu32(__m256i(row), _mm256_set1_epi32(pair.row_bytes)) +
                                  _mm256_mul_epu32(__m256i(column), _mm256_set1_epi32(sizeof(Patch))));
  }

  ATLAS_INLINE static Pairs weigh(const LanePatches& at, Doubles first_x, Doubles last_x) {
    const auto within = [](const Patch& rise, const Patch& fall, Doubles x) {
      return weight(x, join(rise.low, fall.low), join(rise.span, fall.span));
    };
    return {within(at[0], at[2], _mm256_unpacklo_pd(first_x, last_x)),
            within(at[1], at[3], _mm256_unpackhi_pd(first_x, last_x))};
  }

  ATLAS_INLINE static Doubles blend_two(const Patch& rise, const Patch& fall, Doubles w) {
    const auto line = [&](int k) {
      return along<Doubles>(join(rise.lines[k].low, fall.lines[k].low),
                            join(rise.lines[k].span, fall.lines[k].span), _mm256_unpackhi_pd(w, w));
    };
    return blend<Doubles>(line(0), line(1), _mm256_unpacklo_pd(w, w));
  }

  ATLAS_INLINE static Pairs blend_lines(const LanePatches& at, Pairs w) {
    return {blend_two(at[0], at[2], w.min), blend_two(at[1], at[3], w.max)};
  }
  ATLAS_INLINE static Pairs extremes(Pairs a, Pairs b) {
    return {_mm256_min_pd(a.min, b.min), _mm256_max_pd(a.max, b.max)};
  }
  ATLAS_INLINE static ArcTiming<Doubles> by_lane(Pairs both) {
    return {_mm256_unpacklo_pd(both.min, both.max), _mm256_unpackhi_pd(both.min, both.max)};
  }
};

}  // namespace

const Path kAvx2Path{evaluate_in_vectors<Avx2>, backward_in_vectors<Avx2>};

}  // namespace atlas
#endif
