#include "wires/worker.hpp"

#include <utility>

namespace atlas::wires {
namespace {

// Min keeps the least and max the most.
bool keep_worse(double& kept, double candidate, int lane) {
  const bool wins = lane % 2 == kMax ? candidate > kept : candidate < kept;
  if (wins) kept = candidate;
  return wins;
}

// Modelled slews keep 16 bits, far more than the model is good for. The effect of an edit then dies out
// within a few gates, where it would else change last bits all the way to the registers.
double rounded(double slew) {
  constexpr uint64_t kUnit = uint64_t(1) << 36;
  return std::bit_cast<double>((std::bit_cast<uint64_t>(slew) + kUnit / 2) & ~(kUnit - 1));
}

}  // namespace

void DelayCalculator::Worker::evaluate(int32_t node) {
  const int8_t role = notes_.node_role[node];
  sinks_.clear();
  if (is_driver(role) || role == kRelay) find_sinks(node);
  if (!is_driver(role) || !drive_net(node, true)) merge_slews(node);
  if (role == kRelay) relay(node, node);
  store_wires(node);
}

void DelayCalculator::Worker::find_sinks(int32_t node) {
  owner_.for_each_fanout(node, [&](int32_t arc, int32_t target) {
    if (notes_.node_role[target] == kSink && model_.is_wire(arc)) {
      sinks_.push_back({arc, owner_.network_.pin(notes_.node_pin[target])});
    }
  });
}

// What a propagation does for a node's slew.
void DelayCalculator::Worker::merge_slews(int32_t node) {
  Lanes slew = owner_.given_slew(node);
  for (int32_t arc = model_.arc_start[node]; arc < model_.arc_start[node + 1]; ++arc) {
    for (int lane = 0; lane < 4; ++lane) {
      if (!model_.gives_slew(model_.arc_class[arc], lane)) continue;
      model_.for_each_input(arc, lane, notes_.slew, [&](int, double input_slew) {
        const double load = model_.is_wire(arc) ? 0 : notes_.load[lane_index(node, lane)];
        keep_worse(slew[lane], model_.slew(arc, lane, input_slew, load), lane);
      });
    }
  }
  store(notes_.slew, node, slew);
}

// The wires out of `relay` start at the drivers before it. After a port, it also bears the port's load.
void DelayCalculator::Worker::relay(int32_t relay_node, int32_t node) {
  for (int32_t arc = model_.arc_start[node], last = kNone; arc < model_.arc_start[node + 1]; ++arc) {
    const int32_t source = model_.arc_source[arc];
    if (source == std::exchange(last, source)) continue;
    const int8_t role = notes_.node_role[source];
    if (role == kRelay) relay(relay_node, source);
    if (role == kDrivenPort && node == relay_node) store(notes_.load, node, lanes_at(notes_.load, source));
    if (is_driver(role) && !sinks_.empty()) drive_net(source, false);
  }
}

// Times the wires from this driver to `sinks_`, and with `is_stored` keeps its own load and slew too.
// Returns false if its wire is ideal.
bool DelayCalculator::Worker::drive_net(int32_t node, bool is_stored) {
  const Pin driver = owner_.network_.pin(notes_.node_pin[node]);
  if (driver.point == kNone) return false;
  // Each sink of a driven clock port has a relay of its own, and they all ask for the same net.
  const bool is_new = std::exchange(solved_node_, node) != node;
  if (is_new && !solver_.solve(owner_.network_, driver, work_left_)) throw TooDense{driver.net};
  if (is_new && notes_.node_role[node] == kDrivenPort) port_delay_arc_ = arc_after(node);
  Lanes slews = owner_.given_slew(node), loads;
  for (int lane = 0; lane < 4; ++lane) {
    const RampFitter& fitter = owner_.fitters_[2 * notes_.node_thresholds[node] + lane / 2];
    Pi pi = solver_.pi(lane);
    // As in OpenSTA, a wire that has lost so many pins that it would lighten the load is not used.
    const bool is_used = solver_.reaches_all_pins() || pi.total() >= solver_.pin_capacitance(lane);
    if (!is_used) pi = {solver_.pin_capacitance(lane), 0, 0};
    if (lane % 2 == kMin) fits_.clear(), worst_fit_ = kNone;
    const auto time_wires = [&](double by_table) {
      const int32_t fit_before = worst_fit_;
      const Drive found = worst_drive(node, lane, pi, fitter, by_table, slews[lane]);
      const bool is_as_before = worst_fit_ != kNone && worst_fit_ == fit_before;
      loads[lane] = found.load;
      for (Sink& sink : sinks_) {
        const bool is_reached = sink.pin.net == driver.net && sink.pin.point != kNone && is_used &&
                                solver_.reaches(sink.pin.point);
        const double elmore = is_reached ? solver_.elmore(sink.pin.point, lane) : 0;
        if (notes_.node_role[node] == kIdealPort || candidates_.empty()) {
          sink.timing = from_ideal_port(elmore, found.slew, fitter.at);
        } else if (!is_as_before || elmore != sink.elmore) {
          sink.timing = found.at_sink(elmore, fitter.at);
        }
        sink.elmore = elmore;
        keep_worse(sink.delay[lane], sink.timing.delay, lane);
        keep_worse(sink.slew[lane], rounded(sink.timing.slew), lane);
      }
      return found.ignores_load;
    };
    // An arc that ignores its load, as one that turns a tristate off does, cannot stand for those that feel
    // it.
    if (time_wires(find_candidates(node, lane, pi.total())) && notes_.node_role[node] == kDriver) {
      const double by_table = keep_load_bearers(lane, pi.total());
      if (!candidates_.empty()) time_wires(by_table);
    }
  }
  if (is_stored) store(notes_.slew, node, slews), store(notes_.load, node, loads);
  return true;
}

// The problem has one load for a node, so the arc with the worst slew stands for all. `slew` takes its
// slew.
Drive DelayCalculator::Worker::worst_drive(int32_t node, int lane, const Pi& pi, const RampFitter& fitter,
                                           double by_table, double& slew) {
  constexpr double kNear = 0.04;   // an arc further than this from the worst by table is not modelled
  constexpr size_t kMostFits = 8;  // that are searched, since a macro's pin may have thousands of arcs
  worst_fit_ = kNone;
  if (candidates_.empty()) return {pi.total(), std::isfinite(slew) ? slew : 0};
  Drive worst{pi.total(), kAbsent[lane]};
  for (const Candidate& each : candidates_) {
    if (std::abs(each.slew - by_table) > kNear * by_table) continue;
    const int32_t delay_arc = notes_.node_role[node] == kDrivenPort ? port_delay_arc_ : each.arc;
    // A derate scales delays, but not the gate's resistance.
    const auto delay = [&](double load) {
      return model_.delay(delay_arc, lane, each.input_slew, load) / derate(delay_arc, lane);
    };
    const auto slew_at = [&](double load) { return model_.slew(each.arc, lane, each.input_slew, load); };
    const Fit fit{pi, model_.class_delay[lane_index(model_.arc_class[delay_arc], lane)],
                  model_.class_slew[lane_index(model_.arc_class[each.arc], lane)], each.input_slew,
                  derate(delay_arc, lane)};
    const size_t known = std::min(fits_.size(), kMostFits);
    size_t row = std::ranges::find(fits_.begin(), fits_.begin() + known, fit, &Fitted::first) - fits_.begin();
    if (row == known)
      row = fits_.size(), fits_.emplace_back(fit, drive(pi, delay, slew_at, each.slew, fitter));
    if (keep_worse(worst.slew, fits_[row].second.slew, lane)) worst = fits_[row].second, worst_fit_ = row;
  }
  keep_worse(slew, rounded(worst.slew), lane);
  return worst;
}

// Returns the worst of their slews.
double DelayCalculator::Worker::find_candidates(int32_t node, int lane, double load) {
  double worst = kAbsent[lane];
  candidates_.clear();
  for (int32_t arc = model_.arc_start[node]; arc < model_.arc_start[node + 1]; ++arc) {
    const int32_t arc_class = model_.arc_class[arc];
    if (model_.is_wire(arc) || !model_.gives_slew(arc_class, lane)) continue;
    model_.for_each_input(arc, lane, notes_.slew, [&](int, double input_slew) {
      candidates_.push_back({arc, input_slew, model_.cell_slew(arc_class, lane, input_slew, load)});
      keep_worse(worst, candidates_.back().slew, lane);
    });
  }
  return worst;
}

// Drops the candidates whose delay is the same at any load. Returns the worst slew of the others.
double DelayCalculator::Worker::keep_load_bearers(int lane, double load) {
  std::erase_if(candidates_, [&](const Candidate& each) {
    return model_.delay(each.arc, lane, each.input_slew, load) ==
           model_.delay(each.arc, lane, each.input_slew, 0);
  });
  double worst = kAbsent[lane];
  for (const Candidate& each : candidates_) keep_worse(worst, each.slew, lane);
  return worst;
}

// A port shows its driving cell's slew, and that cell's delay is on the arc to the relay after it.
int32_t DelayCalculator::Worker::arc_after(int32_t port) const {
  int32_t found = model_.arc_start[port];
  owner_.for_each_fanout(port, [&](int32_t arc, int32_t target) {
    if (notes_.node_role[target] == kRelay) found = arc;
  });
  return found;
}

double DelayCalculator::Worker::derate(int32_t arc, int lane) const {
  return notes_.derate_factors[lane_index(notes_.arc_derate[arc], lane)];
}

void DelayCalculator::Worker::store_wires(int32_t node) {
  for (const Sink& sink : sinks_) {
    Lanes delay{}, degradation{};
    for (int lane = 0; lane < 4; ++lane) {
      if (std::isinf(sink.delay[lane])) continue;
      delay[lane] = sink.delay[lane] * derate(sink.arc, lane);
      const double from = notes_.slew[lane_index(node, lane)], to = sink.slew[lane];
      if (std::isfinite(from) && to > rounded(from)) degradation[lane] = std::sqrt(to * to - from * from);
    }
    if (changed_wires && (delay != lanes_at(notes_.wire_delay, sink.arc) ||
                          degradation != lanes_at(notes_.wire_slew, sink.arc))) {
      changed_wires->push_back(
          {sink.arc, lanes_at(notes_.wire_delay, sink.arc), lanes_at(notes_.wire_slew, sink.arc)});
    }
    store(notes_.wire_delay, sink.arc, delay), store(notes_.wire_slew, sink.arc, degradation);
  }
}

}  // namespace atlas::wires
