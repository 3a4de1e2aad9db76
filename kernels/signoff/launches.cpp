#include "signoff/launches.hpp"

namespace atlas::signoff {
namespace {

constexpr Rival kWorstPathOnly{0.0, kNone};

bool lists_pin(Array<uint8_t> list, int32_t pin, int transition) {
  return pin != kNone && (list[pin] >> transition & 1);
}

// The nodes that lie at or after a listed pin, on any edge and in any tag.
std::vector<bool> nodes_after(const Propagated& values, Array<uint8_t> list) {
  std::vector<bool> follows(list.empty() ? 0 : values.arcs.node_count());
  const auto is_listed = [&](int32_t pin) { return pin != kNone && list[pin]; };
  for (size_t node = 0; node < follows.size(); ++node) {
    bool found = is_listed(values.node_pin[node]);
    for (int32_t arc = values.arcs.arc_start[node]; !found && arc < values.arcs.arc_start[node + 1]; ++arc)
      found = is_listed(values.arc_pin[arc]) ||
              (values.role(arc) == kPlain && follows[values.arcs.arc_source[arc]]);
    follows[node] = found;
  }
  return follows;
}

}  // namespace

Launches::Launches(const Propagated& values, ClockPaths& clock_paths, bool with_crpr, PathFilter filter,
                   const std::function<void()>& poll)
    : values_(values),
      clock_paths_(clock_paths),
      with_crpr_(with_crpr),
      filter_(std::move(filter)),
      poll_(poll),
      list_of_(4 * (filter_.throughs.size() + 1)) {
  for (const Array<uint8_t> list : filter_.throughs) follows_.push_back(nodes_after(values, list));
  follows_.push_back(nodes_after(values, filter_.starts));
}

// False where no listed pin lies before the node, which spares the walk through most of a design.
bool Launches::may_meet(Unmet unmet, int32_t node) const {
  return (unmet.throughs == 0 || follows_[unmet.throughs - 1][node]) &&
         (!unmet.start || follows_.back()[node]);
}

// Each list is taken as met at the last pin that it names, so a path meets the filter in one way only.
Unmet Launches::after(Unmet unmet, int32_t pin, int transition) const {
  while (unmet.throughs > 0 && lists_pin(filter_.throughs[unmet.throughs - 1], pin, transition))
    --unmet.throughs;
  return unmet;
}

void Launches::list_branches(Point at, int min_max, Unmet unmet, std::vector<Branch>& branches) {
  candidates_.clear();
  const double worst = values_.list_candidates(at, min_max, candidates_);
  for (const Candidate& candidate : candidates_) {
    Branch branch{candidate, excess(worst, candidate.arrival(), min_max), values_.begins_path(candidate),
                  unmet, kNone};
    if (!unmet.is_empty()) {
      const Point from = candidate.from;
      const int32_t pin = candidate.arc == kNone ? kNone : values_.arc_pin[candidate.arc];
      branch.unmet = after(unmet, pin, from.transition);
      if (!branch.begins_path) {
        branch.unmet = after(branch.unmet, values_.node_pin[from.node], from.transition);
        if (!may_meet(branch.unmet, from.node)) continue;
      } else if (branch.unmet.throughs > 0 ||
                 (unmet.start && !lists_pin(filter_.starts, pin, from.transition) &&
                  !lists_pin(filter_.starts, values_.node_pin[at.node], at.transition))) {
        continue;
      }
    }
    if (branch.begins_path && with_crpr_) branch.clock_path = clock_paths_.launching(candidate, min_max);
    branches.push_back(branch);
  }
}

uint32_t& Launches::list_of(Point at, int min_max, Unmet unmet) {
  std::vector<uint32_t>& by_point = list_of_[4 * unmet.throughs + 2 * unmet.start + min_max];
  if (by_point.empty()) by_point.resize(2 * values_.row_tag.size());
  return by_point[at.index()];
}

Array<Rival> Launches::rivals(Point at, int min_max, Unmet unmet) {
  if (unmet.is_empty() && !with_crpr_) return {&kWorstPathOnly, 1};
  if (!may_meet(unmet, at.node)) return {};
  if (!list_of(at, min_max, unmet)) {
    visits_.clear(), branches_.clear();  // an interrupt may have left some
    begin_visit(at, min_max, unmet);
  }
  while (!visits_.empty() && !list_of(at, min_max, unmet)) {
    if (visits_.back().next_branch == branches_.size()) {
      end_visit(min_max);
      continue;
    }
    const Branch& branch = branches_[visits_.back().next_branch++];
    const bool needs_list = !branch.begins_path && (with_crpr_ || !branch.unmet.is_empty());
    if (needs_list && !list_of(branch.candidate.from, min_max, branch.unmet))
      begin_visit(branch.candidate.from, min_max, branch.unmet);
  }
  return lists_[list_of(at, min_max, unmet)];
}

void Launches::begin_visit(Point at, int min_max, Unmet unmet) {
  visits_.push_back({at, unmet, branches_.size(), branches_.size()});
  list_branches(at, min_max, unmet, branches_);
}

void Launches::end_visit(int min_max) {
  const Visit visit = visits_.back();
  merged_.clear();
  for (const Branch& branch : std::span(branches_).subspan(visit.first_branch)) {
    if (branch.begins_path) {
      merged_.push_back({branch.behind, branch.clock_path});
    } else {
      for (const Rival& rival : rivals(branch.candidate.from, min_max, branch.unmet))  // made by now
        merged_.push_back({branch.behind + rival.behind, rival.clock_path});
    }
  }
  const uint32_t list = list_of(visit.at, min_max, visit.unmet) = lists_.add(merged_);
  branches_.resize(visit.first_branch);
  visits_.pop_back();
  if (list % 65536 == 0) poll_();
}

Bound Launches::gain(Point at, int min_max, Unmet unmet, int32_t capture) {
  if (unmet.is_empty() && capture == kNone) return {0.0};
  const Rival captures[] = {{0.0, capture}};
  return worst_pair(clock_paths_, rivals(at, min_max, unmet), captures);
}

}  // namespace atlas::signoff
