// The CPU's ways of evaluating a run of nodes. Each is compiled for its own instruction set.
#pragma once

#include "timing/paired_tables.hpp"

namespace atlas {

struct Evaluation {
  Layout<double> layout;
  PairedView paired;
  Epoch epoch;
};

constexpr int kNoOverflow = 0x7fffffff;

struct Tally {
  int changed = 0;
  int first_overflow = kNoOverflow;  // a node
};

// Evaluates and stamps the nodes from `begin` up to `end`, in order.
using Path = Tally(const Evaluation&, int begin, int end);
Path evaluate_portable, evaluate_vector128, evaluate_avx2, evaluate_avx512;

template <class EvaluateNode>
ATLAS_INLINE Tally evaluate_each(const Evaluation& job, int begin, int end, EvaluateNode evaluate) {
  Tally tally;
  for (int node = begin; node < end; ++node) {
    const auto outcome = evaluate(node);
    job.layout.stamp[node] = job.epoch.visited() + outcome.changed;
    tally.changed += outcome.changed;
    if (outcome.overflowed && node < tally.first_overflow) tally.first_overflow = node;
  }
  return tally;
}

}  // namespace atlas
