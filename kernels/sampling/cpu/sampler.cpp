#include "sampling/cpu/sampler.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>

#include "timing/cpu/float_mode.hpp"

namespace atlas::sampling {
namespace {

Path* path_for(InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return sample_avx512;
  if (set == InstructionSet::avx2) return sample_avx2;
#endif
  return set == InstructionSet::portable ? sample_portable : sample_vector128;
}

}  // namespace

Sampler::Sampler(const Program& program, Sizes sizes, InstructionSet set, int threads)
    : program_(program), sizes_(sizes), path_(path_for(set)), pool_(threads) {}

void Sampler::run(const Variation& variation, std::span<Worst> worst) {
  const std::size_t samples = worst.size() / 2, batches = (samples + kBatch - 1) / kBatch;
  while (places_.size() < std::min<std::size_t>(batches, pool_.threads()))
    places_.emplace_back(sizes_.places);
  std::atomic<std::size_t> claimed = 0;
  pool_.run([&](std::size_t thread) {
    if (thread >= places_.size()) return;
    const StandardFloatMode mode;
    for (std::size_t first; (first = kBatch * claimed++) < samples;) {
      Variation own = variation;
      own.first_sample += first;
      Worst found[2 * kBatch];
      path_(program_, sizes_, own, places_[thread].data(), found, &abandoned_);
      if (__atomic_load_n(&abandoned_, __ATOMIC_RELAXED)) return;
      std::copy_n(found, 2 * std::min<std::size_t>(kBatch, samples - first), worst.begin() + 2 * first);
    }
  });
  if (__atomic_load_n(&abandoned_, __ATOMIC_RELAXED)) throw std::logic_error("the sampler was abandoned");
}

}  // namespace atlas::sampling
