#include "edits/slack_totals.hpp"

namespace atlas::edits {
namespace {

using signoff::Checks;
using signoff::kNone;

constexpr int kNodesPerCheck = 3;

int32_t node_read(const Checks& checks, int32_t check, int which) {
  if (which == 0) return checks.endpoint_node[checks.endpoint[check]];
  return which == 1 ? checks.capture_node[check] : checks.load_node[check];
}

std::vector<int32_t> first_checks(const Checks& checks) {
  std::vector<int32_t> first(2 * checks.endpoint_pin.size() + 1);
  for (size_t check = 0; check < checks.relation.size(); ++check)
    ++first[2 * size_t(checks.endpoint[check]) + (checks.min_max(check) == kMin) + 1];
  std::partial_sum(first.begin(), first.end(), first.begin());
  return first;
}

Fanout readers_of(const Checker& checker, const std::vector<int32_t>& first_check) {
  std::vector<int32_t> start{0}, nodes;
  for (size_t at = 0; at + 2 < first_check.size(); at += 2) {
    for (int32_t check = first_check[at]; check < first_check[at + 2]; ++check) {
      for (int which = 0; which < kNodesPerCheck; ++which) {
        const int32_t node = node_read(checker.checks, check, which);
        if (std::find(nodes.begin() + start.back(), nodes.end(), node) == nodes.end()) nodes.push_back(node);
      }
    }
    start.push_back(nodes.size());
  }
  return {int(checker.values.arcs.node_count()), int(start.size()) - 1,
          [&](int endpoint) { return start[endpoint]; }, [&](int at) { return nodes[at]; }};
}

}  // namespace

SlackTotals::SlackTotals(const Checker& checker)
    : first_check_(first_checks(checker.checks)), readers_(readers_of(checker, first_check_)) {}

void SlackTotals::make_stale(Side& side, int32_t endpoint) {
  if (side.tree.empty()) return;  // never asked for
  const State before = std::exchange(side.state[endpoint], kStale);
  side.with_crpr -= before == kWithCrpr;
  if (before != kStale) side.stale.push_back(endpoint);
}

void SlackTotals::note_nodes(const Checker& checker, Array<int32_t> nodes) {
  for (const int32_t node : nodes)
    readers_.for_each_target(node, [&](int endpoint) {
      for (Side& side : sides_) make_stale(side, endpoint);
    });
  if (!sides_[kMin].with_crpr && !sides_[kMax].with_crpr) return;

  // With CRPR a path that is not the latest can be the worst, so a change counts even where it dies out.
  const ArcModel& arcs = checker.values.arcs;
  if (!successors_)
    successors_.emplace(
        int(arcs.node_count()), int(arcs.node_count()), [&](int node) { return arcs.arc_start[node]; },
        [&](int arc) { return arcs.arc_source[arc]; });
  for (const int32_t node : successors_->cone(nodes))
    readers_.for_each_target(node, [&](int endpoint) {
      for (Side& side : sides_)
        if (side.with_crpr && side.state[endpoint] == kWithCrpr) make_stale(side, endpoint);
    });
}

void SlackTotals::note_endpoints(const Checker& checker, Array<int32_t> endpoints) {
  for (const int32_t endpoint : endpoints) {
    const size_t at = 2 * size_t(endpoint);
    for (int32_t check = first_check_.at(at); check < first_check_.at(at + 2); ++check)
      for (int which = 0; which < kNodesPerCheck; ++which)
        if (const int32_t node = node_read(checker.checks, check, which); node != kNone)
          readers_.link(node, endpoint);
    for (Side& side : sides_) make_stale(side, endpoint);
  }
}

void SlackTotals::note_arc(int32_t source, int32_t target) {
  if (successors_) successors_->link(source, target);
}

void SlackTotals::store(Side& side, int32_t endpoint, double slack) {
  Entry entry{slack + 0.0, std::min(slack, 0.0) + 0.0};
  for (size_t at = side.state.size() + endpoint; std::exchange(side.tree[at], entry) != entry && (at /= 2);) {
    const Entry &left = side.tree[2 * at], &right = side.tree[2 * at + 1];
    entry = {std::min(left.least, right.least), left.negative + right.negative};
  }
}

SlackTotals::Side& SlackTotals::refreshed(const Checker& checker, int min_max) {
  Side& side = sides_[min_max];
  if (side.tree.empty()) {
    const size_t count = first_check_.size() / 2;
    side.tree.resize(2 * count + 2), side.state.resize(count, kStale);
    side.stale.resize(count), side.is_listed_negative.resize(count);
    std::iota(side.stale.begin(), side.stale.end(), 0);
  }
  for (const int32_t endpoint : side.stale) {
    double slack = INFINITY;
    bool may_gain = false;
    const auto [first, last] = checks_of(endpoint, min_max);
    checker.for_each_comparison(first, last, [&](const signoff::Comparison& each) {
      slack = std::min(slack, std::max(each.slack(), each.floor));
      may_gain |= checker.can_have_crpr(each.relation, each.capture);
    });
    store(side, endpoint, slack);
    side.state[endpoint] = may_gain ? kBound : kExact;
    if (may_gain && slack < 0 && !side.is_listed_negative[endpoint]) {
      side.is_listed_negative[endpoint] = true;
      side.negative_bounds.push_back(endpoint);
    }
  }
  side.stale.clear();
  return side;
}

void SlackTotals::apply_crpr(Checker& checker, int min_max, int32_t endpoint) {
  const auto [first, last] = checks_of(endpoint, min_max);
  Side& side = sides_[min_max];
  store(side, endpoint, std::ranges::min(checker.worst_checks(first, last).values));
  side.state[endpoint] = kWithCrpr;
  ++side.with_crpr;
}

double SlackTotals::worst(Checker& checker, int min_max) {
  Side& side = refreshed(checker, min_max);
  while (std::isfinite(side.tree[1].least)) {
    size_t at = 1;
    while (at < side.state.size()) at = 2 * at + (side.tree[2 * at].least != side.tree[at].least);
    const auto endpoint = int32_t(at - side.state.size());
    if (side.state[endpoint] != kBound) break;
    apply_crpr(checker, min_max, endpoint);
  }
  return side.tree[1].least;
}

double SlackTotals::total_negative(Checker& checker, int min_max) {
  Side& side = refreshed(checker, min_max);
  for (; !side.negative_bounds.empty(); side.negative_bounds.pop_back()) {
    const int32_t endpoint = side.negative_bounds.back();
    if (side.state[endpoint] == kBound) apply_crpr(checker, min_max, endpoint);
    side.is_listed_negative[endpoint] = false;
  }
  return side.tree[1].negative;
}

}  // namespace atlas::edits
