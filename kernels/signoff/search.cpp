#include "signoff/search.hpp"

namespace atlas::signoff {

// A path's deficit is how far its arrival falls short of the worst. Paths come in order of deficit, and a
// credit is never negative, so the search ends once the deficit alone reaches the least loss so far.
Search::Found Search::run(Point end, int analysis, int32_t capture, const Starts* starts) {
  visited_in_run_.resize(2 * values_.row_tag.size());
  ++run_;
  steps_.assign(1, {end, kNone, kNone, 0.0});
  heap_.assign(1, {0.0, 0});
  Found found;
  while (!heap_.empty() && -heap_.front().first < found.loss) {
    const double deficit = -heap_.front().first;
    const int32_t index = heap_.front().second;
    std::pop_heap(heap_.begin(), heap_.end());
    heap_.pop_back();
    const Point at = steps_[index].at;
    if (!first_visit(at)) continue;

    offers_.clear();
    double worst = NAN;
    values_.for_each_offer(at, analysis, [&](const Offer& offer) {
      offers_.push_back(offer);
      if (!(excess(offer.arrival(), worst, analysis) <= 0)) worst = offer.arrival();
    });
    for (const Offer& offer : offers_) {
      const double behind = deficit + excess(worst, offer.arrival(), analysis);
      if (!(behind < found.loss)) continue;
      if (!begins_path(offer)) {
        if (starts && !starts->reached[offer.from.node]) continue;
        heap_.emplace_back(-behind, int32_t(steps_.size()));
        std::push_heap(heap_.begin(), heap_.end());
        steps_.push_back({offer.from, index, offer.arc, offer.delay});
      } else if (!starts || starts->nodes[at.node] || (offer.arc != kNone && starts->arcs[offer.arc])) {
        const bool earns = capture != kNone && offer.arc != kNone && values_.arc_role[offer.arc] == kLaunch;
        const double credit =
            earns ? clock_paths_.credit(clock_paths_.path_to(offer.from, analysis), capture) : 0;
        if (behind + credit < found.loss) found = {behind + credit, credit, index, offer};
      }
    }
  }
  return found;
}

bool Search::first_visit(Point at) {
  return std::exchange(visited_in_run_[2 * size_t(at.row) + at.transition], run_) != run_;
}

}  // namespace atlas::signoff
