#include "signoff/checker.hpp"

#include <array>
#include <stdexcept>
#include <tuple>

namespace atlas::signoff {

Checker::Checker(Propagated values, Checks checks, std::function<void()> poll)
    : values_(std::move(values)), checks_(checks), poll_(std::move(poll)) {
  if (values_.is_whole()) return;
  values_.slot_of_node.assign(values_.node_count(), kNone);
  for (size_t slot = 0; slot < values_.nodes.size(); ++slot)
    values_.slot_of_node.at(values_.nodes[slot]) = int32_t(slot);
}

// The spread only grows along a clock's path, so with none at its end there is none to give back.
bool Checker::earns_credit(int32_t relation, Point capture) const {
  return checks_.earns_credit[relation] && capture.row != kNone && values_.spread(capture) > 0;
}

bool Checker::has_pessimism() const {
  std::tuple<int32_t, int32_t, int> last{kNone, kNone, 0};  // neighbouring checks mostly share their clock
  for (size_t check = 0; check < checks_.relation.size(); ++check) {
    const int32_t relation = checks_.relation[check], node = checks_.capture_node[check];
    if (node == kNone || !checks_.earns_credit[relation]) continue;
    const std::tuple clock{node, checks_.capture_tag[relation], int(checks_.capture_transition[relation])};
    if (std::exchange(last, clock) == clock) continue;
    if (earns_credit(relation, values_.point(node, std::get<1>(clock), std::get<2>(clock)))) return true;
  }
  return false;
}

void Checker::start_only_at(Array<bool> nodes, Array<bool> arcs, Array<bool> relations) {
  if (nodes.size() != values_.node_count() || arcs.size() != values_.arc_source.size() ||
      relations.size() != checks_.kind.size())
    throw std::invalid_argument("a flag is needed for each node, arc and relation");
  Starts starts{{nodes.begin(), nodes.end()}, {arcs.begin(), arcs.end()}, {nodes.begin(), nodes.end()}};
  for (size_t node = 0; node < nodes.size(); ++node)
    for (int32_t arc = values_.arc_start[node]; arc < values_.arc_start[node + 1]; ++arc)
      if (values_.arc_role[arc] == kPlain ? starts.reached[values_.arc_source[arc]] : arcs[arc])
        starts.reached[node] = true;
  starts_ = std::move(starts);
  starts_anywhere_.assign(relations.begin(), relations.end());
}

// Checks are in the order of their pins, so their nodes are scattered. A node's rows are found a step
// earlier. It must be inlined: GCC drops a call to a function that only prefetches.
ATLAS_INLINE void Checker::prefetch_after(size_t check) const {
  constexpr size_t kStep = 16;
  if (check + 2 * kStep >= checks_.endpoint.size() || !values_.is_whole()) return;
  const auto nodes_of = [&](size_t each) {
    return std::array{checks_.endpoint_node[checks_.endpoint[each]], std::max(checks_.capture_node[each], 0)};
  };
  for (const int32_t node : nodes_of(check + 2 * kStep)) {
    __builtin_prefetch(values_.row_start.data() + node);
    __builtin_prefetch(values_.slews.data() + corner(node, 0, 0));
  }
  for (const int32_t node : nodes_of(check + kStep)) {
    __builtin_prefetch(values_.row_tag.data() + values_.row_start[node]);
    __builtin_prefetch(values_.arrivals.data() + corner(values_.row_start[node], 0, 0));
  }
}

std::optional<Checker::Comparison> Checker::compare(int32_t check) const {
  const int32_t relation = checks_.relation[check], capture_node = checks_.capture_node[check];
  const int analysis = checks_.kind[relation] % 2 == 0 ? kLate : kEarly, other = 1 - analysis;
  const int32_t data_node = checks_.endpoint_node[checks_.endpoint[check]];
  const Point data = values_.point(data_node, checks_.data_tag[relation], checks_.data_transition[relation]);
  if (!values_.has_arrival(data, analysis)) return {};

  Point capture;
  double capture_arrival = 0, margin = checks_.margin[relation];
  if (capture_node != kNone) {
    capture =
        values_.point(capture_node, checks_.capture_tag[relation], checks_.capture_transition[relation]);
    if (checks_.capture_tag[relation] != kNone) {
      if (!values_.has_arrival(capture, other)) return {};
      capture_arrival = values_.arrival(capture, other);
    }
    const int32_t table = checks_.table[relation];
    // Few tables read the load, and fetching it would cost a cache miss for every check.
    const size_t at = corner(checks_.load_node[check], data.transition, analysis);
    const double load = values_.reads_third_argument(table) ? values_.load[at] : 0.0;
    margin += values_.look_up(table, values_.slew(capture, other), values_.slew(data, analysis), load);
  }
  const double lead = excess(capture_arrival, values_.arrival(data, analysis), analysis);
  const double cycles = excess(checks_.capture_shift[relation], checks_.launch_shift[relation], analysis);
  const double offset = cycles - checks_.uncertainty[relation] - margin;
  return Comparison{check, relation, analysis, data, capture, capture_arrival, margin, lead, offset};
}

Search::Found Checker::worst_path(const Comparison& comparison, bool must_trace) {
  const auto [relation, analysis] = std::pair(comparison.relation, comparison.analysis);
  const Starts* starts = starts_ && !starts_anywhere_[relation] ? &*starts_ : nullptr;
  const bool earns = earns_credit(relation, comparison.capture);
  if (!earns && !starts && !must_trace) return {.loss = 0.0};
  if (!values_.is_whole()) throw std::logic_error("paths need the values of every node");
  poll_();

  const int32_t capture = earns ? clock_paths_.path_to(comparison.capture, 1 - analysis) : kNone;
  if (!checks_.data_is_clock[relation]) return search_.run(comparison.data, analysis, capture, starts);
  Search::Found found = search_.run(comparison.data, analysis, kNone, starts);
  if (earns) found.credit = clock_paths_.credit(clock_paths_.path_to(comparison.data, analysis), capture);
  found.loss += found.credit;
  return found;
}

bool Checker::same_group(int32_t first, int32_t second) const {
  const int32_t a = checks_.relation[first], b = checks_.relation[second];
  return checks_.endpoint[first] == checks_.endpoint[second] && checks_.kind[a] % 2 == checks_.kind[b] % 2 &&
         checks_.capture_clock[a] == checks_.capture_clock[b];
}

CheckValues Checker::worst_checks(Array<bool> wanted) {
  const auto count = int32_t(checks_.relation.size());
  if (!wanted.empty() && wanted.size() != size_t(count))
    throw std::invalid_argument("a flag is needed per check");
  CheckValues worst;
  std::vector<Comparison> group;
  for (int32_t check = 0; check < count; ++check) {
    if (wanted.empty()) prefetch_after(check);
    if (wanted.empty() || wanted[check])
      if (const auto comparison = compare(check)) group.push_back(*comparison);
    if (check + 1 == count || !same_group(check, check + 1)) add_worst(group, worst);
  }
  return worst;
}

// Removing pessimism only improves a slack, so a check that is no worse without it needs no search.
void Checker::add_worst(std::vector<Comparison>& group, CheckValues& worst) {
  if (group.empty()) return;
  const auto is_worse = [](const Comparison& a, const Comparison& b) {
    return a.lead + a.offset < b.lead + b.offset;
  };
  std::iter_swap(group.begin(), std::min_element(group.begin(), group.end(), is_worse));
  double least = INFINITY;
  int32_t check = kNone;
  for (const Comparison& comparison : group) {
    const double floor = checks_.borrows[comparison.relation] ? 0.0 : -INFINITY;
    if (!(std::max(comparison.lead + comparison.offset, floor) < least)) continue;
    const double slack =
        std::max(comparison.lead + (comparison.offset + worst_path(comparison, false).loss), floor);
    if (slack < least) least = slack, check = comparison.check;
  }
  if (check != kNone) {
    worst.checks.push_back(check);
    worst.values.push_back(least + 0.0);
  }
  group.clear();
}

CheckValues Checker::offsets() {
  CheckValues present;
  for (int32_t check = 0; check < int32_t(checks_.relation.size()); ++check) {
    const auto comparison = compare(check);
    if (!comparison) continue;
    const double loss = worst_path(*comparison, false).loss;
    present.checks.push_back(check);
    present.values.push_back(comparison->offset + loss);
    present.credits.push_back(loss);
  }
  return present;
}

Trace Checker::trace(int32_t check) {
  const auto comparison = size_t(check) < checks_.relation.size() ? compare(check) : std::nullopt;
  const Search::Found found = comparison ? worst_path(*comparison, true) : Search::Found{};
  if (found.step == kNone) throw std::invalid_argument("no path leads to that check");

  Trace trace;
  const auto add = [&](Point at, double arrival) {
    trace.nodes.push_back(at.node);
    trace.transitions.push_back(at.transition);
    trace.arrivals.push_back(arrival);
  };
  const Offer& beginning = found.beginning;
  if (beginning.arc != kNone && values_.arc_role[beginning.arc] != kGenerate) {
    add(beginning.from, beginning.departure);
    trace.arcs.push_back(beginning.arc);
  }
  double arrival = beginning.arrival();
  for (int32_t index = found.step; index != kNone; index = search_.step(index).next) {
    const Search::Step& step = search_.step(index);
    add(step.at, arrival);
    if (step.arc != kNone) trace.arcs.push_back(step.arc);
    arrival += step.delay;
  }
  trace.capture_arrival = comparison->capture_arrival;
  trace.margin = comparison->margin;
  trace.credit = found.credit;
  trace.slack = comparison->lead + (comparison->offset + found.loss);
  return trace;
}

}  // namespace atlas::signoff
