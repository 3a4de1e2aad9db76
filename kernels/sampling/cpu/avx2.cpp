#ifdef __AVX2__
#include <immintrin.h>

#include "sampling/cpu/paths.hpp"

namespace atlas::sampling {
namespace {

struct FourSamples {
  using Value = double __attribute__((vector_size(32)));
  using Bits = unsigned long long __attribute__((vector_size(32)));

  ATLAS_INLINE static Bits bits_of(Value x) { return Bits(x); }
  ATLAS_INLINE static Value value_of(Bits x) { return Value(x); }
  ATLAS_INLINE static Value root(Value x) { return _mm256_sqrt_pd(x); }
  ATLAS_INLINE static Bits multiply_low_halves(Bits a, unsigned b) {
    return Bits(_mm256_mul_epu32(__m256i(a), __m256i(Bits{} + b)));
  }
};

}  // namespace

Path* const kAvx2Path = sample_batch<FourSamples>;

}  // namespace atlas::sampling
#endif
