#include "sampling/cpu/sampler.hpp"

#include <algorithm>
#include <stdexcept>

namespace atlas::sampling {
namespace {

Path* path_for(InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return kAvx512Path;
  if (set == InstructionSet::avx2) return kAvx2Path;
#endif
  return set == InstructionSet::portable ? sample_batch<OneSample> : kVector128Path;
}

}  // namespace

Sampler::Sampler(const Program& program, Sizes sizes, InstructionSet set, int threads)
    : program_(program), sizes_(sizes), path_(path_for(set)), pool_(threads), places_(std::max(threads, 1)) {}

void Sampler::run(const Variation& variation, std::span<Worst> worst) {
  pool_.run_pieces(0, worst.size() / 2, kBatch, [&](int thread, int64_t first, int64_t last) {
    Variation own = variation;
    own.first_sample += first;
    Worst found[2 * kBatch];
    places_[thread].resize(sizes_.places);
    path_(program_, sizes_, own, places_[thread].data(), found, &abandoned_);
    if (__atomic_load_n(&abandoned_, __ATOMIC_RELAXED)) throw std::logic_error("the sampler was abandoned");
    std::copy_n(found, 2 * (last - first), worst.begin() + 2 * first);
  });
}

}  // namespace atlas::sampling
