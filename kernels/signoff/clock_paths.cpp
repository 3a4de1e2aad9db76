#include "signoff/clock_paths.hpp"

#include <unordered_set>
#include <utility>

namespace atlas::signoff {

int32_t ClockPaths::path_to(Point end, int min_max) {
  std::vector<std::pair<Point, Candidate>> unknown;
  int32_t link = kNone;
  for (Point at = end; at.row != kNone; at = unknown.back().second.from) {
    const auto known = link_at_.find(2 * at.index() + min_max);
    if (known != link_at_.end()) {
      link = known->second;
      break;
    }
    unknown.emplace_back(at, values_.worst_candidate(at, min_max));
  }
  for (; !unknown.empty(); unknown.pop_back())
    link = add_link(unknown.back().first, min_max, link, unknown.back().second);
  return link;
}

int32_t ClockPaths::launching(const Candidate& candidate, int min_max) {
  if (values_.role(candidate.arc) != kLaunch) return kNone;
  int32_t path = path_to(candidate.from, min_max);
  // As in OpenSTA, a register that feeds itself gets no CRPR for the wire to its clock pin, if only a derate
  // makes that wire's min and max differ. Where their slews are equal, so are their delays before derating.
  const Link& last = links_[path];
  if (last.previous != kNone && values_.arcs.is_wire(last.arc) &&
      values_.slew(last.at, kMin) == values_.slew(last.at, kMax)) {
    path = last.previous;
    // The delay that the load gives a clock port's driving cell counts as part of that wire.
    const Link& drive = links_[path];
    if (drive.previous != kNone && values_.node_pin[drive.at.node] == kNone &&
        values_.role(drive.arc) == kPlain && !values_.arcs.is_wire(drive.arc))
      path = drive.previous;
  }
  return links_[path].is_ideal || links_[path].most_crpr == 0 ? kNone : path;
}

int32_t ClockPaths::add_link(Point at, int min_max, int32_t before, const Candidate& by) {
  const auto index = int32_t(links_.size());
  const double spread = values_.spread(at);
  Link link{at, min_max, by.arc, kNone, index, kNone, 0, index, false, 0.0, spread, spread};
  if (before != kNone) {
    const Link& last = links_[before];
    link.shift = by.departure - values_.arrival(by.from, min_max);
    link.most_crpr = std::max(spread, last.most_crpr);
    if (values_.role(by.arc) == kGenerate) {
      link.master = before;
      link.generation = last.generation + 1;
    } else {
      link.previous = before;
      link.root = last.root;
      link.generation = last.generation;
      link.is_ideal = values_.role(by.arc) == kIdeal || last.is_ideal;
    }
  }
  links_.push_back(link);
  link_at_.emplace(2 * at.index() + min_max, index);
  return index;
}

int32_t ClockPaths::ancestor(int32_t path, int32_t generation) const {
  while (links_[path].generation > generation) path = links_[links_[path].root].master;
  return path;
}

ClockPaths::Common ClockPaths::common(int32_t launch, int32_t capture) const {
  if (launch < 0 || capture < 0 || links_[launch].is_ideal || links_[capture].is_ideal) return {};
  int32_t a = launch, b = capture;
  if (root_node(launch) != root_node(capture)) {
    // A generated clock and its master, or two generated clocks: compare the last parts of the two paths
    // that begin at the same pin.
    const int32_t shared = std::min(links_[launch].generation, links_[capture].generation);
    for (int32_t generation = 0; generation <= shared; ++generation) {
      const int32_t first = ancestor(launch, generation), second = ancestor(capture, generation);
      if (root_node(first) != root_node(second)) break;
      a = first;
      b = second;
    }
  }
  // Nodes are numbered by level, so the higher one cannot lie on the other path.
  while (a != kNone && b != kNone && links_[a].at.node != links_[b].at.node) {
    int32_t& later = links_[a].at.node > links_[b].at.node ? a : b;
    later = links_[later].previous;
  }
  if (a == kNone || b == kNone) return {};
  return {std::min(links_[a].spread, links_[b].spread), links_[a].at.node};
}

void ClockPaths::find_subtrees() {
  constexpr double kRounding = 1e-12;  // ns
  constexpr int32_t kSeveral = -2;
  std::unordered_map<int32_t, int32_t> entered_from;  // by node
  std::unordered_set<uint64_t> steps;                 // (previous link, node)
  for (const Link& link : links_) {
    int32_t from = kSeveral;
    if (link.previous != kNone && link.spread >= links_[link.previous].spread - kRounding &&
        steps.insert(uint64_t(link.previous) << 32 | uint32_t(link.at.node)).second)
      from = links_[link.previous].at.node;
    int32_t& known = entered_from.try_emplace(link.at.node, from).first->second;
    if (known != from) known = kSeveral;
  }
  for (size_t index = 0; index < links_.size(); ++index) {
    Link& link = links_[index];
    link.subtree = entered_from[link.at.node] == kSeveral ? int32_t(index) : links_[link.previous].subtree;
  }
}

// A link is made after all those before it.
int32_t ClockPaths::fork(int32_t a, int32_t b) const {
  while (a != b) (a > b ? a : b) = links_[std::max(a, b)].previous;
  return a;
}

}  // namespace atlas::signoff
