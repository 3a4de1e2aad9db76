// What the translated instructions call. Each helper follows the PTX ISA's description of its instruction.
#pragma once

#include "driver/abi.hpp"

using namespace standin;
using s8 = __INT8_TYPE__;
using s16 = __INT16_TYPE__;
using s32 = __INT32_TYPE__;
using s64 = __INT64_TYPE__;
using f32 = float;
using f64 = double;

// Macros, since a module is compiled without optimisation, where every function would be a call.
#define F32(bits) __builtin_bit_cast(f32, (u32)(bits))
#define F64(bits) __builtin_bit_cast(f64, (u64)(bits))
#define BITS_F32(value) __builtin_bit_cast(u32, (f32)(value))
#define BITS_F64(value) __builtin_bit_cast(u64, (f64)(value))

#define WAIT(why, lanes, brought, text, label) \
  t->wait = Wait::why;                         \
  t->mask = lanes;                             \
  t->value = brought;                          \
  t->site = text;                              \
  t->resume = &&label;                         \
  return;                                      \
  label:

#define COUNT_JUMP(site) \
  if (++t->jumps > 20'000'000) t->fail("endless loop", site)

// The result of what PTX leaves undefined.
constexpr u64 poison = 0xdeadbeefdeadbeef;

// The GPU has one NaN for f32 results. For f64 it behaves as the host does.
static inline f32 canonical(f32 x) { return x == x ? x : F32(0x7fffffff); }
static inline f64 canonical(f64 x) { return x; }
static inline f32 square_root(f32 x) { return __builtin_sqrtf(x); }
static inline f64 square_root(f64 x) { return __builtin_sqrt(x); }
static inline f32 fused(f32 a, f32 b, f32 c) { return __builtin_fmaf(a, b, c); }
static inline f64 fused(f64 a, f64 b, f64 c) { return __builtin_fma(a, b, c); }

// A NaN loses to a number, and -0 is less than +0.
template <class Float>
static Float minimum(Float a, Float b) {
  return b != b || a < b || (a == b && __builtin_signbit(a)) ? a : b;
}

template <class Integer>
static Integer saturated(f64 x) {
  constexpr int size = 8 * sizeof(Integer);
  constexpr Integer least = Integer(-1) < 0 ? Integer(u64(1) << (size - 1)) : 0, most = Integer(~least);
  if (x != x) return Integer(poison);  // which value a NaN gives depends on the types
  return x <= f64(least) ? least : x >= f64(most) ? most : Integer(x);
}

static inline u64 joined(u32 low, u32 high) { return u64(high) << 32 | low; }
static inline int highest_bit(u64 x) { return x ? 63 - __builtin_clzl(x) : -1; }

static inline u64 reversed(u64 x) {
  u64 result = 0;
  for (int bit = 0; bit < 64; ++bit) result |= (x >> bit & 1) << (63 - bit);
  return result;
}

template <class Integer>
static Integer extract_field(Integer x, u32 start, u32 length) {
  if (length == 0) return 0;
  // Widened, the value already continues past its end with its sign or with zeros.
  __int128 field = __int128(x) >> (start < 64 ? start : 64);
  int unused = 128 - (length < 64 ? length : 64);
  return Integer(-1) < 0 ? field << unused >> unused
                         : static_cast<unsigned __int128>(field) << unused >> unused;
}

static inline u64 insert_field(u64 field, u64 into, u32 start, u32 length) {
  if (start >= 64) return into;
  u64 mask = (length >= 64 ? ~u64(0) : (u64(1) << length) - 1) << start;
  return (into & ~mask) | (field << start & mask);
}

static inline u32 permute(u32 a, u32 b, u32 selectors) {
  u32 result = 0;
  for (int i = 0; i < 4; ++i) {
    u32 selector = selectors >> 4 * i;
    u8 byte = joined(a, b) >> 8 * (selector & 7);
    result |= u32(selector & 8 ? u8(s8(byte) >> 7) : byte) << 8 * i;
  }
  return result;
}

static inline u32 truth_table(u32 a, u32 b, u32 c, u32 table) {
  u32 result = 0;
  for (int row = 0; row < 8; ++row) {
    if (table >> row & 1) result |= (row & 4 ? a : ~a) & (row & 2 ? b : ~b) & (row & 1 ? c : ~c);
  }
  return result;
}

static inline void copy_variable(Thread* t, u64 to, u64 from, u32 size) {
  for (u32 i = 0; i < size; ++i) {
    u8 byte;
    t->load(from + i, &byte, 1, Access::plain, "call");
    t->store(to + i, &byte, 1, Access::plain, "call");
  }
}

static inline u64 lane_value(Thread* t, u32 lane) {
  return t->members >> lane & 1 ? t->values[lane] : poison;
}

static inline u32 lanes_with(Thread* t, u64 value) {
  u32 lanes = 0;
  for (u32 rest = t->members; rest; rest &= rest - 1) {
    if (t->values[__builtin_ctz(rest)] == value) lanes |= rest & -rest;
  }
  return lanes;
}

static inline u32 ballot(Thread* t) { return lanes_with(t, true); }
static inline u32 matching(Thread* t) { return lanes_with(t, t->value); }

template <class Combine>
static u64 reduced(Thread* t, Combine combine) {
  u64 result = t->values[__builtin_ctz(t->members)];
  for (u32 rest = t->members; rest &= rest - 1;) result = combine(result, t->values[__builtin_ctz(rest)]);
  return result;
}

enum class Shuffle { up, down, bfly, idx };

// The lane to read from, or -1 if it lies outside this lane's segment of the warp.
static inline int source_lane(Thread* t, Shuffle mode, u32 operand, u32 bounds) {
  const int lane = t->laneid, step = operand & 31, segment = bounds >> 8 & 31;
  const int first = lane & segment, limit = first | (bounds & 31 & ~segment);
  if (mode == Shuffle::up) return lane - step >= limit ? lane - step : -1;
  const int source = mode == Shuffle::down   ? lane + step
                     : mode == Shuffle::bfly ? lane ^ step
                                             : first | (step & ~segment);
  return source <= limit ? source : -1;
}
