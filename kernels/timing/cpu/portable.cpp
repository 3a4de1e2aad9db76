// The path for any processor: each lane in turn, exactly as a GPU thread does it.
#include "timing/cpu/paths.hpp"
#include "timing/one_lane.hpp"

namespace atlas {
namespace {

Tally evaluate_portable(const Evaluation& job, int begin, int end) {
  return evaluate_each(job, begin, end, [&](int node) {
    Outcome outcome{};
    for (int lane = 0; lane < 4; ++lane) {
      outcome |= evaluate_node(OneLane<double, 64>{lane}, job.layout, node, job.epoch.fresh);
    }
    return outcome;
  });
}

void backward_portable(const Evaluation& job, const Backward<double>& slacks, int begin, int end) {
  for (int node = begin; node < end; ++node)
    for (int min_max = 0; min_max < 2; ++min_max) step_back(job.layout, slacks, node, min_max);
}

}  // namespace

const Path kPortablePath{evaluate_portable, backward_portable};

}  // namespace atlas
