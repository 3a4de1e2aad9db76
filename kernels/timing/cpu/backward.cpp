#include "timing/cpu/backward.hpp"

#include <algorithm>

#include "timing/cpu/float_mode.hpp"

namespace atlas {
namespace {

// The nodes that a thread takes at a time. Each piece begins with nothing fetched ahead, so few are better.
constexpr int kSmallestPiece = 512, kPiecesPerThread = 6;

BackwardPath* path_for(InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return backward_avx512;
  if (set == InstructionSet::avx2) return backward_avx2;
#endif
  return set == InstructionSet::portable ? backward_portable : backward_vector128;
}

}  // namespace

void backward_portable(const Evaluation& job, const Backward<double>& slacks, int begin, int end) {
  for (int node = begin; node < end; ++node)
    for (int min_max = 0; min_max < 2; ++min_max) step_back(job.layout, slacks, node, min_max);
}

void run_backward(const Evaluation& job, InstructionSet set, Pool& pool, const Backward<double>& slacks,
                  int first, int last) {
  BackwardPath* const path = path_for(set);
  const StandardFloatMode mode;
  for (int level = last - 1; level >= first; --level) {
    const int begin = job.layout.level_start[level], end = job.layout.level_start[level + 1];
    if (pool.threads() == 1 || end - begin < 4 * kSmallestPiece) {
      path(job, slacks, begin, end);
      continue;
    }
    const int piece = std::max((end - begin) / (kPiecesPerThread * pool.threads()) + 1, kSmallestPiece);
    pool.run_pieces(begin, end, piece, [&](int, int from, int to) { path(job, slacks, from, to); });
  }
}

}  // namespace atlas
