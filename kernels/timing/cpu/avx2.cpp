#ifdef __AVX2__
#include "timing/cpu/backward.hpp"
#include "timing/cpu/vector_path.hpp"

namespace atlas {
namespace {

struct Avx2 {
  // Two lanes: `x` holds the two arguments of each, and the result the delay and slew of each.
  ATLAS_INLINE static Doubles within(const Patch& a, const Patch& b, Doubles x) {
    const auto both = [](const double* low, const double* high) -> Doubles {
      return _mm256_loadu2_m128d(high, low);
    };
    const Doubles w = weight(x, both(a.low, b.low), both(a.span, b.span));
    const auto line = [&](int k) {
      return along<Doubles>(both(a.lines[k].low, b.lines[k].low), both(a.lines[k].span, b.lines[k].span),
                            _mm256_unpackhi_pd(w, w));
    };
    return blend<Doubles>(line(0), line(1), _mm256_unpacklo_pd(w, w));
  }

  ATLAS_INLINE static Bits find_patches(const PairedView& paired, const PairedClass& pair, Doubles first_x,
                                        Doubles last_x) {
    const Thresholds* thresholds = paired.thresholds + pair.thresholds;
    Bits row{}, column{};
    int groups = pair.groups;
    do {
      for (int k = 0; k < kGroup; ++k, ++thresholds) {
        row -= first_x > _mm256_load_pd(thresholds->first.lane);
        column -= last_x > _mm256_load_pd(thresholds->last.lane);
      }
    } while (__builtin_expect(--groups, 0));
    return Bits(_mm256_load_si256(reinterpret_cast<const __m256i*>(pair.first_patch.lane))) +
           Bits(_mm256_mul_epu32(__m256i(row), _mm256_set1_epi32(pair.row_bytes))) +
           Bits(_mm256_mul_epu32(__m256i(column), _mm256_set1_epi32(sizeof(Patch))));
  }

  ATLAS_INLINE static ArcTiming<Doubles> blend_patches(const PairedView& paired, const Bits& bytes,
                                                       Doubles first_x, Doubles last_x) {
    const Doubles early =
        within(paired.patch_at(bytes[0]), paired.patch_at(bytes[2]), _mm256_unpacklo_pd(first_x, last_x));
    const Doubles late =
        within(paired.patch_at(bytes[1]), paired.patch_at(bytes[3]), _mm256_unpackhi_pd(first_x, last_x));
    return {_mm256_unpacklo_pd(early, late), _mm256_unpackhi_pd(early, late)};
  }
};

}  // namespace

Tally evaluate_avx2(const Evaluation& job, int begin, int end) {
  return evaluate_in_vectors<Avx2>(job, begin, end);
}

void backward_avx2(const Evaluation& job, const Backward<double>& slacks, int begin, int end) {
  TimingsAhead<Avx2> timings(job, end);
  backward_in_vectors(FourLanes<TimingsAhead<Avx2>>{timings}, job.layout, slacks, begin, end);
}

}  // namespace atlas
#endif
