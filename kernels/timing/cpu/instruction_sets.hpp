#pragma once

#include <vector>

namespace atlas {

enum class InstructionSet { portable, neon, sse2, avx2, avx512 };

// Those that this processor and its operating system support, from the slowest to the fastest.
inline std::vector<InstructionSet> instruction_sets() {
  std::vector<InstructionSet> sets{InstructionSet::portable};
#if defined(__aarch64__)
  sets.push_back(InstructionSet::neon);
#elif defined(__x86_64__)
  sets.push_back(InstructionSet::sse2);
  if (__builtin_cpu_supports("avx2")) sets.push_back(InstructionSet::avx2);
  if (__builtin_cpu_supports("avx512f") && __builtin_cpu_supports("avx512vl") &&
      __builtin_cpu_supports("avx512dq")) {
    sets.push_back(InstructionSet::avx512);
  }
#endif
  return sets;
}

}  // namespace atlas
