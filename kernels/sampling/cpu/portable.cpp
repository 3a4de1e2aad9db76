#include "sampling/cpu/paths.hpp"

namespace atlas::sampling {

void sample_portable(const Program& program, const Sizes& sizes, const Variation& variation, Place* places,
                     Worst* worst, const bool* stop) {
  CpuBatch<OneSample>(program, sizes, variation, places).run(worst, stop);
}

}  // namespace atlas::sampling
