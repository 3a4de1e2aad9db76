#include "signoff/pin_slacks.hpp"

#include <map>
#include <stdexcept>

namespace atlas::signoff {
namespace {

// What a check asks of the worst arrival at its endpoint. A latch that borrows lends exactly what that
// arrival needs, and the same to every other path.
Rival demand_of(Checker& checker, const Comparison& comparison) {
  const int32_t capture = checker.capture_path(comparison);
  double slack = comparison.slack(checker.fixed_crpr(comparison).crpr);
  if (slack < comparison.floor)
    slack =
        capture == kNone ? comparison.floor : std::max(slack, comparison.floor - checker.gain(comparison));
  return {slack, capture};
}

// Paths end at a latch's data pin, so its arc to the output gives that pin no slack.
bool gives_pin_slack(const Propagated& values, int32_t arc) {
  return values.arc_pin[arc] != kNone && values.role(arc) <= kLaunch;
}

// The node to which an arc passes its slack, or kNone. On an ideal clock, that is not the arc's source, which
// all registers share, but the node of the register's own clock pin.
int32_t node_before(const Propagated& values, int32_t arc) {
  if (values.role(arc) == kPlain) return values.arcs.arc_source[arc];
  return gives_pin_slack(values, arc) ? values.pin_node[values.arc_pin[arc]] : kNone;
}

// A register ignores the buffers of an ideal clock, but the arrival at its clock pin includes them. As in
// OpenSTA, the slack there is the slack of that arrival, which lags the one that the register has `seen`.
struct ClockPin {
  Point at;  // its row is kNone if the pin has no such arrival
  double lag = 0.0;
};

ClockPin clock_pin_of(const Propagated& values, int32_t arc, Point seen, int min_max) {
  const int32_t node = node_before(values, arc);
  if (node == seen.node) return {seen};
  const Point own = values.point(node, values.row_tag[seen.row], seen.transition);
  if (!values.has_arrival(own, min_max)) return {};
  return {own, excess(values.arrival(own, min_max), values.arrival(seen, min_max), min_max)};
}

// How far a candidate is from the worst arrival at its target, as timing/backward.hpp has it.
double behind_worst(const Propagated& values, Point to, int min_max, const Candidate& candidate) {
  return std::abs(values.arrival(to, min_max) - candidate.arrival());
}

// Passes the slacks of clock pins on through the networks of ideal clocks, which the backends never reach.
class IdealNetworks {
 public:
  explicit IdealNetworks(const Propagated& values) : values_(values) {}

  void lower(Point at, int min_max, double slack) {
    auto [entry, is_new] = slacks_.try_emplace({at.node, at.row, at.transition, min_max}, slack);
    entry->second = std::min(entry->second, slack);
  }

  // Calls `visit(pin, lane, slack)`, for some pins more than once.
  template <class Visit>
  void pass_backward(Visit visit) {
    for (; !slacks_.empty(); slacks_.erase(slacks_.begin())) {
      const auto [node, row, transition, min_max] = slacks_.begin()->first;
      const Point to{node, row, transition};
      const double slack = slacks_.begin()->second;
      visit(values_.node_pin[node], lane_of(transition, min_max), slack);
      values_.for_each_candidate(to, min_max, [&](const Candidate& by) {
        if (values_.begins_path(by)) return;
        const double before = slack + behind_worst(values_, to, min_max, by);
        visit(values_.arc_pin[by.arc], lane_of(by.from.transition, min_max), before);
        lower(by.from, min_max, before);
      });
    }
  }

