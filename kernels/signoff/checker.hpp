// The slack of each timing check, from the `Checks` and `Relations` of
// atlas_cli/core/timing/analysis/signoff/record.py and the values of one propagation.
#pragma once

#include <array>
#include <optional>

#include "signoff/crpr_search.hpp"
#include "signoff/launches.hpp"

namespace atlas::signoff {

// The validated arrays of `Checks` and `Relations`.
struct Checks {
  Array<int32_t> endpoint_pin, endpoint_node, endpoint, relation, capture_node, load_node;
  Array<int8_t> kind, data_transition, capture_transition;
  Array<int32_t> data_tag, capture_tag, capture_clock, table;
  Array<double> launch_shift, capture_shift, uncertainty, margin;
  Array<bool> data_is_clock, earns_credit, borrows, same_min_max, same_min_max_slew, margin_if_late;

  // Even kinds are setup checks and their like.
  int min_max(int32_t check) const { return kind[relation[check]] % 2 == 0 ? kMax : kMin; }

  // The first check of an endpoint, which is also the end of those before it.
  int32_t first_at(int32_t row) const {
    return int32_t(std::ranges::lower_bound(endpoint, row) - endpoint.begin());
  }
};

// One check of one arrival.
struct Comparison {
  int32_t check, relation;
  int min_max;
  Point data, capture;
  double capture_arrival, margin;
  double lead;    // of the data on the capturing clock
  double offset;  // clock cycles, less uncertainty and margin
  double floor;   // 0 where a latch lends the time that is missing, else -inf

  // Of a path that gains this much on the worst arrival, before any borrowing.
  double slack(double gain = 0.0) const { return lead + (offset + gain); }
};

struct CheckValues {
  std::vector<int32_t> checks;
  std::vector<double> values, crpr;
};

class Checker {
 public:
  // `poll` is called now and then during long work, and may throw to end it.
  Checker(Propagated values, Checks checks, std::function<void()> poll);
  Checker(const Checker&) = delete;

  const Propagated values;
  const Checks checks;
  const std::function<void()> poll;
  ClockPaths clock_paths{values};

  // Drops all that was worked out, for when the arrays have been changed in place.
  void forget();
  // Likewise, after a change that reached no node of a clock.
  void forget_data();

  bool can_have_crpr(int32_t relation, Point capture) const;

  // Whether some check can have CRPR, which takes the values of every node.
  bool has_pessimism();

  // Nothing if the data or the clock does not arrive.
  std::optional<Comparison> compare(int32_t check) const;

  // The clock path against which the check's data paths have CRPR, or kNone.
  int32_t capture_path(const Comparison& comparison);

  // The part of a check's CRPR that is the same for all its paths. Where the data is a clock, that is all of
  // it. A data check gains the time by which its related path is behind the worst arrival.
  ClockPaths::Common fixed_crpr(const Comparison& comparison);

  // What the check's slack gains by CRPR.
  double gain(const Comparison& comparison);

  Launches filtered_launches(PathFilter filter);
  Launches& launches();

  // The worst check, and its slack, for each endpoint, min/max and capture clock.
  CheckValues worst_checks(int32_t first, int32_t last);

  // [endpoints, setup or hold], +inf where there is none.
  std::vector<double> endpoint_slacks(Array<int32_t> endpoints);

  // [checks] the slack of each wanted check, +inf where it has none. Unless `starts` is empty, only the paths
  // that begin there count; it is a list of a `PathFilter`.
  std::vector<double> check_slacks(Array<bool> wanted, Array<uint8_t> starts);

  // The offset, with CRPR, and the CRPR alone of each check whose arrivals are present.
  CheckValues offsets();

  // For the setup checks of latches: the CRPR of each, and where it fails, how long after its limit the last
  // data goes through. That is NaN where the check is met, or only lends time.
  CheckValues latch_overruns();

  // Calls `visit` with each of these checks whose arrivals are present.
  template <class Visit>
  void for_each_comparison(int32_t first, int32_t last, Visit visit) const {
    for (int32_t check = first; check < last; ++check) {
      if (check + 2 * kAhead < last && values.is_whole()) prefetch_after(check);
      if (const auto comparison = compare(check)) visit(*comparison);
    }
  }

  int32_t check_count() const { return int32_t(checks.relation.size()); }

 private:
  static constexpr int32_t kAhead = 16;

  // Checks are in the order of their pins, so their nodes are scattered. A node's rows are found a step
  // earlier. It must be inlined: GCC drops a call to a function that only prefetches.
  ATLAS_INLINE void prefetch_after(int32_t check) const {
    const auto nodes_of = [&](int32_t each) {
      return std::array{checks.endpoint_node[checks.endpoint[each]], std::max(checks.capture_node[each], 0)};
    };
    for (const int32_t node : nodes_of(check + 2 * kAhead)) {
      __builtin_prefetch(values.row_start.data() + node);
      __builtin_prefetch(values.slews.data() + lane_index(node, 0));
    }
    for (const int32_t node : nodes_of(check + kAhead)) {
      __builtin_prefetch(values.row_tag.data() + values.row_start[node]);
      __builtin_prefetch(values.arrivals.data() + lane_index(values.row_start[node], 0));
    }
  }

  bool is_captured_by_data(const Comparison& comparison) const;
  CrprSearch::Launch capturing_launch(const Comparison& comparison);
  void find_all_clock_paths();
  bool same_group(const Comparison& a, const Comparison& b) const;
  void add_worst(std::vector<Comparison>& group, CheckValues& worst);

  CrprSearch search_{values, clock_paths};
  std::optional<bool> has_pessimism_;
  bool has_all_clock_paths_ = false;
  std::optional<Launches> launches_;
};

}  // namespace atlas::signoff
