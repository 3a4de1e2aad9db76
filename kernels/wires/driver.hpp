// A gate that drives a resistive wire, after Dartu, Menezes and Pileggi, "Performance computation for
// precharacterized CMOS gates with RC loads" (1996). The gate is modelled as a ramp behind a resistor.
#pragma once

#include <array>
#include <optional>

#include "wires/waveform.hpp"

namespace atlas::wires {

// A net as its driver sees it: a near capacitor, a resistor, and a far capacitor.
struct Pi {
  double near, resistance, far;

  bool operator==(const Pi&) const = default;
  double total() const { return near + far; }
  // The voltage at the near end, behind a source resistance.
  Poles<2> behind(double source) const;
};

// Where a library measures one transition; see Thresholds in core/timing/design/liberty/cell.py.
struct Thresholds {
  double input, output, lower, upper, derate;

  // The time from rail to rail of a straight ramp with this slew.
  double duration(double slew) const { return slew * derate / (upper - lower); }
};

// Finds the ramp whose output, through one pole, is as steep as a table says from the lower slew threshold
// to the delay threshold. The answer depends on one ratio, so it is tabulated once for a set of thresholds.
class RampFitter {
 public:
  explicit RampFitter(const Thresholds& at);

  const Thresholds at;
  const double time_constants;  // that a falling step response takes to reach the delay threshold

  // `straight` is the duration of the table's slew. There is no answer if even a step is slower than that.
  std::optional<double> duration(double tau, double straight) const;

 private:
  static constexpr int kIntervals = 128;
  double slowest_;                                 // the largest tau / straight that has an answer
  std::array<double, kIntervals + 1> shortening_;  // duration / straight, by sqrt(1 - ratio / slowest_)
};

// The delay and slew at a sink, counted from its driver's pin.
struct WireTiming {
  double delay, slew;
};

// One transition at a driver's pin.
class Drive {
 public:
  double load;  // the effective capacitance, at which the gate's delay is looked up
  double slew;
  bool ignores_load = false;  // the wire would shield the gate, but its delay is the same at any load

  // A gate whose wire hides nothing from it, or that does not fit the model.
  Drive(double load, double slew) : load(load), slew(slew) {}
  Drive(double load, const Poles<2>& poles, double duration, const Thresholds& at);

  // The wire to a sink is one more pole, whose time constant is the sink's Elmore delay.
  WireTiming at_sink(double elmore, const Thresholds& at) const;
  // How much earlier it crosses the delay threshold than the same ramp would through the one pole `tau`.
  double lead_over(double tau, const Thresholds& at) const;

 private:
  Poles<2> poles_{};
  double duration_ = 0;       // of the ramp; 0 if there is no waveform
  Sample crossings_[3] = {};  // of the lower, the delay and the upper threshold
};

// A port with no driving cell has no waveform, nor has a tie cell. As in OpenSTA, its wire adds the step
// response of one pole.
WireTiming from_ideal_port(double elmore, double slew, const Thresholds& at);

// The capacitor that draws the same charge as the pi from a ramp behind `source`, in the ramp's first
// `window`.
double equal_charge_load(const Poles<2>& loaded, double source, double window, double total, double guess);

// `delay(load)` and `slew(load)` are the tables of one arc at its input slew.
template <class Delay, class Slew>
Drive drive(const Pi& pi, Delay delay, Slew slew, double slew_at_total, const RampFitter& fitter) {
  // The paper leaves these open. They are set so that the results compare with OpenSTA's.
  constexpr double kProbe = 1e-3;         // pF, over which the gate's resistance is measured
  constexpr double kNegligible = 1e-3;    // a ratio of resistances, or of capacitances
  constexpr double kLongestWindow = 1.4;  // ramps, over which charge is compared

  const Thresholds& at = fitter.at;
  const double total = pi.total();
  Drive lumped{total, slew_at_total};
  if (!(pi.far > kNegligible * pi.near)) return lumped;
  const double source = fitter.time_constants * std::abs(delay(total + kProbe) - delay(total)) / kProbe;
  lumped.ignores_load = !(source > 1e-5);
  if (lumped.ignores_load || !(pi.resistance >= kNegligible * source)) return lumped;

  const Poles<2> loaded = pi.behind(source);
  const bool has_no_near = pi.near < kNegligible * pi.far;
  double load = total, table_slew = slew_at_total, duration = 0;
  for (int round = 0, settled = false; round < 20; ++round, table_slew = slew(load)) {
    const double straight = at.duration(table_slew), before = load;
    const std::optional<double> fitted = fitter.duration(source * load, straight);
    if (!fitted && (round > 0 || has_no_near)) return lumped;
    if (!fitted) {  // the gate may yet fit the model at the least load that it could feel
      load = pi.near;
      continue;
    }
    duration = *fitted;
    if (settled || has_no_near) break;
    load = equal_charge_load(loaded, source, std::min(straight, kLongestWindow * duration), total, load);
    settled = std::abs(load - before) <= 1e-2 * before;
  }
  Drive found(load, loaded, duration, at);
  if (has_no_near) {
    // As in OpenSTA, the waveform then gives the gate's delay too. The load is the one with that delay.
    const double wanted = delay(total) - found.lead_over(source * total, at);
    const double slope = source / fitter.time_constants;
    for (int round = 0; round < 6; ++round) found.load -= (delay(found.load) - wanted) / slope;
    found.load = std::clamp(found.load, 0.0, total);
  }
  return found.load >= 0 && found.slew >= 0 && std::isfinite(found.slew) ? found : lumped;
}

}  // namespace atlas::wires
