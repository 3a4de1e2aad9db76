// The delay and slew of one arc, straight from the arrays of a problem.
//
// Everything outside the propagation itself evaluates arcs here: path search, wire models, sampling and
// exports. The propagation's own loop (node.hpp) works on packed arrays and gives the same bits.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <span>

#include "timing/tables.hpp"

namespace atlas {

// Every value exists for rise/fall by min/max. A lane is one of those four.
constexpr int kMin = 0, kMax = 1;
inline int lane_of(int transition, int min_max) { return 2 * transition + min_max; }
inline size_t lane_index(size_t row, int lane) { return 4 * row + lane; }

// The slew at the far end of a wire that degrades it by `degradation`.
inline double degraded_slew(double slew, double degradation) {
  return degradation == 0 ? slew : std::sqrt(slew * slew + degradation * degradation);
}

// Arrays of a validated problem, under their names in problem.npz. A `lane` is that of the arc's output.
struct ArcModel {
  std::span<const int32_t> arc_start, arc_source, arc_class, class_delay, class_slew;
  std::span<const int32_t> class_setup;  // empty in a problem without tag maps
  std::span<const bool> class_edges, class_wire;
  std::span<const double> wire_delay, wire_slew;  // empty when wires are ideal
  Tables<double> tables;

  size_t node_count() const { return arc_start.size() - 1; }
  bool is_wire(int32_t arc) const { return class_wire[arc_class[arc]]; }

  bool allows(int32_t of_class, int input, int output) const {
    return class_edges[4 * size_t(of_class) + 2 * input + output];
  }
  bool gives_slew(int32_t of_class, int lane) const {
    return class_wire[of_class] || class_slew[lane_index(of_class, lane)] != kNoSlew;
  }
  double cell_delay(int32_t of_class, int lane, double input_slew, double load) const {
    return look_up(tables, class_delay[lane_index(of_class, lane)], input_slew, load, load);
  }
  double cell_slew(int32_t of_class, int lane, double input_slew, double load) const {
    return std::max(look_up(tables, class_slew[lane_index(of_class, lane)], input_slew, load, load), 0.0);
  }

  double delay(int32_t arc, int lane, double input_slew, double load) const {
    if (!is_wire(arc)) return cell_delay(arc_class[arc], lane, input_slew, load);
    return wire_delay.empty() ? 0.0 : wire_delay[lane_index(arc, lane)];
  }
  double slew(int32_t arc, int lane, double input_slew, double load) const {
    if (!is_wire(arc)) return cell_slew(arc_class[arc], lane, input_slew, load);
    return wire_slew.empty() ? input_slew : degraded_slew(input_slew, wire_slew[lane_index(arc, lane)]);
  }

  // The setup time of a latch's data-to-output arc against the closing clock edge.
  double latch_setup(int32_t arc, int input, double clock_slew, double input_slew, double load) const {
    return look_up(tables, class_setup[2 * size_t(arc_class[arc]) + input], clock_slew, input_slew, load);
  }

  // Calls `visit(input transition, input slew)` for each input that the arc turns into this lane's
  // transition, unless the source has no slew for it. `slews` is [nodes, 2, 2].
  template <class Visit>
  void for_each_input(int32_t arc, int lane, std::span<const double> slews, Visit visit) const {
    for (int input = 0; input < 2; ++input) {
      if (!allows(arc_class[arc], input, lane / 2)) continue;
      const double input_slew = slews[lane_index(arc_source[arc], lane_of(input, lane % 2))];
      if (std::isfinite(input_slew)) visit(input, input_slew);
    }
  }
};

}  // namespace atlas
