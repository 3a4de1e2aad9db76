#include "sampling/schedule.hpp"

#include <algorithm>

namespace atlas::sampling {
namespace {

class Scheduler {
 public:
  Scheduler(const Layout<double>& layout, int node_count, const SlotCandidates& candidates,
            const Demand& demand, bool reuse)
      : layout_(layout),
        node_count_(node_count),
        candidates_(candidates),
        demand_(demand),
        reuse_(reuse),
        uses_(candidates.start.size()),
        place_(candidates.start.size(), kNone),
        link_of_row_(candidates.start.size() / 4, kNone),
        emitted_(node_count) {
    made_.places = 1 + 4 * static_cast<int>(demand.fed_rows.size());
    for (int link = 0; link < static_cast<int>(demand.fed_rows.size()); ++link)
      link_of_row_[demand.fed_rows[link]] = link;
    count_uses();
  }

  Schedule by_level() {
    for (int node = 0; node < node_count_; ++node) {
      made_.node_first_step.push_back(step_count());
      emit_node(node);
    }
    made_.node_first_step.push_back(step_count());
    for (const Check& check : demand_.checks) emit_check(check);
    return finish();
  }

  Schedule by_cone() {
    for (const Check& check : demand_.checks) {
      emit_cone(check.data / 4);
      if (check.capture != kNone) emit_cone(check.capture / 4);
      emit_check(check);
    }
    for (const int row : demand_.feeding_rows) emit_cone(row);
    return finish();
  }

 private:
  int step_count() const { return static_cast<int>(made_.steps.size()); }
  std::span<const Term> terms_of(int slot) const {
    return {candidates_.terms.data() + candidates_.first_term[slot],
            candidates_.terms.data() + candidates_.first_term[slot + 1]};
  }

  // Feedback's use of a value is never counted off, so that value keeps its place to the end of a pass.
  void count_uses() {
    for (const Check& check : demand_.checks) {
      ++uses_[check.data];
      if (check.capture != kNone) ++uses_[check.capture];
    }
    for (const int row : demand_.feeding_rows) {
      for (int lane = 0; lane < 4; ++lane) ++uses_[4 * row + lane];
    }
    for (int slot = static_cast<int>(uses_.size()) - 1; slot >= 0; --slot) {
      if (!uses_[slot]) continue;
      for (const Term& term : terms_of(slot)) ++uses_[term.source];
    }
  }

  void emit_cone(int row) {
    const Node* after = std::partition_point(layout_.nodes, layout_.nodes + node_count_,
                                             [&](const Node& node) { return node.first_row <= row; });
    const int root = static_cast<int>(after - layout_.nodes) - 1;
    if (!emitted_[root]) path_.push_back({root, layout_.nodes[root].first_arc});
    while (!path_.empty()) {
      const auto [node, arc] = path_.back();
      if (arc == layout_.nodes[node + 1].first_arc) {
        emit_node(node);
        path_.pop_back();
        continue;
      }
      ++path_.back().second;
      const int source = layout_.arcs[arc].source;
      if (!emitted_[source]) path_.push_back({source, layout_.nodes[source].first_arc});
    }
  }

  void emit_node(int node) {
    emitted_[node] = true;
    for (int slot = 4 * layout_.nodes[node].first_row; slot < 4 * layout_.nodes[node + 1].first_row; ++slot) {
      if (!uses_[slot]) continue;
      const int first_term = static_cast<int>(made_.terms.size());
      for (Term term : terms_of(slot)) {
        term.source = use(term.source);
        made_.terms.push_back(term);
      }
      if (const int link = link_of_row_[slot / 4]; link != kNone) {
        made_.terms.push_back({0.0, 1 + 4 * link + slot % 4, kNone, kNone});
      }
      made_.steps.push_back({candidates_.start[slot], first_term, place_[slot] = free_place()});
    }
  }

  void emit_check(Check check) {
    check.data = use(check.data);
    check.capture = check.capture == kNone ? kZeroPlace : use(check.capture);
    check.after = step_count();
    made_.checks.push_back(check);
  }

  int use(int slot) {
    if (--uses_[slot] == 0 && reuse_) free_.push_back(place_[slot]);
    return place_[slot];
  }

  int free_place() {
    if (free_.empty()) return made_.places++;
    const int place = free_.back();
    free_.pop_back();
    return place;
  }

  Schedule finish() {
    made_.steps.push_back({0.0, static_cast<int>(made_.terms.size()), kNone});
    for (const int row : demand_.feeding_rows) {
      for (int lane = 0; lane < 4; ++lane) made_.link_source.push_back(place_[4 * row + lane]);
    }
    return std::move(made_);
  }

  const Layout<double>& layout_;
  const int node_count_;
  const SlotCandidates& candidates_;
  const Demand& demand_;
  const bool reuse_;
  std::vector<int> uses_, place_;  // per slot
  std::vector<int> link_of_row_, free_;
  std::vector<bool> emitted_;
  std::vector<std::pair<int, int>> path_;  // nodes, each with the next arc to follow
  Schedule made_;
};

}  // namespace

Schedule schedule(const Layout<double>& layout, int node_count, const SlotCandidates& candidates,
                  const Demand& demand, bool by_level) {
  Scheduler scheduler(layout, node_count, candidates, demand, !by_level);
  return by_level ? scheduler.by_level() : scheduler.by_cone();
}

}  // namespace atlas::sampling
