// The path for any processor: each lane in turn, exactly as a GPU thread does it.
#include "timing/cpu/paths.hpp"
#include "timing/one_lane.hpp"

namespace atlas {

Tally evaluate_portable(const Evaluation& job, int begin, int end) {
  return evaluate_each(job, begin, end, [&](int node) {
    Outcome outcome{};
    for (int lane = 0; lane < 4; ++lane) {
      outcome |= evaluate_node(OneLane<double, 64>{lane}, job.layout, node, job.epoch.fresh);
    }
    return outcome;
  });
}

}  // namespace atlas
