#ifdef __AVX512F__
#include "timing/cpu/four_lanes.hpp"

namespace atlas {
namespace {

using Wide = double __attribute__((vector_size(64)));
using WideBits = decltype(Wide{} < Wide{});

// Eight elements search both axes with one division, and then blend the delay and slew of all four lanes.
struct Avx512 {
  ATLAS_INLINE static Wide join(Doubles low, Doubles high) {
    return __builtin_shufflevector(low, high, 0, 1, 2, 3, 4, 5, 6, 7);
  }

  // Along the last axis, the two neighbours of a corner are four values in a row: (delay, slew) twice.
  ATLAS_INLINE static Wide blend_lines(const double* values, Bits corner, Wide w) {
    const Wide rise = join(_mm256_loadu_pd(values + corner[0]), _mm256_loadu_pd(values + corner[1]));
    const Wide fall = join(_mm256_loadu_pd(values + corner[2]), _mm256_loadu_pd(values + corner[3]));
    return blend<Wide>(__builtin_shufflevector(rise, fall, 0, 4, 8, 12, 1, 5, 9, 13),
                       __builtin_shufflevector(rise, fall, 2, 6, 10, 14, 3, 7, 11, 15), w);
  }

  ATLAS_INLINE static ArcTiming<Doubles> at(const PairedView& paired, const PairedClass& pair,
                                            Doubles first_x, Doubles last_x) {
    const auto point = [&](int k) -> Wide { return _mm512_load_pd(paired.points + pair.points + k); };
    const int stride = 2 * pair.last_count;
    const int longest = pair.first_count > pair.last_count ? pair.first_count : pair.last_count;
    const __m512i strides = _mm512_mask_set1_epi64(_mm512_set1_epi64(2), 0x0f, stride);
    const Wide x = join(first_x, last_x);
    Wide low = point(0), high = point(1);
    __m512i offset = _mm512_setzero_si512();
    for (int k = 2; k < longest; ++k) {
      const __mmask8 has_point = (k < pair.first_count ? 0x0f : 0) | (k < pair.last_count ? 0xf0 : 0);
      const __mmask8 beyond = _mm512_mask_cmp_pd_mask(has_point, x, point(k - 1), _CMP_GT_OQ);
      low = _mm512_mask_mov_pd(low, beyond, point(k - 1));
      high = _mm512_mask_mov_pd(high, beyond, point(k));
      offset = _mm512_mask_add_epi64(offset, beyond, offset, strides);
    }
    const Wide w = weight(x, low, high);
    const Wide first_w = __builtin_shufflevector(w, w, 0, 1, 2, 3, 0, 1, 2, 3);
    const Wide last_w = __builtin_shufflevector(w, w, 4, 5, 6, 7, 4, 5, 6, 7);

    const WideBits offsets = WideBits(offset);
    const Bits corner = Bits(_mm256_load_si256(reinterpret_cast<const __m256i*>(pair.values.lane))) +
                        __builtin_shufflevector(offsets, offsets, 0, 1, 2, 3) +
                        __builtin_shufflevector(offsets, offsets, 4, 5, 6, 7);
    const Wide both = blend(blend_lines(paired.values, corner, last_w),
                            blend_lines(paired.values + stride, corner, last_w), first_w);
    return {__builtin_shufflevector(both, both, 0, 1, 2, 3), __builtin_shufflevector(both, both, 4, 5, 6, 7)};
  }
};

}  // namespace

Tally evaluate_avx512(const Evaluation& job, int begin, int end) {
  return evaluate_in_vectors<Avx512>(job, begin, end);
}

}  // namespace atlas
#endif
