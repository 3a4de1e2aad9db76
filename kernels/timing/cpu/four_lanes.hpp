// All four lanes of a node in one 256-bit vector.
#pragma once

#include <immintrin.h>

#include "timing/one_lane.hpp"

namespace atlas {

using Doubles = double __attribute__((vector_size(32)));
using Bits = decltype(Doubles{} < Doubles{});

struct FourLanes {
  using Real = double;
  using Value = Doubles;
  using Mask = Bits;
  using Link = Bits;
  using Input = Bits;

  ATLAS_INLINE Value absent() const { return Value{infinity(), -infinity(), infinity(), -infinity()}; }
  ATLAS_INLINE Mask better(Value a, Value b) const {
    const Value flip_late{0.0, -0.0, 0.0, -0.0};
    return _mm256_xor_pd(a, flip_late) < _mm256_xor_pd(b, flip_late);
  }
  ATLAS_INLINE Mask finite(Value x) const {
    return _mm256_andnot_pd(_mm256_set1_pd(-0.0), x) < _mm256_set1_pd(infinity());
  }
  ATLAS_INLINE Value root(Value x) const { return _mm256_sqrt_pd(x); }

  ATLAS_INLINE bool any(Mask mask) const { return _mm256_movemask_pd(Value(mask)); }
  ATLAS_INLINE Mask but_not(Mask mask, Mask excluded) const { return mask & ~excluded; }
  template <class T>
  ATLAS_INLINE T select(Mask mask, T yes, T no) const {
    return T(_mm256_blendv_pd(Value(no), Value(yes), Value(mask)));
  }

  ATLAS_INLINE Value load(const Quad<double>& quad) const { return _mm256_load_pd(quad.lane); }
  ATLAS_INLINE Bits load(const Quad<int>& quad) const { return Bits(_mm256_cvtepi32_epi64(narrow(quad))); }
  ATLAS_INLINE Link load(const Quad<unsigned>& quad) const {
    return Link(_mm256_cvtepu32_epi64(narrow(quad)));
  }
  ATLAS_INLINE void store(Quad<double>& quad, Value value) const { _mm256_store_pd(quad.lane, value); }
  ATLAS_INLINE void store(Quad<unsigned>& quad, Link link) const {
    const __m256i low_halves =
        _mm256_permutevar8x32_epi32(__m256i(link), _mm256_setr_epi32(0, 2, 4, 6, 0, 0, 0, 0));
    _mm_store_si128(reinterpret_cast<__m128i*>(quad.lane), _mm256_castsi256_si128(low_halves));
  }

  ATLAS_INLINE Input input(const Quad<int>& inputs) const { return load(inputs); }
  ATLAS_INLINE Mask allowed(Input input) const { return input > kNone; }
  ATLAS_INLINE Value load_input(const Quad<double>& quad, Input input) const {
    const auto* transitions = reinterpret_cast<const __m128d*>(quad.lane);
    return select<Value>(input == 0, _mm256_broadcast_pd(transitions), _mm256_broadcast_pd(transitions + 1));
  }
  ATLAS_INLINE Link no_link() const { return Link{} + kNoPredecessor; }
  ATLAS_INLINE Link link(int source, Input input) const { return input + 2u * source; }

  ATLAS_INLINE Mask gives_slew(const ArcClass& arc_class) const { return load(arc_class.slew) > kNoSlew; }

 private:
  template <class T>
  ATLAS_INLINE static __m128i narrow(const Quad<T>& quad) {
    return _mm_load_si128(reinterpret_cast<const __m128i*>(quad.lane));
  }
};

}  // namespace atlas
