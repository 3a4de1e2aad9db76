// Delay calculation with RC wires: every slew, each driver's effective capacitance, and each wire's delay.
// A gate's effective capacitance depends on its input slew, so nodes are taken in level order.
#pragma once

#include "timing/arc_model.hpp"
#include "timing/fanout.hpp"
#include "wires/moments.hpp"

namespace atlas::wires {

// Role in atlas_cli/core/timing/lowering/wires/calculator.py.
enum Role : int8_t { kNoRole, kDriver, kIdealPort, kDrivenPort, kRelay, kSink };

// The arrays of Annotation in that file, and those of the problem that are filled in. All are used in place.
struct Annotation {
  std::span<const int32_t> node_pin, node_thresholds, arc_derate;
  std::span<const int8_t> node_role;
  std::span<const double> derate_factors;
  std::span<double> slew, load, wire_delay, wire_slew;
};

// What an update has changed. A start slew is a row of the problem's `start_slew`.
struct Changes {
  std::vector<int32_t> nodes, arcs;
  std::vector<double> start_slew;
};

// Thrown for a net that takes too much work to solve.
struct TooDense {
  int32_t net;
};

class DelayCalculator {
 public:
  // `model` has the library's slew tables. `work_limit` bounds the steps for meshes in each run or update.
  DelayCalculator(const ArcModel& model, const Annotation& annotation, const Network& network,
                  int64_t work_limit);

  void set_model(const ArcModel& model) { model_ = model; }
  void add_thresholds(const Thresholds& rise, const Thresholds& fall);
  // The slew that a node has before any arc gives it one.
  void set_given_slew(int32_t node, const Lanes& slew);
  // To be called for an arc whose source or target has changed.
  void reconnect(int32_t arc);

  // Every node. The result does not depend on `threads`. `poll` may throw to stop the work.
  void run(std::span<const int32_t> level_start, int threads, void (*poll)());
  // These nodes, and those after them for as long as slews change. It gives the bits that `run` would.
  Changes update(std::span<const int32_t> nodes);
  // Puts back what the last update found, at far less cost than working it out again. It is for a caller who
  // has undone the edit behind that update, which must have left the arcs where they were.
  Changes revert();
  // The nodes that need a start row, with their rows.
  Changes start_rows() const;

 private:
  class Worker;

  // What an update has overwritten: a node's slew and load, or an arc's wire delay and wire slew.
  struct Replaced {
    int32_t row;
    Lanes first, second;
  };

  template <class Visit>
  void for_each_fanout(int32_t node, Visit visit) const;
  Lanes given_slew(int32_t node) const;
  bool has_cell_slew(int32_t node) const;
  void add_start_row(Changes& changes, int32_t node) const;

  ArcModel model_;
  const Annotation notes_;
  const Network& network_;
  const int64_t work_limit_;
  std::vector<RampFitter> fitters_;  // by thresholds, then transition
  std::vector<int32_t> given_of_;    // by node: its row in `given_`, or kNone
  std::vector<Lanes> given_;
  std::vector<bool> had_cell_slew_;  // by node, when its start row was last told
  std::vector<bool> is_queued_;
  std::vector<Replaced> replaced_nodes_, replaced_wires_;
  // The arcs out of each node. An arc that has moved is still listed at its old source, and skipped there.
  Fanout arcs_from_;
  std::vector<int32_t> arc_target_;
};

}  // namespace atlas::wires
