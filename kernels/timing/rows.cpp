#include "timing/rows.hpp"

#include <array>
#include <numeric>
#include <stdexcept>
#include <utility>

#include "common/sets.hpp"

namespace atlas {
namespace {

using Tags = Members;
constexpr std::size_t kAhead = 32;  // arcs; their sources lie scattered over the earlier levels

template <class Key, class Compute>
int memoized(std::unordered_map<Key, int, HashInts>& memo, const Key& key, Compute compute) {
  const auto found = memo.find(key);
  return found != memo.end() ? found->second : memo.emplace(key, compute()).first->second;
}

void require_within(std::int64_t count, std::int64_t limit) {
  if (count > limit) throw std::length_error("too many (node, tag) pairs");
}

// The sets of tags at the nodes, and what tag maps make of them.
class TagSets {
 public:
  TagSets(const TagGraph& graph, std::int64_t limit)
      : graph_(graph), limit_(limit), records_by_from_(graph.map_from.size()) {
    std::iota(records_by_from_.begin(), records_by_from_.end(), 0);
    for (std::size_t map = 0; map + 1 < graph.map_start.size(); ++map) {
      std::stable_sort(records_by_from_.begin() + graph.map_start[map],
                       records_by_from_.begin() + graph.map_start[map + 1],
                       [&](int a, int b) { return graph.map_from[a] < graph.map_from[b]; });
    }
  }

  const Tags& tags(int set) const { return sets_[set]; }

  int intern(Tags tags) {
    const int set = sets_.number(std::move(tags));
    require_within(sets_.member_count(), limit_);
    return set;
  }

  int image(int set, int map) {
    if (map == kNone) return set;
    return memoized(images_, {set, map}, [&] {
      Tags reached;
      for_each_candidate(set, map, [&](int tag, int, int) { reached.push_back(tag); });
      return intern(std::move(reached));
    });
  }

  int join(std::vector<int>& sets) {
    if (sets.size() < 2) return sets.empty() ? kEmptySet : sets[0];
    sort_unique(sets);
    return memoized(unions_, sets, [&] {
      Tags all;
      for (const int set : sets) all.insert(all.end(), tags(set).begin(), tags(set).end());
      return intern(std::move(all));
    });
  }

  // Calls visit(target tag, source row, map record) for each candidate arrival from `set` through `map`.
  template <class Visit>
  void for_each_candidate(int set, int map, Visit visit) const {
    const Tags& source = tags(set);
    for (int row = 0; row < static_cast<int>(source.size()); ++row) {
      if (map == kNone) {
        visit(source[row], row, kNone);
        continue;
      }
      const auto end = records_by_from_.begin() + graph_.map_start[map + 1];
      auto record = std::partition_point(records_by_from_.begin() + graph_.map_start[map], end,
                                         [&](int each) { return graph_.map_from[each] < source[row]; });
      for (; record != end && graph_.map_from[*record] == source[row]; ++record) {
        visit(graph_.map_to[*record], row, *record);
      }
    }
  }

 private:
  const TagGraph& graph_;
  const std::int64_t limit_;
  std::vector<int> records_by_from_;
  Sets sets_;
  std::unordered_map<Tags, int, HashInts> unions_;
  std::unordered_map<std::array<int, 2>, int, HashInts> images_;
};

class Planner {
 public:
  Planner(const TagGraph& graph, std::int64_t limit)
      : graph_(graph), limit_(limit), sets_(graph, limit), set_of_(graph.arc_start.size() - 1, kEmptySet) {}

  Rows plan(std::span<Node> nodes, std::span<Arc> arcs) {
    seed_launches();
    do {
      spread_tags();
    } while (feed_back());
    number_rows(nodes);
    route_arcs(nodes, arcs);
    return std::move(rows_);
  }

 private:
  int node_count() const { return static_cast<int>(set_of_.size()); }
  int map_of(int arc) const { return graph_.arc_map.empty() ? kNone : graph_.arc_map[arc]; }

