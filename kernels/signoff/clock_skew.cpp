#include "signoff/clock_skew.hpp"

#include <tuple>

#include "common/grouped.hpp"

namespace atlas::signoff {
namespace {

bool passes_register(const Checker& checker, int32_t path) {
  for (; path != kNone; path = checker.clock_paths[path].previous)
    if (const Role role = checker.values.role(checker.clock_paths[path].arc);
        role == kLaunch || role == kLatch)
      return true;
  return false;
}

// The search goes back from each capturing register, as far as the range of the launches behind a node could
// still give a larger skew. Without CRPR that range is exact, and the first register settles it.
class SkewSearch {
 public:
  SkewSearch(Checker& checker, const SkewEnds& launches, int min_max)
      : checker_(checker),
        values_(checker.values),
        launches_(launches),
        min_max_(min_max),
        launches_at_(group_by_key(launches.data_node, values_.arcs.node_count())),
        range_(values_.arcs.node_count()),
        visited_in_(range_.size()) {
    for (int32_t node = 0; size_t(node) < range_.size(); ++node) {
      for (const int32_t launch : launches_at_[node])
        range_[node].widen({launches.term[launch], launches.term[launch]});
      for_each_source(node, [&](int32_t source) { range_[node].widen(range_[source]); });
    }
  }

  SkewPair run(const SkewEnds& ends) {
    std::vector<Capture> captures;
    for (int32_t each = 0; size_t(each) < ends.term.size(); ++each)
      if (const int32_t path = path_of(ends, each, 1 - min_max_); path != kNone)
        captures.push_back({each, path, ends.term[each]});
    // Registers on one branch of the clock share a search, and the most promising go first.
    std::ranges::sort(captures, {}, [](auto& each) { return std::tie(each.path, each.term, each.index); });
    std::vector<std::tuple<double, size_t, size_t>> branches;
    for (size_t first = 0, last = 0; first < captures.size(); first = last) {
      double most = -1;
      for (; last < captures.size() && captures[last].is_like(captures[first]); ++last)
        most = std::max(most, bound(ends.data_node[captures[last].index], captures[last]));
      branches.emplace_back(-most, first, last);
    }
    std::ranges::sort(branches);
    for (const auto& [promise, first, last] : branches) {
      if (-promise <= largest_) break;
      checker_.poll();
      ++round_;
      for (size_t at = first; at < last; ++at) search_from(ends.data_node[captures[at].index], captures[at]);
    }
    return found_;
  }

 private:
  struct Range {
    double low = INFINITY, high = -INFINITY;

    void widen(Range other) { low = std::min(low, other.low), high = std::max(high, other.high); }
  };

  struct Capture {
    int32_t index, path;
    double term;

    bool is_like(const Capture& other) const { return path == other.path && term == other.term; }
  };

  // An arc with an empty tag map is blocked, as by a constant.
  template <class Visit>
  void for_each_source(int32_t node, Visit visit) const {
    for (int32_t arc = values_.arcs.arc_start[node]; arc < values_.arcs.arc_start[node + 1]; ++arc) {
      const int32_t map = values_.arc_map.empty() ? kNone : values_.arc_map[arc];
      if (values_.role(arc) == kPlain &&
          (map == kNone || values_.map_start[map] < values_.map_start[map + 1]))
        visit(values_.arcs.arc_source[arc]);
    }
  }

  int32_t path_of(const SkewEnds& ends, int32_t each, int min_max) {
    const Point at = values_.point(ends.clock_node[each], ends.tag[each], ends.transition[each]);
    return values_.has_arrival(at, min_max) ? checker_.clock_paths.path_to(at, min_max) : kNone;
  }

  double bound(int32_t node, const Capture& capture) const {
    const auto [low, high] = range_[node];
    const ClockPaths::Link& link = checker_.clock_paths[capture.path];
    const double most_crpr = link.is_ideal ? 0.0 : link.most_crpr;
    return low > high ? -1
                      : std::max(std::abs(high + capture.term), std::abs(low + capture.term - most_crpr));
  }

  void search_from(int32_t end, const Capture& capture) {
    for (open_.assign(1, end); !open_.empty();) {
      const int32_t node = open_.back();
      open_.pop_back();
      if (std::exchange(visited_in_[node], round_) == round_ || bound(node, capture) <= largest_) continue;
      for (const int32_t launch : launches_at_[node]) {
        const double crpr = checker_.clock_paths.crpr(path_of(launches_, launch, min_max_), capture.path);
        const double size = std::abs(launches_.term[launch] + capture.term - crpr);
        if (size > largest_) largest_ = size, found_ = {launch, capture.index, crpr};
      }
      for_each_source(node, [&](int32_t source) { open_.push_back(source); });
    }
  }

  Checker& checker_;
  const Propagated& values_;
  const SkewEnds& launches_;
  const int min_max_;
  const Grouped<> launches_at_;  // by node
  std::vector<Range> range_;     // by node: of the terms of the launches that reach it
  std::vector<uint32_t> visited_in_;
  uint32_t round_ = 0;
  std::vector<int32_t> open_;
  double largest_ = -1;
  SkewPair found_;
};

}  // namespace

ClockArrivals find_clock_arrivals(Checker& checker, Array<int32_t> nodes) {
  const Propagated& values = checker.values;
  ClockArrivals found;
  for (int32_t asked = 0; size_t(asked) < nodes.size(); ++asked) {
    if (asked % 16384 == 0) checker.poll();
    values.for_each_arrival(nodes[asked], [&](Point at, int min_max) {
      if (std::ranges::count(values.hidden_tags, values.row_tag[at.row])) return;
      const int32_t path = checker.clock_paths.path_to(at, min_max);
      found.has_passed_register.push_back(passes_register(checker, path));
      const Point root = checker.clock_paths[checker.clock_paths[path].root].at;
      found.asked.push_back(asked), found.tag.push_back(values.row_tag[at.row]);
      found.transition.push_back(int8_t(at.transition)), found.min_max.push_back(int8_t(min_max));
      found.arrival.push_back(values.arrival(at, min_max));
      found.root_node.push_back(root.node), found.root_transition.push_back(int8_t(root.transition));
      found.root_arrival.push_back(values.arrival(root, min_max));
    });
  }
  return found;
}

SkewPair find_largest_skew(Checker& checker, const SkewEnds& launches, const SkewEnds& captures,
                           int min_max) {
  return SkewSearch(checker, launches, min_max).run(captures);
}

}  // namespace atlas::signoff