 private:
  const Propagated& values_;
  std::map<std::array<int32_t, 4>, double, std::greater<>> slacks_;  // the latest node first
};

// The items that have each key. An item with the key kNone has none.
template <class KeyOf>
Fanout grouped(size_t items, size_t keys, KeyOf key_of) {
  std::vector<int32_t> key(items);
  for (size_t item = 0; item < items; ++item) key[item] = key_of(item);
  return {int(keys), int(items), [](int item) { return item; }, [&](int item) { return key[item]; }};
}

}  // namespace

FanoutRows place_fanout(const Checker& checker) {
  const Propagated& values = checker.values;
  const auto rows_of = [&](int32_t node) { return values.row_start[node + 1] - values.row_start[node]; };
  const Array<int32_t> source = values.arcs.arc_source, endpoint_node = checker.checks.endpoint_node;
  FanoutRows rows{
      std::vector<int32_t>(values.row_start.size()), std::vector(source.size(), kNone), {}, {}, 0};
  const auto reserve = [&](int64_t more) {
    if (rows.count + more > INT32_MAX) throw std::length_error("too many (arc, tag) pairs");
    return std::exchange(rows.count, int32_t(rows.count + more));
  };
  // Each node's entry is first the size of its fan-out, then where that ends, and at last where it begins.
  std::vector<int32_t>& start = rows.fanout_start;
  for (size_t arc = 0; arc < source.size(); ++arc)
    start[source[arc]] += node_before(values, int32_t(arc)) == source[arc];
  for (const int32_t node : endpoint_node) ++start[node];
  for (int32_t node = 0; size_t(node) + 1 < start.size(); ++node) {
    reserve(int64_t(start[node]) * rows_of(node));
    start[node] = rows.count;
  }
  start.back() = rows.count;
  for (int32_t arc = 0; size_t(arc) < source.size(); ++arc) {
    if (node_before(values, arc) == source[arc])
      rows.arc_row[arc] = start[source[arc]] -= rows_of(source[arc]);
    else if (gives_pin_slack(values, arc))
      rows.arc_row[arc] = reserve(rows_of(source[arc]));
  }
  for (const int32_t node : endpoint_node) {
    rows.endpoint_row.push_back(start[node] -= rows_of(node));
    rows.endpoint_rows.push_back(rows_of(node));
  }
  return rows;
}

void find_endpoint_row_slacks(const Checker& checker, Array<int32_t> endpoint_row, int32_t first,
                              int32_t last, std::span<double> slacks) {
  const Checks& checks = checker.checks;
  const Array<int32_t> row_start = checker.values.row_start;
  for (int32_t endpoint = first; endpoint < last; ++endpoint) {
    const int32_t node = checks.endpoint_node[endpoint];
    std::fill_n(slacks.begin() + lane_index(endpoint_row[endpoint], 0),
                lane_index(row_start[node + 1] - row_start[node], 0), INFINITY);
  }
  checker.for_each_comparison(checks.first_at(first), checks.first_at(last), [&](const Comparison& each) {
    const int32_t row = endpoint_row[checks.endpoint[each.check]] + each.data.row - row_start[each.data.node];
    double& slack = slacks[lane_index(row, lane_of(each.data.transition, each.min_max))];
    slack = std::min(slack, std::max(each.slack(), each.floor) + 0.0);
  });
}

void gather_pin_slacks(const Checker& checker, const BackwardSlacks& from, std::span<double> slacks) {
  const Propagated& values = checker.values;
  std::ranges::fill(slacks, INFINITY);
  const auto lower = [&](int32_t pin, Array<double> rows, int32_t first, int32_t count) {
    for (int32_t row = first; row < first + count; ++row)
      for (int lane = 0; lane < 4; ++lane)
        slacks[lane_index(pin, lane)] = std::min(slacks[lane_index(pin, lane)], rows[lane_index(row, lane)]);
  };
  const auto rows_of = [&](int32_t node) { return values.row_start[node + 1] - values.row_start[node]; };
  for (int32_t node = 0; size_t(node) < values.node_pin.size(); ++node)
    if (values.node_pin[node] != kNone)
      lower(values.node_pin[node], from.node_slack, values.row_start[node], rows_of(node));
  const auto lower_lane = [&](int32_t pin, int lane, double slack) {
    if (pin != kNone) slacks[lane_index(pin, lane)] = std::min(slacks[lane_index(pin, lane)], slack);
  };
  IdealNetworks ideal(values);
  for (int32_t arc = 0; size_t(arc) < values.arc_pin.size(); ++arc) {
    if (!gives_pin_slack(values, arc)) continue;
    const int32_t pin = values.arc_pin[arc], source = values.arcs.arc_source[arc];
    if (node_before(values, arc) == source) {
      lower(pin, from.fanout_slack, from.arc_row[arc], rows_of(source));
      continue;
    }
    values.for_each_arrival(source, [&](Point at, int min_max) {
      const int lane = lane_of(at.transition, min_max);
      const double seen =
          from.fanout_slack[lane_index(from.arc_row[arc] + at.row - values.row_start[source], lane)];
      if (seen == INFINITY) return;
      const ClockPin own = clock_pin_of(values, arc, at, min_max);
      lower_lane(pin, lane, seen - own.lag);
      if (own.at.row != kNone) ideal.lower(own.at, min_max, seen - own.lag);
    });
  }
  ideal.pass_backward(lower_lane);
  for (size_t endpoint = 0; endpoint < checker.checks.endpoint_pin.size(); ++endpoint)
    lower(checker.checks.endpoint_pin[endpoint], from.fanout_slack, from.endpoint_row[endpoint],
          rows_of(checker.checks.endpoint_node[endpoint]));
}

ConeSlacks::ConeSlacks(Checker& checker)
    : checker_(checker),
      values_(checker.values),
      arc_target_(values_.arc_pin.size()),
      arcs_from_node_(grouped(arc_target_.size(), values_.node_pin.size(),
                              [&](size_t arc) { return node_before(values_, int32_t(arc)); })),
      arcs_from_pin_(
          grouped(arc_target_.size(), values_.pin_node.size(),
                  [&](size_t arc) { return gives_pin_slack(values_, arc) ? values_.arc_pin[arc] : kNone; })),
      nodes_of_pin_(grouped(values_.node_pin.size(), values_.pin_node.size(),
                            [&](size_t node) { return values_.node_pin[node]; })),
      endpoints_at_node_(grouped(checker.checks.endpoint_node.size(), values_.node_pin.size(),
                                 [&](size_t endpoint) { return checker.checks.endpoint_node[endpoint]; })),
      lists_(std::in_place, checker.clock_paths),
      list_of_(4 * values_.row_tag.size()),
      settled_in_(values_.node_pin.size()) {
  if (!values_.is_whole()) throw std::logic_error("pin slacks need the values of every node");
  for (size_t node = 0; node < values_.node_pin.size(); ++node)
    std::fill(arc_target_.begin() + values_.arcs.arc_start[node],
              arc_target_.begin() + values_.arcs.arc_start[node + 1], int32_t(node));
}

void ConeSlacks::forget() {
  lists_.emplace(checker_.clock_paths);
  if (++round_ == 0) std::ranges::fill(settled_in_, 0), round_ = 1;
}

void ConeSlacks::note_arc(int32_t arc, int32_t target) {
  arc_target_.at(arc) = target;
  if (const int32_t node = node_before(values_, arc); node != kNone) arcs_from_node_.link(node, arc);
  if (gives_pin_slack(values_, arc)) arcs_from_pin_.link(values_.arc_pin[arc], arc);
  if (const int32_t pin = values_.node_pin[target]; pin != kNone) nodes_of_pin_.link(pin, target);
}

// On an ideal clock, a register's arcs stay where they are when its clock pin moves.
void ConeSlacks::note_pin(int32_t pin) {
  if (pin >= arcs_from_pin_.source_count()) return;  // its making has been undone
  arcs_from_pin_.for_each_target(pin, [&](int32_t arc) {
    if (const int32_t node = node_before(values_, arc); node != kNone) arcs_from_node_.link(node, arc);
  });
}

void ConeSlacks::note_endpoint(int32_t endpoint) {
  endpoints_at_node_.link(checker_.checks.endpoint_node[endpoint], endpoint);
}

template <class Visit>
void ConeSlacks::for_each_arc_from(int32_t node, Visit visit) const {
  arcs_from_node_.for_each_target(node, [&](int32_t arc) {
    if (node_before(values_, arc) == node) visit(arc);
  });
}

// Calls `visit(candidate, min/max, behind, captures)` for each way through an arc whose target is settled.
template <class Visit>
void ConeSlacks::for_each_way(int32_t arc, Visit visit) {
  values_.for_each_arrival(arc_target_[arc], [&](Point to, int min_max) {
    const Array<Rival> captures = (*lists_)[list_of_[2 * to.index() + min_max]];
    if (captures.empty()) return;
    values_.for_each_candidate_along(arc, to, min_max, [&](const Candidate& candidate) {
      visit(candidate, min_max, behind_worst(values_, to, min_max, candidate), captures);
    });
  });
}

template <class Visit>
void ConeSlacks::for_each_check(int32_t endpoint, Visit visit) {
  const Checks& checks = checker_.checks;
  checker_.for_each_comparison(checks.first_at(endpoint), checks.first_at(endpoint + 1), visit);
}

void ConeSlacks::settle_cone(int32_t first) {
  if (settled_in_[first] == round_) return;
  std::vector<std::pair<int32_t, bool>> open{{first, false}};  // a node, and whether its targets are listed
  while (!open.empty()) {
    const int32_t node = open.back().first;
    if (settled_in_[node] == round_) {
      open.pop_back();
    } else if (std::exchange(open.back().second, true)) {
      settle(node);
    } else {
      for_each_arc_from(node, [&](int32_t arc) {
        if (settled_in_[arc_target_[arc]] != round_) open.emplace_back(arc_target_[arc], false);
      });
    }
  }
}

void ConeSlacks::settle(int32_t node) {
  if (node % 16384 == 0) checker_.poll();
  const size_t first = lane_index(values_.row_start[node], 0);
  const size_t count = lane_index(values_.row_start[node + 1], 0) - first;
  if (merged_.size() < count) merged_.resize(count);
  for (size_t at = 0; at < count; ++at) merged_[at].clear();
  for_each_arc_from(node, [&](int32_t arc) {
    for_each_way(arc, [&](const Candidate& candidate, int min_max, double behind, Array<Rival> captures) {
      if (values_.begins_path(candidate)) {
        const Bound slack = slack_before(candidate, min_max, behind, captures);
        if (const Point own = clock_pin_of(values_, arc, candidate.from, min_max).at; own.row != kNone)
          merged_[2 * own.index() + min_max - first].push_back(
              {slack.value, slack.is_exact ? kNone : kInexact});
        return;
      }
      for (const Rival& capture : captures)
        merged_[2 * candidate.from.index() + min_max - first].push_back(
            {capture.behind + behind, capture.clock_path});
    });
  });
  endpoints_at_node_.for_each_target(node, [&](int32_t endpoint) {
    if (checker_.checks.endpoint_node[endpoint] != node) return;
    for_each_check(endpoint, [&](const Comparison& comparison) {
      merged_[2 * comparison.data.index() + comparison.min_max - first].push_back(
          demand_of(checker_, comparison));
    });
  });
  for (size_t at = 0; at < count; ++at)
    list_of_[first + at] = merged_[at].empty() ? 0 : lists_->add(merged_[at]);
  settled_in_[node] = round_;
}

// The slack at the pin that a candidate's arc leaves, for the paths along that candidate.
Bound ConeSlacks::slack_before(const Candidate& by, int min_max, double behind, Array<Rival> captures) {
  ClockPaths& clock_paths = checker_.clock_paths;
  const Rival own[] = {{0.0, checker_.has_pessimism() ? clock_paths.launching(by, min_max) : kNone}};
  Bound slack = worst_pair(
      clock_paths, values_.begins_path(by) ? own : checker_.launches().rivals(by.from, min_max), captures);
  slack.value = slack.value + behind - clock_pin_of(values_, by.arc, by.from, min_max).lag;
  return slack;
}

std::array<Bound, 4> ConeSlacks::at(int32_t pin) {
  if (size_t(pin) >= values_.pin_node.size()) throw std::out_of_range("no such pin");
  Launches& launches = checker_.launches();
  ClockPaths& clock_paths = checker_.clock_paths;
  std::array<Bound, 4> slacks;
  const auto lower = [&](Point at, int min_max, Bound slack) {
    slacks[lane_of(at.transition, min_max)].lower_to({slack.value + 0.0, slack.is_exact});
  };
  nodes_of_pin_.for_each_target(pin, [&](int32_t node) {
    if (values_.node_pin[node] != pin) return;
    settle_cone(node);
    values_.for_each_arrival(node, [&](Point at, int min_max) {
      const Array<Rival> captures = (*lists_)[list_of_[2 * at.index() + min_max]];
      if (!captures.empty())
        lower(at, min_max, worst_pair(clock_paths, launches.rivals(at, min_max), captures));
    });
  });
  arcs_from_pin_.for_each_target(pin, [&](int32_t arc) {
    if (!gives_pin_slack(values_, arc) || values_.arc_pin[arc] != pin) return;
    settle_cone(arc_target_[arc]);
    for_each_way(arc, [&](const Candidate& by, int min_max, double behind, Array<Rival> captures) {
      lower(by.from, min_max, slack_before(by, min_max, behind, captures));
    });
  });
  const Array<int32_t> endpoint_pin = checker_.checks.endpoint_pin;
  const auto endpoint = std::ranges::lower_bound(endpoint_pin, pin);
  if (endpoint != endpoint_pin.end() && *endpoint == pin)
    for_each_check(int32_t(endpoint - endpoint_pin.begin()), [&](const Comparison& each) {
      lower(each.data, each.min_max, {std::max(each.slack(checker_.gain(each)), each.floor)});
    });
  return slacks;
}

std::pair<std::vector<double>, std::vector<uint8_t>> ConeSlacks::at(Array<int32_t> pins) {
  std::vector<double> slacks;
  std::vector<uint8_t> is_exact(pins.size(), true);
  slacks.reserve(4 * pins.size());
  for (size_t row = 0; row < pins.size(); ++row) {
    if (row % 16384 == 0) checker_.poll();
    for (const Bound& slack : at(pins[row])) slacks.push_back(slack.value), is_exact[row] &= slack.is_exact;
  }
  return {std::move(slacks), std::move(is_exact)};
}

}  // namespace atlas::signoff
