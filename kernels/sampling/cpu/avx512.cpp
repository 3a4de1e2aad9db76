#ifdef __AVX512F__
#include <immintrin.h>

#include "sampling/cpu/paths.hpp"

namespace atlas::sampling {
namespace {

// The unmasked intrinsics make GCC 12 warn of an uninitialised value in its own header.
struct EightSamples {
  using Value = double __attribute__((vector_size(64)));
  using Bits = unsigned long long __attribute__((vector_size(64)));

  ATLAS_INLINE static Bits bits_of(Value x) { return Bits(x); }
  ATLAS_INLINE static Value value_of(Bits x) { return Value(x); }
  ATLAS_INLINE static Value root(Value x) { return _mm512_maskz_sqrt_pd(0xff, x); }
  ATLAS_INLINE static Bits multiply_low_halves(Bits a, unsigned b) {
    return Bits(_mm512_maskz_mul_epu32(0xff, __m512i(a), __m512i(Bits{} + b)));
  }
};

}  // namespace

Path* const kAvx512Path = sample_batch<EightSamples>;

}  // namespace atlas::sampling
#endif
