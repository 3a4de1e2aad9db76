// Samples on the CPU: each thread takes whole batches, so the threads share nothing but the program.
#pragma once

#include <span>
#include <vector>

#include "sampling/cpu/paths.hpp"
#include "timing/cpu/instruction_sets.hpp"
#include "timing/cpu/pool.hpp"

namespace atlas::sampling {

// The caller owns the program's arrays.
class Sampler {
 public:
  Sampler(const Program& program, Sizes sizes, InstructionSet set, int threads);

  // Fills `worst` [samples, setup or hold].
  void run(const Variation& variation, std::span<Worst> worst);

  // From another thread: makes this and every later run throw soon.
  void abandon() { __atomic_store_n(&abandoned_, true, __ATOMIC_RELAXED); }

 private:
  const Program program_;
  const Sizes sizes_;
  Path* const path_;
  Pool pool_;
  std::vector<std::vector<Place>> places_;  // per thread
  bool abandoned_ = false;
};

}  // namespace atlas::sampling
