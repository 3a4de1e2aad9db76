// The slack of the worst path through a pin, for rise/fall by min/max; +inf where no timed path passes.
//
// The backends' backward pass (timing/backward.hpp) finds the slacks of all arcs at once, but knows no CRPR.
// `ConeSlacks` applies CRPR, and walks only the cones of the pins that it is asked about. Where there is no
// CRPR, the two give the same bits.
#pragma once

#include "lowering/walks.hpp"
#include "signoff/checker.hpp"

namespace atlas::signoff {

// For the backward pass: the slack of each row of each endpoint's node against that endpoint's checks. The
// rows of endpoint e begin at `first_row[e]` of `slacks`, which is [rows, 2, 2].
void find_check_slacks(Checker& checker, Array<int32_t> first_row, std::span<double> slacks);

// From the backward pass. The rows of arc a begin at `first_row[a]` of `use_slack`, and those of the
// endpoints follow the last arc's. Returns [pins, 2, 2].
std::vector<double> gather_pin_slacks(const Checker& checker, Array<double> node_slack,
                                      Array<int32_t> first_row, Array<double> use_slack);

class ConeSlacks {
 public:
  explicit ConeSlacks(Checker& checker);

  // Drops all that depends on values, and keeps the tables of the graph.
  void forget();

  std::array<Bound, 4> at(int32_t pin);

 private:
  // For each lane of each row of a node, the checks that can capture its worst path.
  using Captures = std::vector<std::vector<Rival>>;

  void settle_cone(int32_t node);
  void settle(int32_t node);
  template <class Visit>
  void for_each_use(int32_t arc, Visit visit);
  template <class Visit>
  void for_each_check(int32_t endpoint, Visit visit);

  Checker& checker_;
  const Propagated& values_;
  std::vector<int32_t> arc_target_;
  lowering::Grouped arcs_from_node_, arcs_from_pin_, nodes_of_pin_, endpoints_at_node_;
  std::optional<RivalLists> lists_;
  std::vector<uint32_t> list_of_;     // by row and lane; good for settled nodes
  std::vector<uint32_t> settled_in_;  // by node
  uint32_t round_ = 1;
  Captures merged_;
};

}  // namespace atlas::signoff
