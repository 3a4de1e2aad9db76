#include "wires/settle.hpp"

#include <limits>
#include <numeric>
#include <queue>
#include <utility>

#include "timing/cpu/pool.hpp"

namespace atlas::wires {
namespace {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Lanes kAbsent = {kInfinity, -kInfinity, kInfinity, -kInfinity};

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

Lanes lanes_at(std::span<const double> values, size_t row) {
  return {values[4 * row], values[4 * row + 1], values[4 * row + 2], values[4 * row + 3]};
}

void store(std::span<double> values, size_t row, const Lanes& lanes) {
  std::ranges::copy(lanes, &values[4 * row]);
}

bool is_driver(int8_t role) { return role == kDriver || role == kIdealPort || role == kDrivenPort; }

}  // namespace

template <class Visit>
void DelayCalculator::for_each_fanout(int32_t node, Visit visit) const {
  const auto visit_if_current = [&](int32_t arc) {
    if (model_.arc_source[arc] == node) visit(arc, arc_target_[arc]);
  };
  for (int32_t at = fanout_start_[node]; at < fanout_start_[node + 1]; ++at) visit_if_current(fanout_[at]);
  if (moved_fanout_.empty()) return;
  for (auto [at, end] = moved_fanout_.equal_range(node); at != end; ++at) visit_if_current(at->second);
}

// Evaluates one node at a time. It writes only to that node and to the wires out of it.
class DelayCalculator::Worker {
 public:
  std::vector<Replaced>* changed_wires = nullptr;  // is told of each, if it is set

  Worker(const DelayCalculator& owner, WorkLimit& work_left)
      : owner_(owner), model_(owner.model_), notes_(owner.notes_), work_left_(work_left) {}

  void evaluate(int32_t node) {
    const int8_t role = notes_.node_role[node];
    sinks_.clear();
    if (is_driver(role) || role == kRelay) find_sinks(node);
    if (!is_driver(role) || !drive_net(node, true)) merge_slews(node);
    if (role == kRelay) relay(node, node);
    store_wires(node);
  }

 private:
  struct Sink {
    int32_t arc;
    Pin pin;
    Lanes delay = kAbsent, slew = kAbsent;
    double elmore = 0;  // and its timing, in the last lane
    WireTiming timing{};
  };
  // All that a drive depends on, for one transition. Min and max often ask for the same one.
  struct Fit {
    Pi pi;
    int32_t delay_table, slew_table;
    double input_slew, derate;

    bool operator==(const Fit&) const = default;
  };
  // An arc into a driver with one of its input transitions, and its table's slew at the net's whole load.
  struct Candidate {
    int32_t arc;
    double input_slew, slew;
  };

  void find_sinks(int32_t node) {
    owner_.for_each_fanout(node, [&](int32_t arc, int32_t target) {
      if (notes_.node_role[target] == kSink && model_.is_wire(arc)) {
        sinks_.push_back({arc, owner_.network_.pin(notes_.node_pin[target])});
      }
    });
  }

  // What a propagation does for a node's slew.
  void merge_slews(int32_t node) {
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
  void relay(int32_t relay_node, int32_t node) {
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
  bool drive_net(int32_t node, bool is_stored) {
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
      const int32_t fit_before = worst_fit_;
      const Drive found = worst_drive(node, lane, pi, fitter, slews[lane]);
      const bool is_as_min = worst_fit_ != kNone && worst_fit_ == fit_before;
      loads[lane] = found.load;
      for (Sink& sink : sinks_) {
        const bool is_reached = sink.pin.net == driver.net && sink.pin.point != kNone && is_used &&
                                solver_.reaches(sink.pin.point);
        const double elmore = is_reached ? solver_.elmore(sink.pin.point, lane) : 0;
        if (notes_.node_role[node] == kIdealPort || candidates_.empty()) {
          sink.timing = from_ideal_port(elmore, found.slew, fitter.at);
        } else if (!is_as_min || elmore != sink.elmore) {
          sink.timing = found.at_sink(elmore, fitter.at);
        }
        sink.elmore = elmore;
        keep_worse(sink.delay[lane], sink.timing.delay, lane);
        keep_worse(sink.slew[lane], rounded(sink.timing.slew), lane);
      }
    }
    if (is_stored) store(notes_.slew, node, slews), store(notes_.load, node, loads);
    return true;
  }

  // The problem has one load for a node, so the arc with the worst slew stands for all. `slew` takes its
  // slew.
  Drive worst_drive(int32_t node, int lane, const Pi& pi, const RampFitter& fitter, double& slew) {
    constexpr double kNear = 0.04;   // an arc further than this from the worst by table is not modelled
    constexpr size_t kMostFits = 8;  // that are searched, since a macro's pin may have thousands of arcs
    const double by_table = find_candidates(node, lane, pi.total());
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
      size_t row =
          std::ranges::find(fits_.begin(), fits_.begin() + known, fit, &Fitted::first) - fits_.begin();
      if (row == known)
        row = fits_.size(), fits_.emplace_back(fit, drive(pi, delay, slew_at, each.slew, fitter));
      if (keep_worse(worst.slew, fits_[row].second.slew, lane)) worst = fits_[row].second, worst_fit_ = row;
    }
    keep_worse(slew, rounded(worst.slew), lane);
    return worst;
  }

