#ifdef __AVX2__
#include "timing/cpu/four_lanes.hpp"

namespace atlas {
namespace {

struct Avx2 {
  struct Found {
    Bits offset;
    Doubles w;
  };

  // Every interior point below x moves a lane on by one interval, which is `stride` values.
  template <Quad<double> AxisPoints::* axis>
  ATLAS_INLINE static Found find(const AxisPoints* points, int count, int stride, Doubles x) {
    Doubles low = _mm256_load_pd((points[0].*axis).lane);
    Doubles high = _mm256_load_pd((points[1].*axis).lane);
    Doubles point = high;
    Bits offset{};
    for (int k = 2; k < count; ++k) {
      const Doubles next = _mm256_load_pd((points[k].*axis).lane);
      const Bits beyond = x > point;
      low = _mm256_blendv_pd(low, point, Doubles(beyond));
      high = _mm256_blendv_pd(high, next, Doubles(beyond));
      offset += beyond & stride;
      point = next;
    }
    return {offset, weight(x, low, high)};
  }

  // The (delay, slew) of two lanes, whose lower corners are at `a` and `b`.
  ATLAS_INLINE static Doubles blend_two_lanes(const double* a, const double* b, int stride, Doubles first_w,
                                              Doubles last_w) {
    const auto corner = [&](int offset) -> Doubles { return _mm256_loadu2_m128d(b + offset, a + offset); };
    return blend(blend(corner(0), corner(2), last_w), blend(corner(stride), corner(stride + 2), last_w),
                 first_w);
  }

  ATLAS_INLINE static ArcTiming<Doubles> at(const PairedView& paired, const PairedClass& pair,
                                            Doubles first_x, Doubles last_x) {
    const AxisPoints* points = paired.points + pair.points;
    const int stride = 2 * pair.last_count;
    const Found first = find<&AxisPoints::first>(points, pair.first_count, stride, first_x);
    const Found last = find<&AxisPoints::last>(points, pair.last_count, 2, last_x);
    const Bits begin = Bits(_mm256_load_si256(reinterpret_cast<const __m256i*>(pair.values.lane)));
    const Bits corner = begin + first.offset + last.offset;
    const double* values = paired.values;
    const Doubles early =
        blend_two_lanes(values + corner[0], values + corner[2], stride, _mm256_unpacklo_pd(first.w, first.w),
                        _mm256_unpacklo_pd(last.w, last.w));
    const Doubles late =
        blend_two_lanes(values + corner[1], values + corner[3], stride, _mm256_unpackhi_pd(first.w, first.w),
                        _mm256_unpackhi_pd(last.w, last.w));
    return {_mm256_unpacklo_pd(early, late), _mm256_unpackhi_pd(early, late)};
  }
};

}  // namespace

Tally evaluate_avx2(const Evaluation& job, int begin, int end) {
  return evaluate_in_vectors<Avx2>(job, begin, end);
}

}  // namespace atlas
#endif
