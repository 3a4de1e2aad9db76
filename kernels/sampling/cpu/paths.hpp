// One batch of samples on one CPU thread, compiled for each instruction set.
#pragma once

#include "sampling/batch.hpp"

namespace atlas::sampling {

constexpr int kBatch = 16;  // samples

struct alignas(64) Place {
  double sample[kBatch];
};

struct Sizes {
  int steps, checks, links, places, most_passes;
};

// Fills `worst` [kBatch, setup or hold]. Once another thread sets `stop`, it makes no further pass.
using Path = void(const Program&, const Sizes&, const Variation&, Place* places, Worst* worst,
                  const bool* stop);
extern Path *const kVector128Path, *const kAvx2Path, *const kAvx512Path;

template <class Pack>
class CpuBatch {
  using Value = typename Pack::Value;
  static constexpr int Count = sizeof(Place) / sizeof(Value);

 public:
  ATLAS_INLINE CpuBatch(const Program& program, const Sizes& sizes, const Variation& variation, Place* places)
      : sizes_(sizes),
        places_(places),
        batch_{program, variation, reinterpret_cast<Value*>(places), Count, {}, {}} {
    unsigned long long samples[kBatch];
    for (unsigned long long lane = 0; lane < kBatch; ++lane) {
      const auto sample = variation.first_sample + lane;
      samples[lane] = sample < variation.last_sample ? sample : variation.last_sample;
    }
    __builtin_memcpy(batch_.sample, samples, sizeof samples);
    batch_.draw_global_factors();
    for (int place = 0; place <= sizes.links; ++place) {
      for (double& value : places[place].sample) value = place == kZeroPlace ? 0.0 : -infinity();
    }
  }

  ATLAS_INLINE void run(Worst* worst, const bool* stop) {
    int passes = 0;
    do {
      run_pass(worst);
    } while (feed_back(worst) && ++passes < sizes_.most_passes && !__atomic_load_n(stop, __ATOMIC_RELAXED));
  }

 private:
  // A tie goes to the earlier check. Endpoints ride in the vectors as doubles, which hold them exactly.
  ATLAS_INLINE void run_pass(Worst* worst) {
    Value least[2][Count], endpoint[2][Count];
    for (int side = 0; side < 2; ++side) {
      ATLAS_EACH_PACK(k) least[side][k] = batch_.all(infinity()), endpoint[side][k] = batch_.all(kNone);
    }
    int done = 0;
    for (int index = 0; index <= sizes_.checks; ++index) {
      const int after = index < sizes_.checks ? batch_.program.checks[index].after : sizes_.steps;
      if (done < after) batch_.run_steps(done, after);
      done = after;
      if (index == sizes_.checks) break;
      const Check& check = batch_.program.checks[index];
      ATLAS_EACH_PACK(k) {
        const Value slack = batch_.slack(check, k);
        const auto worse = slack < least[check.is_hold][k];
        least[check.is_hold][k] = worse ? slack : least[check.is_hold][k];
        endpoint[check.is_hold][k] = worse ? batch_.all(check.endpoint) : endpoint[check.is_hold][k];
      }
    }
    double slacks[2][kBatch], endpoints[2][kBatch];
    __builtin_memcpy(slacks, least, sizeof slacks);
    __builtin_memcpy(endpoints, endpoint, sizeof endpoints);
    for (int at = 0; at < 2 * kBatch; ++at) {
      worst[at] = {slacks[at % 2][at / 2], static_cast<int>(endpoints[at % 2][at / 2]), 0};
    }
  }

  ATLAS_INLINE bool feed_back(Worst* worst) {
    bool changed = false;
    for (int link = 0; link < sizes_.links; ++link) {
      const Place& source = places_[batch_.program.link_source[link]];
      for (int lane = 0; lane < kBatch; ++lane) {
        if (places_[1 + link].sample[lane] == source.sample[lane]) continue;
        worst[2 * lane].unsettled = worst[2 * lane + 1].unsettled = changed = true;
      }
      places_[1 + link] = source;
    }
    return changed;
  }

  const Sizes& sizes_;
  Place* const places_;
  Batch<Pack, Count> batch_;
};

template <class Pack>
void sample_batch(const Program& program, const Sizes& sizes, const Variation& variation, Place* places,
                  Worst* worst, const bool* stop) {
  CpuBatch<Pack>(program, sizes, variation, places).run(worst, stop);
}

}  // namespace atlas::sampling
