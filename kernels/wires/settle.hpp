// Effective loads and wire records for a whole problem. A gate's effective load depends on its input
// slew, and that on the wires before it, so the nodes are taken in level order, once.
#pragma once

#include "timing/tables.hpp"
#include "wires/moments.hpp"

namespace atlas::wires {

// Arrays of a validated problem, under their names in problem.npz.
struct TimingGraph {
  std::span<const int32_t> arc_start, arc_source, arc_class, class_delay, class_slew;
  std::span<const bool> class_edges, class_wire;
  std::span<const double> load;
  Tables<double> tables;
};

// The pins of the routed nets. Each has a node in the problem and a node in the network.
struct Terminals {
  std::span<const int32_t> driver_node, driver_point, driver_net;  // by increasing node
  std::span<const int32_t> driver_delay_class;  // of a driving cell, whose delay comes after its port; or -1
  std::span<const double> driver_thresholds;    // [drivers, transition, 5]
  std::span<const bool> driver_is_ideal;        // a port with no driving cell
  std::span<const int32_t> sink_start;          // [nets + 1]
  std::span<const int32_t> sink_node, sink_point;
};

// A trailing [transition, analysis] on each. What no driver reaches stays NaN.
struct Settled {
  std::vector<double> net_load;
  std::vector<double> wire_delay, sink_slew;
  std::vector<double> source_slew;  // by sink: what a propagation will give its driver, from the tables
  int32_t too_dense = -1;           // a net that could not be solved
};

// `slew` is that of a propagation with the problem's own loads. It stands where no arc gives a better one.
// `poll` is called now and then, and may throw to stop the work.
Settled settle(const TimingGraph& graph, std::vector<double> slew, const Network& network,
               const Terminals& terminals, void (*poll)());

// Numbers the connected parts of a graph, each by its lowest member.
std::vector<int32_t> connected_parts(int32_t count, std::span<const int32_t> pairs);

}  // namespace atlas::wires
