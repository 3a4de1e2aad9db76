// A gate that drives a resistive wire, after Dartu, Menezes and Pileggi, "Performance computation for
// precharacterized CMOS gates with RC loads" (1996). The gate is a ramp behind a resistor.
#pragma once

#include <optional>

#include "wires/waveform.hpp"

namespace atlas::wires {

// A net as its driver sees it: a near capacitor, a resistor, and a far capacitor.
struct Pi {
  double near, resistance, far;

  double total() const { return near + far; }

  // The voltage at the near end, behind a source resistance.
  Response behind(double source) const {
    const double zero = resistance * far;
    const double sum = source * total() + zero, product = source * near * zero;
    const double slow = (sum + std::sqrt(std::max(sum * sum - 4 * product, 0.0))) / 2, fast = product / slow;
    const double weight = (slow - zero) / (slow - fast);
    return {{slow, fast}, {weight, 1 - weight}};
  }
};

struct Drive {
  double load;  // the one capacitor that would draw the same charge
  double slew;
};

// The ramp whose output, through one pole, takes `time` from the lower threshold to the output
// threshold. There is none if even a step takes longer.
inline std::optional<double> fit_ramp(double tau, double time, const Thresholds& at, double guess) {
  if (!(time > 1.001 * tau * std::log((1 - at.lower) / (1 - at.output)))) return std::nullopt;
  const Response response = Response::one_pole(tau);
  const auto crossing = [&](double level, double duration) {
    const double t = response.crossing(level, duration);
    const double stopped = response.endless(t - duration).slope;
    return Sample{t, (level - stopped) / (response.endless(t).slope - stopped)};
  };
  const auto error = [&](double duration) {
    const Sample first = crossing(at.lower, duration), second = crossing(at.output, duration);
    return Sample{second.value - first.value - time, second.slope - first.slope};
  };
  const double straight = time / (at.output - at.lower);
  return find_root(error, 0, straight, std::min(guess, straight));
}

// `delay(load)` and `slew(load)` are the tables of one arc at its input slew.
template <class Delay, class Slew>
Drive drive(const Pi& pi, Delay delay, Slew slew, const Thresholds& at) {
  // These three are OpenSTA's choices, kept so that the results compare.
  constexpr double kProbe = 1e-3;         // pF, over which the gate's resistance is measured
  constexpr double kNegligible = 1e-3;    // a ratio of resistances, or of capacitances
  constexpr double kLongestWindow = 1.4;  // ramps, over which charge is compared

  const Drive lumped{pi.total(), slew(pi.total())};
  const double source =
      -std::log(at.output) * std::abs(delay(pi.total() + kProbe) - delay(pi.total())) / kProbe;
  if (!(source > 1e-5 && pi.resistance >= kNegligible * source && pi.far > kNegligible * pi.near))
    return lumped;

  const Response loaded = pi.behind(source);
  double load = pi.total(), duration = at.duration(lumped.slew);
  for (int round = 0; round < 20; ++round) {
    const double straight = at.duration(slew(load));
    const std::optional<double> fitted =
        fit_ramp(source * load, straight * (at.output - at.lower), at, duration);
    if (!fitted && round > 0) return lumped;
    if (!fitted) {  // the gate may yet fit the model at the least load that it could feel
      load = pi.near;
      continue;
    }
    duration = *fitted;
    const double window = std::min(straight, kLongestWindow * duration), charge = loaded.lag(window);
    const auto error = [&](double tau) {
      const double settled = Response::settling(window, tau);
      return Sample{tau * (window - tau * settled) - charge, window * (2 - settled) - 2 * tau * settled};
    };
    const double before = load;
    load = find_root(error, 0, source * pi.total(), source * load) / source;
    if (std::abs(load - before) <= 2e-3 * before) break;
  }
  const Drive found{std::min(load, pi.total()), at.slew_of(loaded, duration)};
  return found.load >= 0 && std::isfinite(found.slew) ? found : lumped;
}

}  // namespace atlas::wires
