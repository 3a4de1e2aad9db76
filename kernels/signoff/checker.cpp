#include "signoff/checker.hpp"

#include <stdexcept>
#include <tuple>

namespace atlas::signoff {
namespace {

constexpr int8_t kFirstDataCheck = 9;  // CheckKind.DATA_CHECK_HOLD, then DATA_CHECK_SETUP

Propagated with_slots(Propagated values) {
  if (values.is_whole()) return values;
  values.slot_of_node.assign(values.arcs.node_count(), kNone);
  for (size_t slot = 0; slot < values.nodes.size(); ++slot)
    values.slot_of_node.at(values.nodes[slot]) = int32_t(slot);
  return values;
}

bool reads_load(const Tables<double>& tables, int32_t table) {
  for (size_t axis = 3 * size_t(table); table >= 0 && axis < 3 * size_t(table + 1); ++axis)
    if (tables.shape[axis] > 0 && tables.argument[axis] == 2) return true;
  return false;
}

}  // namespace

Checker::Checker(Propagated values, Checks checks, std::function<void()> poll)
    : values(with_slots(std::move(values))), checks(checks), poll(std::move(poll)) {}

void Checker::forget_data() {
  launches_.reset();
  search_.points_visited = 0;
}

void Checker::forget() {
  forget_data();
  clock_paths.forget();
  has_pessimism_.reset();
  has_all_clock_paths_ = false;
}

// The spread only grows along a clock's path, so with none at its end there is none to give back.
bool Checker::can_have_crpr(int32_t relation, Point capture) const {
  return checks.earns_credit[relation] && capture.row != kNone && values.spread(capture) > 0;
}

bool Checker::has_pessimism() {
  std::tuple<int32_t, int32_t, int> last{kNone, kNone, 0};  // neighbouring checks mostly share their clock
  for (int32_t check = 0; !has_pessimism_ && check < check_count(); ++check) {
    const int32_t relation = checks.relation[check], node = checks.capture_node[check];
    if (node == kNone || !checks.earns_credit[relation]) continue;
    const std::tuple clock{node, checks.capture_tag[relation], int(checks.capture_transition[relation])};
    if (std::exchange(last, clock) == clock) continue;
    if (can_have_crpr(relation, values.point(node, std::get<1>(clock), std::get<2>(clock))))
      has_pessimism_ = true;
  }
  return *(has_pessimism_ = has_pessimism_.value_or(false));
}

std::optional<Comparison> Checker::compare(int32_t check) const {
  const int32_t relation = checks.relation[check], capture_node = checks.capture_node[check];
  const int min_max = checks.min_max(check);
  const int arrival_side = checks.same_min_max[relation] ? min_max : 1 - min_max;
  const int slew_side = checks.same_min_max_slew[relation] ? min_max : 1 - min_max;
  const int32_t data_node = checks.endpoint_node[checks.endpoint[check]];
  const Point data = values.point(data_node, checks.data_tag[relation], checks.data_transition[relation]);
  if (!values.has_arrival(data, min_max)) return {};

  Point capture;
  double capture_arrival = 0, margin = checks.margin[relation];
  if (capture_node != kNone) {
    capture = values.point(capture_node, checks.capture_tag[relation], checks.capture_transition[relation]);
    if (checks.capture_tag[relation] != kNone) {
      if (!values.has_arrival(capture, arrival_side)) return {};
      capture_arrival = values.arrival(capture, arrival_side);
    }
    const int32_t table = checks.table[relation];
    // Few tables read the load, and fetching it would cost a cache miss for every check.
    const double load =
        reads_load(values.arcs.tables, table)
            ? values.load[lane_index(checks.load_node[check], lane_of(data.transition, min_max))]
            : 0.0;
    margin +=
        look_up(values.arcs.tables, table, values.slew(capture, slew_side), values.slew(data, min_max), load);
  }
  const double lead = excess(capture_arrival, values.arrival(data, min_max), min_max);
  const double cycles = excess(checks.capture_shift[relation], checks.launch_shift[relation], min_max);
  if (checks.margin_if_late[relation] && lead + cycles >= checks.uncertainty[relation]) margin = 0;
  const double offset = cycles - checks.uncertainty[relation] - margin;
  const double floor = checks.borrows[relation] ? 0.0 : -INFINITY;
  return Comparison{check, relation, min_max, data, capture, capture_arrival, margin, lead, offset, floor};
}

// The related pin of a data check may carry a clock or data.
bool Checker::is_captured_by_data(const Comparison& comparison) const {
  if (checks.kind[comparison.relation] < kFirstDataCheck) return false;
  Candidate by = values.worst_candidate(comparison.capture, 1 - comparison.min_max);
  while (!values.begins_path(by)) by = values.worst_candidate(by.from, 1 - comparison.min_max);
  return values.role(by.arc) == kLaunch || values.role(by.arc) == kLatch;
}

// Many registers may send data to the related pin of a data check. The worst of them after CRPR counts.
CrprSearch::Launch Checker::capturing_launch(const Comparison& comparison) {
  const int min_max = comparison.min_max;
  if (!is_captured_by_data(comparison)) return {clock_paths.path_to(comparison.capture, 1 - min_max), 0.0};
  CrprSearch::Launch worst{kNone, 0.0};
  double least = INFINITY;
  for (const auto launch : search_.close_launches(comparison.capture, 1 - min_max)) {
    if (launch.behind >= least) break;
    poll();
    const double crpr =
        checks.data_is_clock[comparison.relation]
            ? clock_paths.crpr(clock_paths.path_to(comparison.data, min_max), launch.clock_path)
            : search_.gain(comparison.data, min_max, launch.clock_path);
    if (launch.behind + crpr < least) least = launch.behind + crpr, worst = launch;
  }
  return worst;
}

int32_t Checker::capture_path(const Comparison& comparison) {
  if (checks.data_is_clock[comparison.relation] || !can_have_crpr(comparison.relation, comparison.capture))
    return kNone;
  return capturing_launch(comparison).clock_path;
}

ClockPaths::Common Checker::fixed_crpr(const Comparison& comparison) {
  const int32_t relation = comparison.relation;
  const bool is_clock = checks.data_is_clock[relation];
  if (!(is_clock || checks.kind[relation] >= kFirstDataCheck) || !can_have_crpr(relation, comparison.capture))
    return {};
  const auto [capture, behind] = capturing_launch(comparison);
  ClockPaths::Common common;
  if (is_clock)
    common = clock_paths.common(clock_paths.path_to(comparison.data, comparison.min_max), capture);
  common.crpr += behind;
  return common;
}

// Searches are tried until they have cost as much as the launches of every point would.
double Checker::gain(const Comparison& comparison) {
  if (!can_have_crpr(comparison.relation, comparison.capture)) return 0.0;
  if (!values.is_whole()) throw std::logic_error("CRPR needs the values of every node");
  poll();
  const int32_t capture = capture_path(comparison);
  const double fixed = fixed_crpr(comparison).crpr;
  if (capture == kNone) return fixed;
  if (search_.points_visited > 4 * values.row_tag.size() + 65536) {
    const Bound found = launches().gain(comparison.data, comparison.min_max, {}, capture);
    if (found.is_exact) return found.value + fixed;
  }
  return search_.gain(comparison.data, comparison.min_max, capture) + fixed;
}

void Checker::find_all_clock_paths() {
  for (int32_t node = 0; size_t(node) < values.arcs.node_count(); ++node)
    for (int32_t arc = values.arcs.arc_start[node]; arc < values.arcs.arc_start[node + 1]; ++arc)
      if (values.role(arc) == kLaunch)
        values.for_each_arrival(node, [&](Point to, int min_max) {
          values.for_each_candidate_along(arc, to, min_max, [&](const Candidate& candidate) {
            clock_paths.launching(candidate, min_max);
          });
        });
  for_each_comparison(0, check_count(), [&](const Comparison& comparison) { capture_path(comparison); });
  clock_paths.find_subtrees();
  has_all_clock_paths_ = true;
}

Launches Checker::filtered_launches(PathFilter filter) {
  if (!values.is_whole()) throw std::logic_error("paths need the values of every node");
  if (has_pessimism() && !has_all_clock_paths_) find_all_clock_paths();
  return {values, clock_paths, has_pessimism(), std::move(filter), poll};
}

Launches& Checker::launches() {
  if (!launches_) launches_.emplace(filtered_launches({}));
  return *launches_;
}

bool Checker::same_group(const Comparison& a, const Comparison& b) const {
  return checks.endpoint[a.check] == checks.endpoint[b.check] && a.min_max == b.min_max &&
         checks.capture_clock[a.relation] == checks.capture_clock[b.relation];
}

CheckValues Checker::worst_checks(int32_t first, int32_t last) {
  CheckValues worst;
  std::vector<Comparison> group;
  for_each_comparison(first, last, [&](const Comparison& comparison) {
    if (!group.empty() && !same_group(group.back(), comparison)) add_worst(group, worst);
    group.push_back(comparison);
  });
  if (!group.empty()) add_worst(group, worst);
  return worst;
}

// CRPR only improves a slack, so a check that is no worse without it needs no search.
void Checker::add_worst(std::vector<Comparison>& group, CheckValues& worst) {
  std::iter_swap(group.begin(), std::ranges::min_element(group, {}, [](auto& each) { return each.slack(); }));
  double least = INFINITY;
  int32_t check = kNone;
  for (const Comparison& comparison : group) {
    if (!(std::max(comparison.slack(), comparison.floor) < least)) continue;
    const double slack = std::max(comparison.slack(gain(comparison)), comparison.floor);
    if (slack < least) least = slack, check = comparison.check;
  }
  if (check != kNone) {
    worst.checks.push_back(check);
    worst.values.push_back(least + 0.0);
  }
  group.clear();
}

std::vector<double> Checker::endpoint_slacks(Array<int32_t> endpoints) {
  std::vector<double> slacks(2 * endpoints.size(), INFINITY);
  for (size_t row = 0; row < endpoints.size(); ++row) {
    const CheckValues worst =
        worst_checks(checks.first_at(endpoints[row]), checks.first_at(endpoints[row] + 1));
    for (size_t each = 0; each < worst.checks.size(); ++each) {
      double& slack = slacks[2 * row + (checks.min_max(worst.checks[each]) == kMin)];
      slack = std::min(slack, worst.values[each]);
    }
  }
  return slacks;
}

std::vector<double> Checker::check_slacks(Array<bool> wanted, Array<uint8_t> starts) {
  std::vector<double> slacks(check_count(), INFINITY);
  std::optional<Launches> filtered;
  if (!starts.empty()) filtered.emplace(filtered_launches({starts, {}}));
  for_each_comparison(0, check_count(), [&](const Comparison& each) {
    if (!wanted[each.check]) return;
    const double gained = filtered
                              ? filtered->gain(each.data, each.min_max, {0, true}, capture_path(each)).value +
                                    fixed_crpr(each).crpr
                              : gain(each);
    slacks[each.check] = std::max(each.slack(gained), each.floor) + 0.0;
  });
  return slacks;
}

CheckValues Checker::offsets() {
  CheckValues present;
  for_each_comparison(0, check_count(), [&](const Comparison& comparison) {
    present.checks.push_back(comparison.check);
    present.crpr.push_back(gain(comparison));
    present.values.push_back(comparison.offset + present.crpr.back());
  });
  return present;
}

CheckValues Checker::latch_overruns() {
  CheckValues present;
  for_each_comparison(0, check_count(), [&](const Comparison& comparison) {
    const double crpr = gain(comparison);
    double overrun = NAN;
    if (!checks.borrows[comparison.relation] && comparison.slack(crpr) < 0) {
      const int32_t capture = capture_path(comparison);
      overrun =
          capture == kNone ? crpr : search_.latest_through(comparison.data, capture, -comparison.slack());
    }
    present.checks.push_back(comparison.check);
    present.crpr.push_back(crpr);
    present.values.push_back(overrun);
  });
  return present;
}

}  // namespace atlas::signoff