  void seed_launches() {
    const auto nodes = graph_.launch_node;
    for (std::size_t begin = 0, end = 0; begin < nodes.size(); begin = end) {
      while (end < nodes.size() && nodes[end] == nodes[begin]) ++end;
      set_of_[nodes[begin]] =
          sets_.intern({graph_.launch_tag.begin() + begin, graph_.launch_tag.begin() + end});
    }
  }

  void spread_tags() {
    std::vector<int> reaching;
    for (int node = 0; node < node_count(); ++node) {
      reaching.clear();
      if (set_of_[node] != kEmptySet) reaching.push_back(set_of_[node]);
      for (int arc = graph_.arc_start[node]; arc < graph_.arc_start[node + 1]; ++arc) {
        const int set = sets_.image(set_of_[graph_.arc_source[arc]], map_of(arc));
        if (set != kEmptySet && (reaching.empty() || set != reaching.back())) reaching.push_back(set);
      }
      set_of_[node] = sets_.join(reaching);
    }
  }

  // Sets only grow, so this ends with every feedback node holding exactly its source's tags.
  bool feed_back() {
    bool grew = false;
    for (std::size_t link = 0; link < graph_.feedback_node.size(); ++link) {
      const int set = set_of_[graph_.feedback_source[link]];
      grew |= std::exchange(set_of_[graph_.feedback_node[link]], set) != set;
    }
    return grew;
  }

  void number_rows(std::span<Node> nodes) {
    std::int64_t count = 0;
    for (int node = 0; node < node_count(); ++node) {
      nodes[node] = {graph_.arc_start[node], static_cast<int>(count), kNone, 0};
      require_within(count += sets_.tags(set_of_[node]).size(), limit_);
    }
    nodes.back() = {graph_.arc_start.back(), static_cast<int>(count), kNone, 0};
    rows_.row_tag.reserve(count);
    for (const int set : set_of_) {
      for (const int tag : sets_.tags(set)) rows_.row_tag.push_back(tag);
    }
  }

  void route_arcs(std::span<Node> nodes, std::span<Arc> arcs) {
    rows_.route_start = {0};
    for (int node = 0; node < node_count(); ++node) {
      for (int arc = graph_.arc_start[node]; arc < graph_.arc_start[node + 1]; ++arc) {
        const int source = graph_.arc_source[arc];
        if (arc + kAhead < arcs.size()) {
          __builtin_prefetch(&nodes[graph_.arc_source[arc + kAhead]]);
          __builtin_prefetch(&set_of_[graph_.arc_source[arc + kAhead]]);
        }
        arcs[arc] = {source, nodes[source].first_row, graph_.arc_class[arc],
                     route(set_of_[source], map_of(arc), set_of_[node])};
        nodes[node].routed |= arcs[arc].route != kNone;
      }
    }
  }

  int route(int from, int map, int to) {
    if (map == kNone && from == to) return kNone;
    return memoized(routes_, {from, map, to}, [&] {
      const Tags& tags = sets_.tags(to);
      auto& candidates = rows_.candidates;
      sets_.for_each_candidate(from, map, [&](int tag, int row, int record) {
        const auto place = std::lower_bound(tags.begin(), tags.end(), tag) - tags.begin();
        candidates.push_back({static_cast<int>(place), row, record});
      });
      require_within(candidates.size(), limit_);
      std::stable_sort(candidates.begin() + rows_.route_start.back(), candidates.end(),
                       [](const Candidate& a, const Candidate& b) { return a.to < b.to; });
      rows_.route_start.push_back(static_cast<int>(candidates.size()));
      return static_cast<int>(rows_.route_start.size()) - 2;
    });
  }

  const TagGraph& graph_;
  const std::int64_t limit_;
  TagSets sets_;
  std::vector<int> set_of_;
  std::unordered_map<std::array<int, 3>, int, HashInts> routes_;
  Rows rows_;
};

}  // namespace

Rows plan_rows(const TagGraph& graph, std::span<Node> nodes, std::span<Arc> arcs, std::int64_t limit) {
  return Planner(graph, limit).plan(nodes, arcs);
}

}  // namespace atlas
