#include "wires/driver.hpp"

namespace atlas::wires {

Poles<2> Pi::behind(double source) const {
  const double zero = resistance * far;
  const double sum = source * total() + zero, product = source * near * zero;
  const double slow = (sum + std::sqrt(std::max(sum * sum - 4 * product, 0.0))) / 2;
  const double fast = std::max(product / slow, 1e-9 * slow), weight = (slow - zero) / (slow - fast);
  return {{slow, fast}, {weight, 1 - weight}};
}

RampFitter::RampFitter(const Thresholds& at)
    : at(at),
      time_constants(-std::log(at.output)),
      slowest_((at.output - at.lower) / std::log((1 - at.lower) / (1 - at.output))) {
  shortening_.fill(1);
  if (!(at.lower < at.output && slowest_ > 0)) return;
  for (int row = kIntervals - 1; row > 0; --row) {
    const double root = double(row) / kIntervals, tau = slowest_ * (1 - root * root);
    // The time between the two thresholds, by the ramp's duration.
    const auto interval = [&](double duration) {
      const Waveform<1> wave({{tau}, {1}}, duration);
      Sample out{duration, 0, 0, 0};
      for (const auto& [level, sign] : {std::pair{at.lower, -1}, {at.output, 1}}) {
        const Sample crossed = wave.crossing(level, level * duration + tau, 1e-3);
        const double stopped = settling(std::max(crossed.at - duration, 0.0) / tau);
        out.value += sign * crossed.at;
        out.slope += sign * (level - stopped) / (duration * crossed.slope);
      }
      return out;
    };
    shortening_[row] = find_level(interval, at.output - at.lower, 0, 1, shortening_[row + 1], 1e-4).at;
  }
  shortening_[0] = 2 * shortening_[1] - shortening_[2];
}

std::optional<double> RampFitter::duration(double tau, double straight) const {
  const double room = 1 - tau / (straight * slowest_);
  if (!(room > 0 && room <= 1 && at.lower < at.output)) return std::nullopt;
  const double place = std::sqrt(room) * kIntervals;
  const int row = std::min(static_cast<int>(place), kIntervals - 1);
  return straight * (shortening_[row] + (shortening_[row + 1] - shortening_[row]) * (place - row));
}

double equal_charge_load(const Poles<2>& loaded, double source, double window, double total, double guess) {
  // Times are in windows here, and so is the lag, squared.
  const auto lag = [](double tau) {
    const double rate = 1 / tau, settled = settling(rate);
    const double bend = (1 - settled) * (2 + rate) * rate - 2 * settled;
    return Sample{tau, tau * (1 - tau * settled), 2 - settled - 2 * tau * settled, bend};
  };
  const double scale = source / window, wanted = loaded.lag(window) / (window * window);
  return std::min(find_level(lag, wanted, 0, scale * total, scale * guess, 0.04).at / scale, total);
}

Drive::Drive(double load, const Poles<2>& poles, double duration, const Thresholds& at)
    : load(load), poles_(poles), duration_(duration) {
  const Waveform<2> wave(poles, duration);
  const auto onward = [&](const Sample& from, double level) {
    return wave.crossing(level, std::max(from.at + (level - from.value) / from.slope, from.at / 2));
  };
  crossings_[1] = wave.crossing(at.output, at.output * duration + 0.8 * poles.elmore());
  crossings_[0] = onward(crossings_[1], at.lower);
  crossings_[2] = onward(crossings_[1], at.upper);
  slew = (crossings_[2].at - crossings_[0].at) / at.derate;
}

WireTiming Drive::at_sink(double elmore, const Thresholds& at) const {
  if (duration_ == 0 || elmore <= 1e-3 * slew) return {elmore, slew};
  std::optional<Waveform<3>> wave;
  double times[3];
  for (int which = 0; which < 3; ++which) {
    // A small pole shifts a smooth curve by a series in its time constant. The ramp's corners are not smooth.
    const Sample& driven = crossings_[which];
    const double curving = -elmore * driven.bend / driven.slope, since_end = driven.at - duration_;
    const bool is_smooth = std::abs(curving) < 0.15 && driven.at > 4 * elmore &&
                           (since_end > 4 * elmore || since_end < -1.5 * elmore);
    const double series = std::clamp(curving, -0.5, 0.5) * (0.5 + std::min(elmore / poles_.tau[0], 1.0) / 3);
    times[which] = driven.at + elmore * (1 + series);
    if (is_smooth) continue;
    if (!wave) wave.emplace(poles_.followed_by(elmore), duration_);
    times[which] = wave->crossing(driven.value, times[which]).at;
  }
  const WireTiming found{times[1] - crossings_[1].at, std::max((times[2] - times[0]) / at.derate, slew)};
  return found.delay >= 0 && std::isfinite(found.delay + found.slew) ? found : WireTiming{elmore, slew};
}

double Drive::lead_over(double tau, const Thresholds& at) const {
  const Waveform<1> wave({{tau}, {1}}, duration_);
  return wave.crossing(at.output, at.output * duration_ + 0.8 * tau, 1e-3).at - crossings_[1].at;
}

WireTiming from_ideal_port(double elmore, double slew, const Thresholds& at) {
  const double spread = std::log((1 - at.lower) / (1 - at.upper)) / at.derate;
  return {-elmore * std::log(1 - at.input), slew + elmore * spread};
}

}  // namespace atlas::wires
