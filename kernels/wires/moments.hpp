// The first moments of one net of resistors and grounded capacitors, exactly, with or without loops.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <unordered_map>
#include <vector>

#include "wires/driver.hpp"

namespace atlas::wires {

// The arrays of `Network` in atlas_cli/core/timing/lowering/wires/network.py, with the pins' capacitance
// added.
struct Network {
  std::span<const double> capacitance;      // [nodes, transition, analysis]
  std::span<const int32_t> resistor_nodes;  // [resistors, 2]
  std::span<const double> resistance;       // [resistors, analysis]
};

// A corner is 2 * transition + analysis.
class NetSolver {
 public:
  explicit NetSolver(const Network& network);

  // Takes up the net around `driver`. False if it is too dense a mesh to solve.
  bool solve(int32_t driver);

  Pi pi(int corner) const;
  bool reaches(int32_t node) const { return local_[node] >= 0; }
  Response response(int32_t node, int corner) const;

 private:
  using Pair = std::array<double, 2>;  // by analysis
  using Corners = std::array<double, 4>;

  struct Edge {
    int32_t ends;  // the exclusive or of the two; an end finds the other with it
    Pair conductance;
  };
  struct Neighbour {
    int32_t node;
    Pair share;  // of the eliminated node's conductance
  };
  struct Step {
    int32_t node;
    size_t first_neighbour, last_neighbour;
    Pair resistance;
  };

  void gather(int32_t driver);
  bool factor();
  void eliminate(int32_t node);
  void link(int32_t a, int32_t b, Pair conductance);
  void find_next_moment(const std::vector<Corners>& earlier, std::vector<Corners>& moment) const;

  const Network network_;
  std::vector<int64_t> incident_start_;  // by node, into `incident_`
  std::vector<int32_t> incident_;        // places in `resistor_nodes`
  std::vector<int32_t> local_;           // by node: its number in the net in hand, or -1
  int64_t work_left_;

  // The net in hand. Its driver is node 0.
  std::vector<int32_t> nodes_, degree_, last_edge_;
  std::vector<Edge> edges_;
  std::vector<std::vector<int32_t>> edges_at_;
  std::unordered_map<uint64_t, int32_t> edge_between_;  // filled only if there are loops
  std::vector<Step> steps_;
  std::vector<Neighbour> neighbours_;
  std::vector<Corners> moments_[4];  // without their alternating signs
};

}  // namespace atlas::wires
