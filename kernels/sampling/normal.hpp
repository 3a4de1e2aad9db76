// Normal deviates from a counter. Only integer operations, + - * / and sqrt appear, and each rounds the same
// way everywhere, so a deviate depends on (seed, sample, cell) and on nothing else.
//
// A `Pack` is one number or a vector of them: its Value and Bits types take the ordinary operators.
#pragma once

#include "timing/tables.hpp"

namespace atlas::sampling {

// Philox2x32-10, of Salmon, Moraes, Dror and Shaw, "Parallel random numbers: as easy as 1, 2, 3" (2011).
// Only the low halves of `left` and `right` count.
template <class Pack, class Bits = typename Pack::Bits>
ATLAS_INLINE Bits philox(Bits left, Bits right, unsigned key) {
  for (int round = 0; round < 10; ++round, key += 0x9e3779b9u) {
    const Bits product = Pack::multiply_low_halves(left, 0xd256d193u);
    left = product >> 32 ^ right ^ key;
    right = product;
  }
  return left << 32 | (right & 0xffffffffu);
}

// The natural logarithm of a positive normal number, to 1e-9.
template <class Pack, class Value = typename Pack::Value>
ATLAS_INLINE Value logarithm(Value x) {
  constexpr unsigned long long kOne = 0x3ff0000000000000, kRootOfHalf = 0x3fe6a09e667f3bcd;
  constexpr unsigned long long kTwoTo52 = 0x4330000000000000, kFraction = (1ull << 52) - 1;
  // x = 2^exponent * m, with m between the roots of 1/2 and of 2.
  const auto moved = Pack::bits_of(x) + (kOne - kRootOfHalf);
  const Value exponent = Pack::value_of(moved >> 52 | kTwoTo52) - (0x1p52 + 1023);
  const Value m = Pack::value_of((moved & kFraction) + kRootOfHalf);
  const Value z = (m - 1.0) / (m + 1.0), square = z * z;
  const Value series =
      2.0 + square * (2.0 / 3 + square * (2.0 / 5 + square * (2.0 / 7 + square * (2.0 / 9))));
  return exponent * 0.6931471805599453 + z * series;
}

// The lowest bit gives the sign and the highest 51 a tail probability, which the rational function of Odeh
// and Evans (Applied Statistics algorithm AS 70) inverts to 2e-8. The tails reach 8.2 sigma.
template <class Pack, class Value = typename Pack::Value>
ATLAS_INLINE Value normal_from(typename Pack::Bits random) {
  const Value tail = Pack::value_of(random >> 13 | 0x3ff0000000000000ull) - (1.0 - 0x1p-53);
  const Value t = Pack::root(-2.0 * logarithm<Pack>(tail));
  const Value above =
      0.322232431088 + t * (1.0 + t * (0.342242088547 + t * (0.0204231210245 + t * 0.453642210148e-4)));
  const Value below =
      0.099348462606 +
      t * (0.588581570495 + t * (0.531103462366 + t * (0.10353775285 + t * 0.38560700634e-2)));
  return Pack::value_of(Pack::bits_of(t - above / below) ^ random << 63);
}

// 1 + sigma * deviate, but never negative. The global factor is that of cell -1.
template <class Pack, class Value = typename Pack::Value>
ATLAS_INLINE Value draw_factor(typename Pack::Bits sample, int cell, unsigned seed, double sigma) {
  const auto stream = typename Pack::Bits{} + static_cast<unsigned>(cell);
  const Value factor = 1.0 + sigma * normal_from<Pack>(philox<Pack>(sample, stream, seed));
  return factor > 0.0 ? factor : Value{};
}

}  // namespace atlas::sampling
