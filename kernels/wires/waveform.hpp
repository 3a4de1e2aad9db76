// The voltage that a ramp makes at the end of a few RC poles. Voltages are fractions of the swing, and a
// falling edge is taken as its mirror image.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>

namespace atlas::wires {

// 1 - exp(-x) for x >= 0, to nine digits. It is several times faster than the C library's, and has the same
// bits on every processor.
inline double settling(double x) {
  if (!(x < 25)) return 1;
  const int halvings = static_cast<int>(x * 1.4426950408889634 + 0.5);
  const double r = halvings * 0.6931471805599453 - x, r2 = r * r;
  const double low = (1 + r * (1.0 / 2)) + r2 * (1.0 / 6 + r * (1.0 / 24));
  const double high = (1.0 / 120 + r * (1.0 / 720)) + r2 * (1.0 / 5040 + r * (1.0 / 40320));
  const double scale = std::bit_cast<double>(uint64_t(1023 - halvings) << 52);
  return (1 - scale) - scale * r * (low + r2 * r2 * high);
}

// A function and its first two derivatives at one place.
struct Sample {
  double at, value, slope, bend;
};

// Where an increasing function has the value `level`, between two bounds. It takes Halley's steps, and halves
// the interval where they stray. The error is about the cube of `tolerance`, which bounds the last step.
template <class Function>
Sample find_level(Function function, double level, double low, double high, double guess, double tolerance) {
  Sample here{};
  for (int round = 0; round < 60; ++round) {
    here = function(guess);
    const double miss = level - here.value;
    (miss > 0 ? low : high) = guess;
    const double damped =
        std::max(here.slope * here.slope + miss * here.bend / 2, here.slope * here.slope / 2);
    const double step = miss * here.slope / damped;
    if (std::abs(step) <= tolerance * guess && std::abs(step * here.bend) <= 4 * tolerance * here.slope) {
      return {guess + step, level, here.slope + step * here.bend, here.bend};
    }
    guess = guess + step > low && guess + step < high ? guess + step : (low + high) / 2;
  }
  return here;
}

// A linear network whose response to a unit step is 1 - sum(weight * exp(-t / tau)). The weights add up to 1.
template <int Count>
struct Poles {
  double tau[Count], weight[Count];

  double elmore() const {
    double sum = 0;
    for (int pole = 0; pole < Count; ++pole) sum += weight[pole] * tau[pole];
    return sum;
  }

  // For an input that rises at unit slope: how far the output has lagged, integrated up to time t. Behind a
  // resistor, that is the charge drawn times the resistance.
  double lag(double t) const {
    double sum = 0;
    for (int pole = 0; pole < Count; ++pole) {
      sum += weight[pole] * tau[pole] * (t - tau[pole] * settling(t / tau[pole]));
    }
    return sum;
  }

  // This network followed by one more pole.
  Poles<Count + 1> followed_by(double added) const {
    for (int pole = 0; pole < Count; ++pole) {  // partial fractions need the poles to differ
      if (std::abs(tau[pole] - added) < 1e-4 * added) added = tau[pole] * (1 + 2e-4);
    }
    Poles<Count + 1> longer;
    longer.tau[Count] = added, longer.weight[Count] = 1;
    for (int pole = 0; pole < Count; ++pole) {
      longer.tau[pole] = tau[pole];
      longer.weight[pole] = weight[pole] * tau[pole] / (tau[pole] - added);
      longer.weight[Count] -= longer.weight[pole];
    }
    return longer;
  }
};

// The output of the poles for an input that rises from 0 to 1 over `duration`, and stays there.
template <int Count>
class Waveform {
 public:
  Waveform(const Poles<Count>& poles, double duration) : duration_(duration), steepness_(1 / duration) {
    for (int pole = 0; pole < Count; ++pole) {
      rate_[pole] = 1 / poles.tau[pole];
      lag_[pole] = poles.weight[pole] * poles.tau[pole] * steepness_;
      left_[pole] = lag_[pole] * settling(duration * rate_[pole]);
      longest_ += poles.tau[pole];
    }
  }

  Sample operator()(double t) const {
    const bool is_rising = t < duration_;
    Sample out{t, is_rising ? t * steepness_ : 1, 0, 0};
    for (int pole = 0; pole < Count; ++pole) {
      const double rate = rate_[pole], settled = settling((is_rising ? t : t - duration_) * rate);
      const double behind = is_rising ? lag_[pole] * settled : left_[pole] * (1 - settled);
      out.value -= behind;
      out.slope += behind * rate;
      out.bend += ((is_rising ? lag_[pole] : 0) - behind) * rate * rate;
    }
    return out;
  }

  Sample crossing(double level, double guess, double tolerance = 0.04) const {
    return find_level(*this, level, 0, duration_ + 20 * longest_, guess, tolerance);
  }

 private:
  double duration_, steepness_, longest_ = 0;
  // By pole: 1 / tau, its lag behind an endless ramp, and its lag when this ramp ends.
  double rate_[Count], lag_[Count], left_[Count];
};

}  // namespace atlas::wires
