#include "signoff/crpr_search.hpp"

namespace atlas::signoff {

// Paths come in order of how far their arrival is behind the worst, so the search ends once that alone
// reaches the least cost.
template <class Cost>
double CrprSearch::least_cost(Point end, int min_max, Cost cost) {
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
        least = std::min(least, cost(behind, clock_paths_.launching(candidate, min_max)));
      } else {
        heap_.emplace_back(-behind, int32_t(points_.size()));
        std::push_heap(heap_.begin(), heap_.end());
        points_.push_back(candidate.from);
      }
    }
  }
  return least;
}

double CrprSearch::gain(Point end, int min_max, int32_t capture) {
  return least_cost(end, min_max, [&](double behind, int32_t launch) {
    return behind + clock_paths_.crpr(launch, capture);
  });
}

std::vector<CrprSearch::Launch> CrprSearch::close_launches(Point end, int min_max) {
  std::vector<Launch> launches;
  least_cost(end, min_max, [&](double behind, int32_t launch) {
    launches.push_back({launch, behind});
    return behind + (launch == kNone ? 0.0 : clock_paths_[launch].most_crpr);
  });
  std::ranges::stable_sort(launches, {}, &Launch::behind);
  return launches;
}

double CrprSearch::latest_through(Point end, int32_t capture, double missed_by) {
  const auto lost = [&](double behind, int32_t launch) {
    return std::max(behind, missed_by - clock_paths_.crpr(launch, capture));
  };
  return missed_by - least_cost(end, kMax, lost);
}

}  // namespace atlas::signoff
