// The slack of the worst path through a pin, for rise/fall by min/max; +inf where no timed path passes.
//
// The backends' backward pass (timing/backward.hpp) finds the slacks of all arcs at once, but knows no CRPR.
// `ConeSlacks` applies CRPR, and walks only the cones of the pins that it is asked about. Where there is no
// CRPR, the two give the same bits.
#pragma once

#include "signoff/checker.hpp"
#include "timing/fanout.hpp"

namespace atlas::signoff {

// Where the backward pass keeps the slacks of each node's fan-out. See `Backward` for the first two. The arcs
// by which registers launch on an ideal clock come after all the nodes', and are no node's fan-out.
struct FanoutRows {
  std::vector<int32_t> fanout_start, arc_row;
  std::vector<int32_t> endpoint_row;   // [E] the first, which the other rows of the endpoint's node follow
  std::vector<int32_t> endpoint_rows;  // [E] how many those are
  int32_t count;
};

FanoutRows place_fanout(const Checker& checker);

// The slack of each row of an endpoint's node against that endpoint's checks, for the endpoints from `first`
// up to `last`. They go to `slacks`, which is [rows, 2, 2]. Several threads may call this at once.
void find_endpoint_row_slacks(const Checker& checker, Array<int32_t> endpoint_row, int32_t first,
                              int32_t last, std::span<double> slacks);

// What the backward pass read and wrote.
struct BackwardSlacks {
  Array<int32_t> arc_row, endpoint_row;
  Array<double> fanout_slack, node_slack;
};

// Fills `slacks`, which is [pins, 2, 2].
void gather_pin_slacks(const Checker& checker, const BackwardSlacks& from, std::span<double> slacks);

class ConeSlacks {
 public:
  explicit ConeSlacks(Checker& checker);

  // Drops all that depends on values, and keeps the tables of the graph.
  void forget();

  // After edits have changed the checker's arrays in place: an arc has another source or target, a pin has
  // another node, or an endpoint has.
  void note_arc(int32_t arc, int32_t target);
  void note_pin(int32_t pin);
  void note_endpoint(int32_t endpoint);

  std::array<Bound, 4> at(int32_t pin);
  // [pins, 2, 2], and whether all four of each pin are exact.
  std::pair<std::vector<double>, std::vector<uint8_t>> at(Array<int32_t> pins);

 private:
  void settle_cone(int32_t node);
  void settle(int32_t node);
  Bound slack_before(const Candidate& by, int min_max, double behind, Array<Rival> captures);
  template <class Visit>
  void for_each_arc_from(int32_t node, Visit visit) const;
  template <class Visit>
  void for_each_way(int32_t arc, Visit visit);
  template <class Visit>
  void for_each_check(int32_t endpoint, Visit visit);

  Checker& checker_;
  const Propagated& values_;
  std::vector<int32_t> arc_target_;
  // After edits these also list what was once so.
  Fanout arcs_from_node_, arcs_from_pin_, nodes_of_pin_, endpoints_at_node_;
  std::optional<RivalLists> lists_;
  std::vector<uint32_t> list_of_;     // by row and lane; good for settled nodes
  std::vector<uint32_t> settled_in_;  // by node
  uint32_t round_ = 1;
  std::vector<std::vector<Rival>> merged_;  // by row and lane of the node in hand: the checks that capture it
};

}  // namespace atlas::signoff
