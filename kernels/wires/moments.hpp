// The Elmore delays and the pi model of one net, exactly, with or without resistor loops.
#pragma once

#include <atomic>
#include <unordered_map>
#include <vector>

#include "wires/driver.hpp"
#include "wires/network.hpp"

namespace atlas::wires {

// The steps that meshes and nets of many drivers may still take. A tree with one driver takes none of them.
using WorkLimit = std::atomic<int64_t>;

// One for each thread. A lane is 2 * transition + min/max.
class NetSolver {
 public:
  // Takes up a net as seen from the pin `driver`. False if that would pass the limit.
  bool solve(const Network& network, const Pin& driver, WorkLimit& work_left);

  Pi pi(int lane) const;
  bool reaches(int32_t point) const { return points_[point].is_reached; }
  double elmore(int32_t point, int lane) const { return points_[point].moment[lane]; }
  // The pins that the wire does not reach count too.
  double pin_capacitance(int lane) const { return pin_capacitance_[lane]; }
  bool reaches_all_pins() const { return reaches_all_pins_; }

 private:
  struct Point {
    Lanes capacitance;
    Lanes moment;  // first the capacitance downstream, then the Elmore delay
    int32_t degree;
    int32_t resistors;  // the exclusive or of their numbers, which is the number of the last one left
    bool is_reached;
  };
  struct Branch {
    int32_t point, parent, resistor;
  };
  struct Edge {
    int32_t ends;  // the exclusive or of the two; an end finds the other with it
    MinMax conductance;
  };
  struct Neighbour {
    int32_t point;
    MinMax share;  // of the eliminated point's conductance
  };
  struct Step {
    int32_t point;
    size_t first_neighbour, last_neighbour;
    MinMax resistance;
  };

  int32_t gather(const Network& network, int32_t number);
  void peel_branches(int32_t root);
  bool factor_mesh(int32_t root, WorkLimit& work_left);
  MinMax& edge_between(int32_t a, int32_t b);
  void eliminate(int32_t point);
  void find_elmore_delays(int32_t root);
  void sum_admittance();

  RcNet net_;
  std::vector<Point> points_;
  std::vector<Branch> branches_;  // leaves first
  Lanes pin_capacitance_, admittance_[3];
  bool reaches_all_pins_ = false;
  // What is left of a net with loops once its branches are gone.
  std::vector<Edge> edges_;
  std::vector<std::vector<int32_t>> edges_at_;
  std::unordered_map<uint64_t, int32_t> edge_numbers_;
  std::vector<Step> steps_;
  std::vector<Neighbour> neighbours_;
};

}  // namespace atlas::wires