  // Returns the worst of their slews.
  double find_candidates(int32_t node, int lane, double load) {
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

  // A port shows its driving cell's slew, and that cell's delay is on the arc to the relay after it.
  int32_t arc_after(int32_t port) const {
    int32_t found = model_.arc_start[port];
    owner_.for_each_fanout(port, [&](int32_t arc, int32_t target) {
      if (notes_.node_role[target] == kRelay) found = arc;
    });
    return found;
  }

  double derate(int32_t arc, int lane) const {
    return notes_.derate_factors[lane_index(notes_.arc_derate[arc], lane)];
  }

  void store_wires(int32_t node) {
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

  const DelayCalculator& owner_;
  const ArcModel& model_;
  const Annotation& notes_;
  WorkLimit& work_left_;
  NetSolver solver_;
  int32_t solved_node_ = kNone, port_delay_arc_ = kNone;  // the driver that `solver_` has taken up
  std::vector<Sink> sinks_;
  std::vector<Candidate> candidates_;
  using Fitted = std::pair<Fit, Drive>;
  std::vector<Fitted> fits_;   // of the transition in hand
  int32_t worst_fit_ = kNone;  // the row that `worst_drive` chose last
};

DelayCalculator::DelayCalculator(const ArcModel& model, const Annotation& annotation, const Network& network,
                                 int64_t work_limit)
    : model_(model),
      notes_(annotation),
      network_(network),
      work_limit_(work_limit),
      given_of_(model.node_count(), kNone),
      had_cell_slew_(model.node_count()),
      is_queued_(model.node_count()),
      fanout_start_(model.node_count() + 1),
      fanout_(model.arc_source.size()),
      arc_target_(model.arc_source.size()) {
  for (const int32_t source : model.arc_source) ++fanout_start_[source];
  std::partial_sum(fanout_start_.begin(), fanout_start_.end(), fanout_start_.begin());
  for (int32_t node = model.node_count(); node-- > 0;) {
    had_cell_slew_[node] = has_cell_slew(node);
    for (int32_t arc = model.arc_start[node + 1]; arc-- > model.arc_start[node];) {
      fanout_[--fanout_start_[model.arc_source[arc]]] = arc;
      arc_target_[arc] = node;
    }
  }
}

void DelayCalculator::add_thresholds(const Thresholds& rise, const Thresholds& fall) {
  fitters_.emplace_back(rise), fitters_.emplace_back(fall);
}

void DelayCalculator::set_given_slew(int32_t node, const Lanes& slew) {
  if (given_of_.at(node) == kNone) given_of_[node] = given_.size(), given_.emplace_back();
  given_[given_of_[node]] = slew;
}

void DelayCalculator::reconnect(int32_t arc) {
  arc_target_.at(arc) = std::ranges::upper_bound(model_.arc_start, arc) - model_.arc_start.begin() - 1;
  bool is_listed = false;
  for_each_fanout(model_.arc_source[arc], [&](int32_t listed, int32_t) { is_listed |= listed == arc; });
  if (!is_listed) moved_fanout_.emplace(model_.arc_source[arc], arc);
}

Lanes DelayCalculator::given_slew(int32_t node) const {
  return given_of_[node] == kNone ? kAbsent : given_[given_of_[node]];
}

bool DelayCalculator::has_cell_slew(int32_t node) const {
  for (int32_t arc = model_.arc_start[node]; arc < model_.arc_start[node + 1]; ++arc) {
    for (int lane = 0; lane < 4 && !model_.is_wire(arc); ++lane) {
      if (model_.gives_slew(model_.arc_class[arc], lane)) return true;
    }
  }
  return false;
}

void DelayCalculator::add_start_row(Changes& changes, int32_t node) const {
  const Lanes slew = had_cell_slew_[node] ? lanes_at(notes_.slew, node) : given_slew(node);
  changes.nodes.push_back(node);
  changes.start_slew.insert(changes.start_slew.end(), slew.begin(), slew.end());
}

Changes DelayCalculator::start_rows() const {
  Changes rows;
  for (size_t node = 0; node < model_.node_count(); ++node) {
    if (had_cell_slew_[node] || given_of_[node] != kNone) add_start_row(rows, node);
  }
  return rows;
}

void DelayCalculator::run(std::span<const int32_t> level_start, int threads, void (*poll)()) {
  constexpr int32_t kPiece = 256, kBetweenPolls = 1 << 16, kAhead = 8;
  WorkLimit work_left = work_limit_;
  std::atomic<int32_t> too_dense = kNone;
  std::vector<Worker> workers(std::max(threads, 1), Worker(*this, work_left));
  Pool pool(workers.size());
  const auto run_nodes = [&](int32_t begin, int32_t end) {
    std::atomic<int64_t> next = begin;
    const auto job = [&](int thread) {
      try {
        for (int64_t first; (first = next.fetch_add(kPiece)) < end;) {
          for (int32_t node = first; node < std::min<int64_t>(first + kPiece, end); ++node) {
            if (end - node > kAhead && notes_.node_role[node + kAhead] == kDriver) {
              network_.prefetch(network_.pin(notes_.node_pin[node + kAhead]).net);
            }
            workers[thread].evaluate(node);
          }
        }
      } catch (const TooDense& refused) {
        too_dense = refused.net;
      }
    };
    end - begin > 2 * kPiece ? pool.run(job) : job(0);
    if (too_dense != kNone) throw TooDense{too_dense};
  };
  for (size_t level = 0, polled = 0; level + 1 < level_start.size(); ++level) {
    for (int64_t begin = level_start[level]; begin < level_start[level + 1]; begin += kBetweenPolls) {
      if (begin - polled >= kBetweenPolls) poll(), polled = begin;
      run_nodes(begin, std::min<int64_t>(begin + kBetweenPolls, level_start[level + 1]));
    }
  }
}

Changes DelayCalculator::update(std::span<const int32_t> nodes) {
  Changes changes;
  WorkLimit work_left = work_limit_;
  Worker worker(*this, work_left);
  replaced_nodes_.clear(), replaced_wires_.clear();
  worker.changed_wires = &replaced_wires_;
  std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> queue;
  const auto enqueue = [&](int32_t node) {
    if (!is_queued_.at(node)) is_queued_[node] = true, queue.push(node);
  };
  for (const int32_t node : nodes) enqueue(node);
  while (!queue.empty()) {
    const int32_t node = queue.top();
    queue.pop(), is_queued_[node] = false;
    const Lanes slew = lanes_at(notes_.slew, node), load = lanes_at(notes_.load, node);
    const size_t wires_before = replaced_wires_.size();
    try {
      worker.evaluate(node);
    } catch (const TooDense&) {
      is_queued_.assign(is_queued_.size(), false);
      throw;
    }
    const bool is_new_slew = slew != lanes_at(notes_.slew, node);
    const bool had_cell_slew = had_cell_slew_[node];
    had_cell_slew_[node] = has_cell_slew(node);
    if (had_cell_slew != had_cell_slew_[node] || (is_new_slew && had_cell_slew) ||
        load != lanes_at(notes_.load, node)) {
      add_start_row(changes, node);
    }
    if (is_new_slew || load != lanes_at(notes_.load, node)) replaced_nodes_.push_back({node, slew, load});
    for (const Replaced& wire : std::span(replaced_wires_).subspan(wires_before))
      changes.arcs.push_back(wire.row), enqueue(arc_target_[wire.row]);
    // A relay times the wires of the drivers before it, so it follows them even if their slews stay.
    const bool is_before_relay = is_driver(notes_.node_role[node]) || notes_.node_role[node] == kRelay;
    if (!is_new_slew && !is_before_relay) continue;
    for_each_fanout(node, [&](int32_t, int32_t target) {
      if (is_new_slew || notes_.node_role[target] == kRelay) enqueue(target);
    });
  }
  return changes;
}

Changes DelayCalculator::revert() {
  Changes changes;
  for (const auto& [node, slew, load] : replaced_nodes_) {
    const bool has_row = had_cell_slew_[node] || load != lanes_at(notes_.load, node);
    store(notes_.slew, node, slew), store(notes_.load, node, load);
    if (has_row) add_start_row(changes, node);
  }
  for (const auto& [arc, delay, slew] : replaced_wires_) {
    store(notes_.wire_delay, arc, delay), store(notes_.wire_slew, arc, slew);
    changes.arcs.push_back(arc);
  }
  replaced_nodes_.clear(), replaced_wires_.clear();
  return changes;
}

}  // namespace atlas::wires
