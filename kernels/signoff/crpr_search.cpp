#include "signoff/crpr_search.hpp"

namespace atlas::signoff {

// A path's gain is how far its arrival is behind the worst, plus its CRPR. Paths come in order of the first
// term and the second is never negative, so the search ends once the first alone reaches the least gain.
double CrprSearch::gain(Point end, int min_max, int32_t capture) {
  if (++run_ == 0) visited_in_run_.clear(), run_ = 1;
  visited_in_run_.resize(2 * values_.row_tag.size());
  points_.assign(1, end);
  heap_.assign(1, {0.0, 0});
  double least = INFINITY;
  while (!heap_.empty() && -heap_.front().first < least) {
    const double so_far = -heap_.front().first;
    const Point at = points_[heap_.front().second];
    std::pop_heap(heap_.begin(), heap_.end());
    heap_.pop_back();
    if (std::exchange(visited_in_run_[at.index()], run_) == run_) continue;

    ++points_visited;
    candidates_.clear();
    const double worst = values_.list_candidates(at, min_max, candidates_);
    for (const Candidate& candidate : candidates_) {
      const double behind = so_far + excess(worst, candidate.arrival(), min_max);
      if (!(behind < least)) continue;
      if (values_.begins_path(candidate)) {
        least =
            std::min(least, behind + clock_paths_.crpr(clock_paths_.launching(candidate, min_max), capture));
      } else {
        heap_.emplace_back(-behind, int32_t(points_.size()));
        std::push_heap(heap_.begin(), heap_.end());
        points_.push_back(candidate.from);
      }
    }
  }
  return least;
}

}  // namespace atlas::signoff
