// Samples in 128-bit vectors: NEON on Arm, and SSE2 on x86.
#if defined(__aarch64__)
#include <arm_neon.h>
#elif defined(__x86_64__)
#include <emmintrin.h>
#endif

#include "sampling/cpu/paths.hpp"

namespace atlas::sampling {
namespace {

struct TwoSamples {
  using Value = double __attribute__((vector_size(16)));
  using Bits = unsigned long long __attribute__((vector_size(16)));

  ATLAS_INLINE static Bits bits_of(Value x) { return Bits(x); }
  ATLAS_INLINE static Value value_of(Bits x) { return Value(x); }
  ATLAS_INLINE static Value root(Value x) { return Value{square_root(x[0]), square_root(x[1])}; }
  ATLAS_INLINE static Bits multiply_low_halves(Bits a, unsigned b) {
#if defined(__aarch64__)
    return Bits(vmull_n_u32(vmovn_u64(uint64x2_t(a)), b));
#elif defined(__x86_64__)
    return Bits(_mm_mul_epu32(__m128i(a), __m128i(Bits{} + b)));
#else
    return (a & 0xffffffffu) * b;
#endif
  }
};

}  // namespace

Path* const kVector128Path = sample_batch<TwoSamples>;

}  // namespace atlas::sampling
