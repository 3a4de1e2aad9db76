#include "signoff/pin_slacks.hpp"

#include <stdexcept>

namespace atlas::signoff {
namespace {

// What a check asks of the worst arrival at its endpoint. A latch that borrows lends exactly what that
// arrival needs, and the same to every other path.
Rival demand_of(Checker& checker, const Comparison& comparison) {
  const int32_t capture = checker.capture_path(comparison);
  const double crpr = capture == kNone ? checker.gain(comparison) : 0.0;
  double slack = comparison.slack(crpr);
  if (slack < comparison.floor)
    slack =
        capture == kNone ? comparison.floor : std::max(slack, comparison.floor - checker.gain(comparison));
  return {slack, capture};
}

// A register ignores the buffers of an ideal clock, but the arrival at its clock pin includes them. As in
// OpenSTA, the slack at that pin is the slack of that arrival.
double ideal_clock_lag(const Propagated& values, int32_t arc, Point seen, int min_max) {
  const int32_t node = values.pin_node[values.arc_pin[arc]];
  if (values.role(arc) != kLaunch || node == seen.node) return 0.0;
  const Point own = values.point(node, values.row_tag[seen.row], seen.transition);
  if (!values.has_arrival(own, min_max) || !values.has_arrival(seen, min_max)) return 0.0;
  return excess(values.arrival(own, min_max), values.arrival(seen, min_max), min_max);
}

// Paths end at a latch's data pin, so its arc to the output gives that pin no slack.
bool gives_pin_slack(const Propagated& values, int32_t arc) {
  return values.arc_pin[arc] != kNone && values.role(arc) <= kLaunch;
}

// Items with the key kNone go into one more group, after the others.
template <class KeyOf>
lowering::Grouped grouped(size_t items, size_t keys, KeyOf key_of) {
  std::vector<int32_t> key(items);
  for (size_t item = 0; item < items; ++item)
    key[item] = key_of(item) == kNone ? int32_t(keys) : key_of(item);
  return {key, keys + 1};
}

Array<int32_t> members(const lowering::Grouped& groups, int32_t key) {
  return {groups.items.data() + groups.start[key], groups.items.data() + groups.start[key + 1]};
}

}  // namespace

void find_check_slacks(Checker& checker, Array<int32_t> first_row, std::span<double> slacks) {
  const Propagated& values = checker.values;
  std::ranges::fill(slacks, INFINITY);
  checker.for_each_comparison(0, checker.check_count(), [&](const Comparison& comparison) {
    const Point data = comparison.data;
    const int32_t row = first_row[checker.checks.endpoint[comparison.check]] + data.row -
                        values.row_start[values.slot(data.node)];
    double& slack = slacks[lane_index(row, lane_of(data.transition, comparison.min_max))];
    slack = std::min(slack, std::max(comparison.slack(), comparison.floor) + 0.0);
  });
}

std::vector<double> gather_pin_slacks(const Checker& checker, Array<double> node_slack,
                                      Array<int32_t> first_row, Array<double> use_slack) {
  const Propagated& values = checker.values;
  std::vector<double> slacks(4 * values.pin_node.size(), INFINITY);
  const auto lower = [&](int32_t pin, Array<double> rows, int32_t first, int32_t last) {
    for (size_t at = lane_index(first, 0); at < lane_index(last, 0); ++at)
      slacks[lane_index(pin, at % 4)] = std::min(slacks[lane_index(pin, at % 4)], rows[at]);
  };
  for (size_t node = 0; node < values.node_pin.size(); ++node)
    if (values.node_pin[node] != kNone)
      lower(values.node_pin[node], node_slack, values.row_start[node], values.row_start[node + 1]);
  const auto arcs = int32_t(values.arc_pin.size());
  for (int32_t arc = 0; arc < arcs; ++arc) {
    if (!gives_pin_slack(values, arc)) continue;
    const int32_t pin = values.arc_pin[arc], source = values.arcs.arc_source[arc];
    if (values.role(arc) == kPlain) {
      lower(pin, use_slack, first_row[arc], first_row[arc + 1]);
      continue;
    }
    values.for_each_arrival(source, [&](Point at, int min_max) {
      const int lane = lane_of(at.transition, min_max);
      const double seen = use_slack[lane_index(first_row[arc] + at.row - values.row_start[source], lane)];
      double& slack = slacks[lane_index(pin, lane)];
      slack = std::min(slack, seen - ideal_clock_lag(values, arc, at, min_max));
    });
  }
  for (size_t endpoint = 0; endpoint < checker.checks.endpoint_pin.size(); ++endpoint)
    lower(checker.checks.endpoint_pin[endpoint], use_slack, first_row[arcs + endpoint],
          first_row[arcs + endpoint + 1]);
  return slacks;
}

ConeSlacks::ConeSlacks(Checker& checker)
    : checker_(checker),
      values_(checker.values),
      arc_target_(values_.arc_pin.size()),
      arcs_from_node_(grouped(arc_target_.size(), values_.node_pin.size(),
                              [&](size_t arc) {
                                return values_.arc_role[arc] == kPlain ? values_.arcs.arc_source[arc] : kNone;
                              })),
      arcs_from_pin_(
          grouped(arc_target_.size(), values_.pin_node.size(),
                  [&](size_t arc) { return gives_pin_slack(values_, arc) ? values_.arc_pin[arc] : kNone; })),
      nodes_of_pin_(grouped(values_.node_pin.size(), values_.pin_node.size(),
                            [&](size_t node) { return values_.node_pin[node]; })),
      endpoints_at_node_(checker.checks.endpoint_node, values_.node_pin.size()),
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

// Calls `visit(candidate, min/max, behind, captures)` for each way through an arc whose target is settled.
template <class Visit>
void ConeSlacks::for_each_use(int32_t arc, Visit visit) {
  values_.for_each_arrival(arc_target_[arc], [&](Point to, int min_max) {
    const Array<Rival> captures = (*lists_)[list_of_[2 * to.index() + min_max]];
    if (captures.empty()) return;
    values_.for_each_candidate_along(arc, to, min_max, [&](const Candidate& candidate) {
      const double behind = excess(values_.arrival(to, min_max), candidate.arrival(), min_max);
      visit(candidate, min_max, std::max(behind, 0.0), captures);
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
  std::vector<std::pair<int32_t, size_t>> open{{first, 0}};  // a node, and the next of its arcs
  while (!open.empty()) {
    const int32_t node = open.back().first;
    const Array<int32_t> arcs = members(arcs_from_node_, node);
    if (open.back().second == arcs.size()) {
      settle(node);
      open.pop_back();
    } else if (const int32_t target = arc_target_[arcs[open.back().second++]];
               settled_in_[target] != round_) {
      open.emplace_back(target, 0);
    }
  }
}

void ConeSlacks::settle(int32_t node) {
  if (node % 16384 == 0) checker_.poll();
  const size_t first = lane_index(values_.row_start[node], 0);
  const size_t count = lane_index(values_.row_start[node + 1], 0) - first;
  if (merged_.size() < count) merged_.resize(count);
  for (size_t at = 0; at < count; ++at) merged_[at].clear();
  for (const int32_t arc : members(arcs_from_node_, node))
    for_each_use(arc, [&](const Candidate& candidate, int min_max, double behind, Array<Rival> captures) {
      for (const Rival& capture : captures)
        merged_[2 * candidate.from.index() + min_max - first].push_back(
            {capture.behind + behind, capture.clock_path});
    });
  for (const int32_t endpoint : members(endpoints_at_node_, node))
    for_each_check(endpoint, [&](const Comparison& comparison) {
      merged_[2 * comparison.data.index() + comparison.min_max - first].push_back(
          demand_of(checker_, comparison));
    });
  for (size_t at = 0; at < count; ++at)
    list_of_[first + at] = merged_[at].empty() ? 0 : lists_->add(merged_[at]);
  settled_in_[node] = round_;
}

std::array<Bound, 4> ConeSlacks::at(int32_t pin) {
  if (size_t(pin) >= values_.pin_node.size()) throw std::out_of_range("no such pin");
  Launches& launches = checker_.launches();
  ClockPaths& clock_paths = checker_.clock_paths;
  std::array<Bound, 4> slacks;
  const auto lower = [&](Point at, int min_max, Bound slack, double more) {
    slacks[lane_of(at.transition, min_max)].lower_to({slack.value + more + 0.0, slack.is_exact});
  };
  for (const int32_t node : members(nodes_of_pin_, pin)) {
    settle_cone(node);
    values_.for_each_arrival(node, [&](Point at, int min_max) {
      const Array<Rival> captures = (*lists_)[list_of_[2 * at.index() + min_max]];
      if (!captures.empty())
        lower(at, min_max, worst_pair(clock_paths, launches.rivals(at, min_max), captures), 0);
    });
  }
  for (const int32_t arc : members(arcs_from_pin_, pin)) {
    settle_cone(arc_target_[arc]);
    for_each_use(arc, [&](const Candidate& by, int min_max, double behind, Array<Rival> captures) {
      const Rival own[] = {{0.0, checker_.has_pessimism() ? clock_paths.launching(by, min_max) : kNone}};
      Bound slack = worst_pair(clock_paths, values_.begins_path(by) ? own : launches.rivals(by.from, min_max),
                               captures);
      slack.value += behind;
      lower(by.from, min_max, slack, -ideal_clock_lag(values_, arc, by.from, min_max));
    });
  }
  const Array<int32_t> endpoint_pin = checker_.checks.endpoint_pin;
  const auto endpoint = std::ranges::lower_bound(endpoint_pin, pin);
  if (endpoint != endpoint_pin.end() && *endpoint == pin)
    for_each_check(int32_t(endpoint - endpoint_pin.begin()), [&](const Comparison& each) {
      lower(each.data, each.min_max, {std::max(each.slack(checker_.gain(each)), each.floor)}, 0);
    });
  return slacks;
}

}  // namespace atlas::signoff
