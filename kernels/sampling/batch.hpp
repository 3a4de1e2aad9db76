// The arithmetic of a sample, written once for every backend.
#pragma once

#include "sampling/normal.hpp"
#include "sampling/program.hpp"
#include "timing/one_lane.hpp"

#ifdef __CUDACC__
#define ATLAS_EACH_PACK(k) for (int k = 0; k < Count; ++k)
#else
#define ATLAS_EACH_PACK(k) _Pragma("GCC unroll 16") for (int k = 0; k < Count; ++k)
#endif

namespace atlas::sampling {

// A pack of one: a GPU thread's sample, and the CPU's portable path.
struct OneSample {
  using Value = double;
  using Bits = unsigned long long;
#ifdef __CUDACC__
  ATLAS_INLINE static Bits bits_of(Value x) { return __double_as_longlong(x); }
  ATLAS_INLINE static Value value_of(Bits x) { return __longlong_as_double(x); }
#else
  ATLAS_INLINE static Bits bits_of(Value x) { return __builtin_bit_cast(Bits, x); }
  ATLAS_INLINE static Value value_of(Bits x) { return __builtin_bit_cast(Value, x); }
#endif
  ATLAS_INLINE static Value root(Value x) { return square_root(x); }
  ATLAS_INLINE static Bits multiply_low_halves(Bits a, unsigned b) {
    return Bits{static_cast<unsigned>(a)} * b;
  }
};

// `Count` packs of samples. The values of place p begin at `values[p * stride]`.
template <class Pack, int Count>
struct Batch {
  using Value = typename Pack::Value;
  using Bits = typename Pack::Bits;

  const Program& program;
  const Variation& variation;
  Value* values;
  long long stride;
  Bits sample[Count];
  Value global[Count];

  ATLAS_INLINE Value* at(int place) const { return values + place * stride; }
  ATLAS_INLINE static Value all(double x) { return x - Value{}; }

  ATLAS_INLINE void draw_global_factors() {
    ATLAS_EACH_PACK(k)
    global[k] = draw_factor<Pack>(sample[k], kNone, variation.seed, variation.global_sigma);
  }

  // The steps of a node stand together, so a cell's factors are drawn about once.
  ATLAS_INLINE void run_steps(int first, int last) const {
    int drawn = kNone;
    Value factor[Count];
    ATLAS_EACH_PACK(k) factor[k] = all(1.0);
    for (int index = first; index < last; ++index) {
      const Step step = program.steps[index];
      const int end = program.steps[index + 1].first_term;
      Value best[Count];
      ATLAS_EACH_PACK(k) best[k] = all(step.start);
      for (int each = step.first_term; each < end; ++each) {
        const Term term = program.terms[each];
        if (term.cell != drawn) draw_factors(drawn = term.cell, factor);
        Value source[Count];
        ATLAS_EACH_PACK(k) source[k] = at(term.source)[k];
        if (term.window != kNone) {
          ATLAS_EACH_PACK(k) source[k] = through(program.windows[term.window], source[k]);
        }
        ATLAS_EACH_PACK(k) {
          const Value arrival = source[k] + term.delay * factor[k];
          best[k] = arrival > best[k] ? arrival : best[k];
        }
      }
      ATLAS_EACH_PACK(k) at(step.place)[k] = best[k];
    }
  }

  ATLAS_INLINE Value slack(const Check& check, int k) const {
    const Value slack = check.offset - (at(check.data)[k] + check.capture_sign * at(check.capture)[k]);
    return (slack < check.floor ? all(check.floor) : slack) + 0.0;
  }

 private:
  ATLAS_INLINE void draw_factors(int cell, Value* factor) const {
    if (cell == kNone || variation.local_sigma == 0) {
      ATLAS_EACH_PACK(k) factor[k] = cell == kNone ? all(1.0) : global[k];
    } else {
      ATLAS_EACH_PACK(k) {
        factor[k] = global[k] * draw_factor<Pack>(sample[k], cell, variation.seed, variation.local_sigma);
      }
    }
  }

  // Step 5 of a node in docs/problem-format.md, with the cap worked out beforehand.
  ATLAS_INLINE static Value through(const Window& window, Value value) {
    const Value absent = all(-infinity()), moved = window.sign * value + window.shift;
    const Value capped = window.sign * (window.cap < moved ? all(window.cap) : moved);
    return (value > absent) & (moved >= window.open) ? capped : absent;
  }
};

}  // namespace atlas::sampling
