#include "lowering/walks.hpp"

#include <algorithm>
#include <bit>
#include <stdexcept>

namespace atlas::lowering {
namespace {

// The targets of each node's arcs, in their order. Conditional arcs join the same two nodes many times in
// a row, and count once here.
Grouped<> successors_of(const Arcs& arcs) {
  return Grouped(arcs.node_count, [source = arcs.source, target = arcs.target](auto add) {
    for (size_t arc = 0; arc < source.size(); ++arc)
      if (arc == 0 || source[arc] != source[arc - 1] || target[arc] != target[arc - 1])
        add(source[arc], target[arc]);
  });
}

// A depth-first search with a stack of its own. `ways[node]` lists the ways out of a node, and
// `meet(node, way)` gives the node to go on to, or -1.
class DepthFirst {
 public:
  explicit DepthFirst(Grouped<> ways) : ways_(std::move(ways)) {}

  template <class Enter, class Meet, class Leave>
  void from(int32_t root, Enter enter, Meet meet, Leave leave) {
    const auto push = [&](int32_t node) {
      enter(node);
      stack_.push_back({node, ways_[node]});
    };
    for (push(root); !stack_.empty();) {
      const auto [node, left] = stack_.back();
      if (left.empty()) {
        stack_.pop_back();
        leave(node, stack_.empty() ? -1 : stack_.back().node);
        continue;
      }
      stack_.back().left = left.subspan(1);
      if (const int32_t next = meet(node, left[0]); next >= 0) push(next);
    }
  }

 private:
  struct Frame {
    int32_t node;
    Ids left;
  };
  const Grouped<> ways_;
  std::vector<Frame> stack_;
};

}  // namespace

Arcs::Arcs(size_t node_count, Ids source, Ids target)
    : node_count(node_count), source(source), target(target) {
  const auto is_node = [&](int32_t node) { return size_t(node) < node_count; };
  if (source.size() != target.size() || !std::ranges::all_of(source, is_node) ||
      !std::ranges::all_of(target, is_node))
    throw std::invalid_argument("an arc does not join two nodes");
}

std::vector<int32_t> levels(const Arcs& arcs) {
  const Grouped successors = successors_of(arcs);
  std::vector<int32_t> waiting(arcs.node_count), level(arcs.node_count), ready;
  for (const int32_t target : successors.items) ++waiting[target];
  for (size_t node = 0; node < arcs.node_count; ++node)
    if (!waiting[node]) ready.push_back(int32_t(node));
  while (!ready.empty()) {
    const int32_t node = ready.back();
    ready.pop_back();
    for (const int32_t target : successors[node]) {
      level[target] = std::max(level[target], level[node] + 1);
      if (--waiting[target] == 0) ready.push_back(target);
    }
  }
  for (size_t node = 0; node < arcs.node_count; ++node)
    if (waiting[node]) level[node] = -1;
  return level;
}

// Tarjan's algorithm.
std::vector<int32_t> strong_components(const Arcs& arcs) {
  std::vector<int32_t> order(arcs.node_count, -1), low(arcs.node_count), component(arcs.node_count, -1), open;
  int32_t visited = 0;
  const auto enter = [&](int32_t node) {
    order[node] = low[node] = visited++;
    open.push_back(node);
  };
  const auto meet = [&](int32_t source, int32_t target) {
    if (order[target] >= 0 && component[target] < 0) low[source] = std::min(low[source], order[target]);
    return order[target] < 0 ? target : -1;
  };
  const auto leave = [&](int32_t node, int32_t parent) {
    if (parent >= 0) low[parent] = std::min(low[parent], low[node]);
    if (low[node] != order[node]) return;
    for (; component[node] < 0; open.pop_back()) component[open.back()] = node;
  };
  DepthFirst search{successors_of(arcs)};
  for (int32_t node = 0; size_t(node) < arcs.node_count; ++node)
    if (order[node] < 0) search.from(node, enter, meet, leave);
  return component;
}

std::vector<int32_t> back_arcs(const Arcs& arcs, Ids roots) {
  enum State : uint8_t { kNew, kOnPath, kDone };
  std::vector<State> state(arcs.node_count, kNew);
  std::vector<int32_t> back;
  DepthFirst search{group_by_key(arcs.source, arcs.node_count)};
  const auto meet = [&](int32_t, int32_t arc) {
    const int32_t target = arcs.target[arc];
    if (state[target] == kOnPath) back.push_back(arc);
    return state[target] == kNew ? target : -1;
  };
  const auto visit = [&](int32_t root) {
    if (state.at(root) != kNew) return;
    search.from(
        root, [&](int32_t node) { state[node] = kOnPath; }, meet,
        [&](int32_t node, int32_t) { state[node] = kDone; });
  };
  for (const int32_t root : roots) visit(root);
  for (int32_t node = 0; size_t(node) < arcs.node_count; ++node) visit(node);
  return back;
}

std::vector<uint8_t> reachable(const Arcs& arcs, Ids seeds) {
  const Grouped successors = successors_of(arcs);
  std::vector<uint8_t> reached(arcs.node_count);
  std::vector<int32_t> pending(seeds.begin(), seeds.end());
  while (!pending.empty()) {
    const int32_t node = pending.back();
    pending.pop_back();
    if (reached.at(node)) continue;
    reached[node] = 1;
    for (const int32_t target : successors[node]) pending.push_back(target);
  }
  return reached;
}

// A sweep each way settles 64 labels, one per bit.
LabelledNodes between(const Arcs& arcs, Ids entry_nodes, Ids entry_labels, Ids exit_nodes, Ids exit_labels,
                      size_t label_count) {
  const Grouped entries = group_by_key(entry_labels, label_count),
                exits = group_by_key(exit_labels, label_count);
  std::vector<uint64_t> after, before;
  LabelledNodes pairs;
  for (size_t first = 0; first < label_count; first += 64) {
    after.assign(arcs.node_count, 0);
    before.assign(arcs.node_count, 0);
    for (size_t label = first; label < std::min(first + 64, label_count); ++label) {
      const uint64_t bit = uint64_t{1} << (label - first);
      for (const int32_t entry : entries[int32_t(label)]) after.at(entry_nodes[entry]) |= bit;
      for (const int32_t exit : exits[int32_t(label)]) before.at(exit_nodes[exit]) |= bit;
    }
    for (size_t arc = 0; arc < arcs.source.size(); ++arc) after[arcs.target[arc]] |= after[arcs.source[arc]];
    for (size_t arc = arcs.source.size(); arc-- > 0;) before[arcs.source[arc]] |= before[arcs.target[arc]];
    for (size_t node = 0; node < arcs.node_count; ++node)
      for (uint64_t both = after[node] & before[node]; both; both &= both - 1) {
        pairs.nodes.push_back(int32_t(node));
        pairs.labels.push_back(int32_t(first) + std::countr_zero(both));
      }
  }
  return pairs;
}

}  // namespace atlas::lowering
