// What a linear network of at most two poles makes of a ramp.
#pragma once

#include <algorithm>
#include <cmath>

namespace atlas::wires {

struct Sample {
  double value, slope;
};

// The root of an increasing function between two bounds: Newton's steps, or halving where they stray.
template <class Function>
double find_root(Function function, double low, double high, double guess) {
  constexpr double kTolerance = 1e-3;  // of the last step; Newton's error is about its square
  for (int round = 0; round < 60; ++round) {
    const Sample at = function(guess);
    (at.value < 0 ? low : high) = guess;
    const double next = guess - at.value / at.slope;
    if (std::abs(next - guess) <= kTolerance * guess) return next;
    guess = next > low && next < high ? next : (low + high) / 2;
  }
  return guess;
}

// Its response to a unit step is 1 - sum(weight * exp(-t / tau)). The weights add up to 1.
struct Response {
  double tau[2];
  double weight[2];

  static Response one_pole(double tau) { return {{tau, 0}, {1, 0}}; }

  double elmore() const { return weight[0] * tau[0] + weight[1] * tau[1]; }

  // The output at time t for an input that rises from time 0 at unit slope, without end.
  Sample endless(double t) const {
    if (t <= 0) return {0, 0};
    Sample out{t, 0};
    for (int pole = 0; pole < 2; ++pole) {
      const double settled = weight[pole] * settling(t, tau[pole]);
      out.value -= tau[pole] * settled;
      out.slope += settled;
    }
    return out;
  }

  // The same for an input that rises from 0 to 1 over `duration`, and stays there.
  Sample ramp(double t, double duration) const {
    const Sample started = endless(t), stopped = endless(t - duration);
    return {(started.value - stopped.value) / duration, (started.slope - stopped.slope) / duration};
  }

  double crossing(double level, double duration) const {
    const auto error = [&](double t) {
      const Sample at = ramp(t, duration);
      return Sample{at.value - level, at.slope};
    };
    const double guess = level * duration + elmore();
    return find_root(error, 0, duration + 50 * std::max(tau[0], tau[1]), guess);
  }

  // How far the output has lagged the endless input, summed up to time t. Behind a resistor,
  // that is the charge drawn, times the resistance.
  double lag(double t) const {
    double sum = 0;
    for (int pole = 0; pole < 2; ++pole) {
      sum += weight[pole] * tau[pole] * (t - tau[pole] * settling(t, tau[pole]));
    }
    return sum;
  }

  static double settling(double t, double tau) { return t >= 30 * tau ? 1 : 1 - std::exp(-t / tau); }
};

// Where a library measures one transition; see core/timing/design/liberty/cell.py.
struct Thresholds {
  double input, output, lower, upper, derate;

  // The time from rail to rail of a straight ramp with this slew.
  double duration(double slew) const { return slew * derate / (upper - lower); }
  double slew_of(const Response& response, double duration) const {
    return (response.crossing(upper, duration) - response.crossing(lower, duration)) / derate;
  }
};

}  // namespace atlas::wires
