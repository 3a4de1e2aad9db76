#include "signoff/clock_paths.hpp"

#include <utility>

namespace atlas::signoff {

int32_t ClockPaths::path_to(Point end, int analysis) {
  std::vector<std::pair<Point, Role>> unknown;
  int32_t link = kNone;
  for (Point at = end; at.row != kNone;) {
    const auto known = link_at_corner_.find(corner(at.row, at.transition, analysis));
    if (known != link_at_corner_.end()) {
      link = known->second;
      break;
    }
    const Offer offer = values_.best_offer(at, analysis);
    unknown.emplace_back(at, offer.arc == kNone ? kPlain : Role(values_.arc_role[offer.arc]));
    at = offer.from;
  }
  for (; !unknown.empty(); unknown.pop_back())
    link = add_link(unknown.back().first, analysis, link, unknown.back().second);
  return link;
}

int32_t ClockPaths::add_link(Point at, int analysis, int32_t before, Role role) {
  const auto index = int32_t(links_.size());
  Link link{at.node, kNone, index, kNone, 0, false, values_.spread(at)};
  if (before != kNone && role == kGenerate) {
    link.master = before;
    link.generation = links_[before].generation + 1;
  } else if (before != kNone) {
    link.previous = before;
    link.root = links_[before].root;
    link.generation = links_[before].generation;
    link.is_ideal = role == kIdeal || links_[before].is_ideal;
  }
  links_.push_back(link);
  link_at_corner_.emplace(corner(at.row, at.transition, analysis), index);
  return index;
}

int32_t ClockPaths::ancestor(int32_t path, int32_t generation) const {
  while (links_[path].generation > generation) path = links_[links_[path].root].master;
  return path;
}

double ClockPaths::credit(int32_t launch, int32_t capture) const {
  if (links_[launch].is_ideal || links_[capture].is_ideal) return 0.0;
  int32_t a = launch, b = capture;
  if (root_node(launch) != root_node(capture)) {
    // Of a generated clock and its kin, compare the last stretches that begin at the same pin.
    const int32_t common = std::min(links_[launch].generation, links_[capture].generation);
    for (int32_t generation = 0; generation <= common; ++generation) {
      const int32_t first = ancestor(launch, generation), second = ancestor(capture, generation);
      if (root_node(first) != root_node(second)) break;
      a = first;
      b = second;
    }
  }
  // Nodes are numbered by level, so the higher one cannot lie on the other path.
  while (a != kNone && b != kNone && links_[a].node != links_[b].node) {
    int32_t& later = links_[a].node > links_[b].node ? a : b;
    later = links_[later].previous;
  }
  return a == kNone || b == kNone ? 0.0 : std::min(links_[a].spread, links_[b].spread);
}

}  // namespace atlas::signoff
