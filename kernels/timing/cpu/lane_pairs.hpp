// All four lanes of a node in two 128-bit vectors, one for each transition of its output. This is plain
// vector arithmetic, which the compiler turns into NEON on Arm and into SSE2 on x86.
#pragma once

#include "timing/one_lane.hpp"

namespace atlas {

using TwoDoubles = double __attribute__((vector_size(16)));
using TwoBits = decltype(TwoDoubles{} < TwoDoubles{});

template <class Half>
struct RiseFall {
  Half rise, fall;
};

// A 256-bit vector type would not do: without such registers, GCC compares and selects it element by element.
#define ATLAS_BOTH_HALVES(op)                                                        \
  template <class Half>                                                              \
  ATLAS_INLINE auto operator op(const RiseFall<Half>& a, const RiseFall<Half>& b) {  \
    return RiseFall<decltype(a.rise op b.rise)>{a.rise op b.rise, a.fall op b.fall}; \
  }
ATLAS_BOTH_HALVES(+)
ATLAS_BOTH_HALVES(-)
ATLAS_BOTH_HALVES(*)
ATLAS_BOTH_HALVES(<)
ATLAS_BOTH_HALVES(>)
ATLAS_BOTH_HALVES(>=)
ATLAS_BOTH_HALVES(==)
ATLAS_BOTH_HALVES(!=)
ATLAS_BOTH_HALVES(&)
ATLAS_BOTH_HALVES(|)
ATLAS_BOTH_HALVES(^)
#undef ATLAS_BOTH_HALVES

struct LanePairs {
  using Real = double;
  using Value = RiseFall<TwoDoubles>;
  using Mask = RiseFall<TwoBits>;
  using Link = Mask;
  using Input = RiseFall<int>;  // min and max always take the same input transition

  ATLAS_INLINE static Value absent() { return both(TwoDoubles{infinity(), -infinity()}); }
  ATLAS_INLINE static Mask better(Value a, Value b) { return negate_max(a) < negate_max(b); }
  ATLAS_INLINE static Mask finite(Value x) {
    return as<Value>(as<Mask>(x) & both(TwoBits{} + ~kSign)) < both(TwoDoubles{} + infinity());
  }
  ATLAS_INLINE static Value root(Value x) {
    const auto of = [](TwoDoubles two) { return TwoDoubles{square_root(two[0]), square_root(two[1])}; };
    return {of(x.rise), of(x.fall)};
  }

  ATLAS_INLINE static bool any(Mask mask) {
    const TwoBits either = mask.rise | mask.fall;
    return either[0] | either[1];
  }
  ATLAS_INLINE static Mask but_not(Mask mask, Mask excluded) {
    return {mask.rise & ~excluded.rise, mask.fall & ~excluded.fall};
  }
  template <class T>
  ATLAS_INLINE static T select(Mask mask, T yes, T no) {
    return as<T>((as<Mask>(yes) & mask) | but_not(as<Mask>(no), mask));
  }

  ATLAS_INLINE static Value load(const Quad<double>& quad) { return {half(quad, 0), half(quad, 1)}; }
  ATLAS_INLINE static Link load(const Quad<unsigned>& quad) {
    const Words words = __builtin_bit_cast(Words, quad);
    return {TwoBits(__builtin_shufflevector(words, Words{}, 0, 4, 1, 5)),
            TwoBits(__builtin_shufflevector(words, Words{}, 2, 6, 3, 7))};
  }
  ATLAS_INLINE static void store(Quad<double>& quad, Value value) {
    __builtin_memcpy(quad.lane, &value.rise, sizeof(TwoDoubles));
    __builtin_memcpy(quad.lane + 2, &value.fall, sizeof(TwoDoubles));
  }
  ATLAS_INLINE static void store(Quad<unsigned>& quad, Link link) {
    const Words words = __builtin_shufflevector(Words(link.rise), Words(link.fall), 0, 2, 4, 6);
    __builtin_memcpy(quad.lane, &words, sizeof words);
  }

  ATLAS_INLINE static Input input(const Quad<int>& inputs) { return {inputs.lane[0], inputs.lane[2]}; }
  ATLAS_INLINE static Mask allowed(Input input) {
    return {TwoBits{} + ~(input.rise >> 1), TwoBits{} + ~(input.fall >> 1)};
  }
  ATLAS_INLINE static Value load_input(const Quad<double>& quad, Input input) {
    return {half(quad, input.rise & 1), half(quad, input.fall & 1)};
  }
  ATLAS_INLINE static Link no_link() { return both(TwoBits{} + kNoPredecessor); }
  ATLAS_INLINE static Link link(int source, Input input) {
    return {TwoBits{} + (2u * source + input.rise), TwoBits{} + (2u * source + input.fall)};
  }

  ATLAS_INLINE static Mask gives_slew(const ArcClass& arc_class) {
    const auto gives = __builtin_bit_cast(Ints, arc_class.slew) > kNoSlew;
    return {TwoBits(__builtin_shufflevector(gives, gives, 0, 0, 1, 1)),
            TwoBits(__builtin_shufflevector(gives, gives, 2, 2, 3, 3))};
  }

 protected:
  using Words = unsigned __attribute__((vector_size(16)));
  using Ints = int __attribute__((vector_size(16)));
  static constexpr long kSign = -__LONG_MAX__ - 1;

  template <class Half>
  ATLAS_INLINE static RiseFall<Half> both(Half half) {
    return {half, half};
  }
  template <class To, class From>
  ATLAS_INLINE static To as(From from) {
    return {decltype(To::rise)(from.rise), decltype(To::fall)(from.fall)};
  }
  ATLAS_INLINE static Value negate_max(Value x) { return as<Value>(as<Mask>(x) ^ both(TwoBits{0, kSign})); }
  ATLAS_INLINE static TwoDoubles half(const Quad<double>& quad, int transition) {
    return two_at(quad.lane + 2 * transition);
  }
  ATLAS_INLINE static TwoDoubles two_at(const double* first) {
    TwoDoubles values;
    __builtin_memcpy(&values, first, sizeof values);
    return values;
  }
};

}  // namespace atlas
