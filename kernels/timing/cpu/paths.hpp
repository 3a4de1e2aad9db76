// The CPU's ways of evaluating a run of nodes. Each is compiled for its own instruction set.
#pragma once

#include "timing/backward.hpp"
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

struct Path {
  // Evaluates and stamps the nodes from `begin` up to `end`, in order.
  Tally (*evaluate)(const Evaluation&, int begin, int end);
  // The backward pass over such nodes, which lie in one level.
  void (*step_back)(const Evaluation&, const Backward<double>&, int begin, int end);
};
extern const Path kPortablePath, kVector128Path, kAvx2Path, kAvx512Path;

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
