// Slacks and paths from the checks of atlas_cli/core/timing/analysis/signoff/record.py.
#pragma once

#include <functional>
#include <optional>

#include "signoff/search.hpp"

namespace atlas::signoff {

// The validated arrays of `Checks` and `Relations`.
struct Checks {
  Array<int32_t> endpoint_node, endpoint, relation, capture_node, load_node;
  Array<int8_t> kind, data_transition, capture_transition;
  Array<int32_t> data_tag, capture_tag, capture_clock, table;
  Array<double> launch_shift, capture_shift, uncertainty, margin;
  Array<bool> data_is_clock, earns_credit, borrows;
};

struct Trace {
  std::vector<int32_t> nodes, transitions, arcs;  // an arc between each two nodes
  std::vector<double> arrivals;
  double capture_arrival = 0, margin = 0, credit = 0, slack = 0;
};

struct CheckValues {
  std::vector<int32_t> checks;
  std::vector<double> values, credits;
};

class Checker {
 public:
  // `poll` is called now and then during long work, and may throw to end it.
  Checker(Propagated values, Checks checks, std::function<void()> poll);
  Checker(const Checker&) = delete;

  // Whether some check can earn a credit, which takes the values of every node.
  bool has_pessimism() const;

  // Leaves only the paths from these nodes and arcs, and all those of these relations.
  void start_only_at(Array<bool> nodes, Array<bool> arcs, Array<bool> relations);

  // The worst check, and its slack, for each endpoint, analysis and capture clock. `wanted` may be empty.
  CheckValues worst_checks(Array<bool> wanted);

  // The offset and credit of each check whose arrivals are present.
  CheckValues offsets();

  Trace trace(int32_t check);

 private:
  // Before pessimism is removed, the slack is lead + offset.
  struct Comparison {
    int32_t check, relation;
    int analysis;
    Point data, capture;
    double capture_arrival, margin, lead, offset;
  };

  void prefetch_after(size_t check) const;
  std::optional<Comparison> compare(int32_t check) const;
  bool earns_credit(int32_t relation, Point capture) const;
  Search::Found worst_path(const Comparison& comparison, bool must_trace);
  bool same_group(int32_t first, int32_t second) const;
  void add_worst(std::vector<Comparison>& group, CheckValues& worst);

  Propagated values_;
  Checks checks_;
  std::function<void()> poll_;
  ClockPaths clock_paths_{values_};
  Search search_{values_, clock_paths_};
  std::optional<Starts> starts_;
  std::vector<bool> starts_anywhere_;  // per relation
};

}  // namespace atlas::signoff
