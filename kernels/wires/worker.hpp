// The delay calculation at one node: its slew, its effective load, and the wires out of it. settle.cpp
// decides which nodes are evaluated, and in which order.
#pragma once

#include <limits>

#include "wires/settle.hpp"

namespace atlas::wires {

constexpr double kInfinity = std::numeric_limits<double>::infinity();
constexpr Lanes kAbsent = {kInfinity, -kInfinity, kInfinity, -kInfinity};

inline Lanes lanes_at(std::span<const double> values, size_t row) {
  return {values[4 * row], values[4 * row + 1], values[4 * row + 2], values[4 * row + 3]};
}

inline void store(std::span<double> values, size_t row, const Lanes& lanes) {
  std::ranges::copy(lanes, &values[4 * row]);
}

inline bool is_driver(int8_t role) { return role == kDriver || role == kIdealPort || role == kDrivenPort; }

template <class Visit>
void DelayCalculator::for_each_fanout(int32_t node, Visit visit) const {
  arcs_from_.for_each_target(node, [&](int32_t arc) {
    if (model_.arc_source[arc] == node) visit(arc, arc_target_[arc]);
  });
}

// Evaluates one node at a time. It writes only to that node and to the wires out of it.
class DelayCalculator::Worker {
 public:
  std::vector<Replaced>* changed_wires = nullptr;  // is told of each, if it is set

  Worker(const DelayCalculator& owner, WorkLimit& work_left)
      : owner_(owner), model_(owner.model_), notes_(owner.notes_), work_left_(work_left) {}

  void evaluate(int32_t node);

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

  void find_sinks(int32_t node);
  void merge_slews(int32_t node);
  void relay(int32_t relay_node, int32_t node);
  bool drive_net(int32_t node, bool is_stored);
  Drive worst_drive(int32_t node, int lane, const Pi& pi, const RampFitter& fitter, double by_table,
                    double& slew);
  double find_candidates(int32_t node, int lane, double load);
  double keep_load_bearers(int lane, double load);
  int32_t arc_after(int32_t port) const;
  double derate(int32_t arc, int lane) const;
  void store_wires(int32_t node);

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

}  // namespace atlas::wires
