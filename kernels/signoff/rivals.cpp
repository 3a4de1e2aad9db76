#include "signoff/rivals.hpp"

namespace atlas::signoff {

// Only a clock network with very many multiplexers or reconvergent branches fills a list.
constexpr size_t kMostRivals = 96;

uint32_t RivalLists::add(std::vector<Rival>& rivals) {
  std::sort(rivals.begin(), rivals.end(), [](const Rival& a, const Rival& b) {
    return a.behind != b.behind ? a.behind < b.behind : a.clock_path > b.clock_path;
  });
  subtrees_.clear();
  double beaten_from = INFINITY;  // a kept rival is no better than this even with all its CRPR
  for (Rival rival : rivals) {
    if (!(rival.behind < beaten_from)) break;
    if (rivals_.size() - start_.back() == kMostRivals && rival.clock_path >= 0) rival.clock_path = kOverflow;
    if (rival.clock_path < 0) {
      rivals_.push_back(rival);
      break;
    }
    const ClockPaths::Link& link = clock_paths_[rival.clock_path];
    beaten_from = std::min(beaten_from, rival.behind + link.most_crpr);
    const auto subtree = std::ranges::find(subtrees_, link.subtree, &Subtree::top);
    if (subtree == subtrees_.end()) {
      subtrees_.push_back({link.subtree, rival.clock_path, rival.clock_path, rivals_.size()});
      rivals_.push_back(rival);
      continue;
    }
    // Along one path, a link with a lower number is nearer to the clock's source.
    const int32_t fork = clock_paths_.fork(subtree->worst_path, rival.clock_path);
    if (fork >= subtree->highest_fork) continue;
    subtree->highest_fork = fork;
    Rival& last = rivals_[subtree->last_kept];
    if (last.behind == rival.behind && last.clock_path != subtree->worst_path) {
      last = rival;
    } else {
      subtree->last_kept = rivals_.size();
      rivals_.push_back(rival);
    }
  }
  start_.push_back(rivals_.size());
  return uint32_t(start_.size() - 2);
}

Bound worst_pair(const ClockPaths& clock_paths, Array<Rival> launches, Array<Rival> captures) {
  Bound worst;
  for (const Rival& capture : captures) {
    for (const Rival& launch : launches) {
      if (capture.behind + launch.behind > worst.value) break;
      const double crpr = clock_paths.crpr(launch.clock_path, capture.clock_path);
      const int32_t low = std::min(launch.clock_path, capture.clock_path);
      const int32_t high = std::max(launch.clock_path, capture.clock_path);
      const bool is_exact = low >= kNone || (low == kOverflow && high == kNone);
      worst.lower_to({capture.behind + (launch.behind + crpr), is_exact});
    }
  }
  return worst;
}

}  // namespace atlas::signoff
