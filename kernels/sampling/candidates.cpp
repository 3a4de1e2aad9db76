#include "sampling/candidates.hpp"

#include <algorithm>
#include <climits>
#include <stdexcept>
#include <tuple>

#include "timing/cpu/float_mode.hpp"
#include "timing/one_lane.hpp"

namespace atlas::sampling {
namespace {

using Lane = OneLane<double, 1>;

double sign_of(Lane lane) { return lane.late() ? 1.0 : -1.0; }

class Lister {
 public:
  Lister(const Layout<double>& layout, const ArcModel& arcs, int slots, std::span<const int> arc_cell)
      : layout_(layout),
        arcs_(arcs),
        slews_(reinterpret_cast<const double*>(layout.slew), 4 * arcs.node_count()),
        arc_cell_(arc_cell),
        possible_(slots) {
    found_.first_term.reserve(slots + 1);
    found_.start.reserve(slots);
  }

  SlotCandidates list(int node_count, std::span<const int> fed_rows) {
    for (const int row : fed_rows) std::fill_n(possible_.begin() + 4 * row, 4, true);
    for (int node = 0; node < node_count; ++node) {
      pending_.clear();
      for (int arc = layout_.nodes[node].first_arc; arc < layout_.nodes[node + 1].first_arc; ++arc) {
        for (int lane = 0; lane < 4; ++lane) take_arc(node, arc, Lane{lane});
      }
      keep_pending(node);
    }
    found_.first_term.push_back(static_cast<int>(found_.terms.size()));
    return std::move(found_);
  }

 private:
  struct Pending {
    int slot;
    Term term;
    auto key() const { return std::tie(slot, term.cell, term.source, term.window); }
  };

  void take_arc(int node, int index, Lane lane) {
    const Arc& arc = layout_.arcs[index];
    const double load = lane.load(layout_.load[node]);
    arcs_.for_each_input(index, lane.lane, slews_, [&](int input, double slew) {
      const double delay = arcs_.delay(index, lane.lane, slew, load);
      for_each_row_pair(node, arc, [&](const Candidate& pair) {
        const int source = 4 * (arc.source_row + pair.from) + 2 * input + lane.late();
        if (!possible_[source]) return;
        Window window{sign_of(lane), 0.0, -infinity(), infinity()};
        if (pair.record != kNone) {
          const MapRecord<double>& record = layout_.records[pair.record];
          const double setup = arcs_.latch_setup(index, input, lane.load(record.close_slew), slew, load);
          window = {sign_of(lane), lane.load(record.shift), lane.load(record.open),
                    std::min(lane.load(record.limit), lane.load(record.close) - setup)};
        }
        if (window.open == infinity()) return;
        const int slot = 4 * (layout_.nodes[node].first_row + pair.to) + lane.lane;
        pending_.push_back({slot, {sign_of(lane) * delay, source, arc_cell_[index], add_window(window)}});
      });
    });
  }

  template <class Visit>
  void for_each_row_pair(int node, const Arc& arc, Visit visit) const {
    if (arc.route == kNone) {
      for (int row = 0; row < row_count(layout_, node); ++row) visit(Candidate{row, row, kNone});
    } else {
      const int* bounds = layout_.route_start + arc.route;
      std::for_each(layout_.candidates + bounds[0], layout_.candidates + bounds[1], visit);
    }
  }

  int add_window(const Window& window) {
    if (window.shift == 0 && window.open == -infinity() && window.cap == infinity()) return kNone;
    found_.windows.push_back(window);
    return static_cast<int>(found_.windows.size()) - 1;
  }

  // Of parallel arcs only the slowest can win, since a factor is never negative and rounding keeps order.
  void keep_pending(int node) {
    std::sort(pending_.begin(), pending_.end(),
              [](const Pending& a, const Pending& b) { return a.key() < b.key(); });
    auto& terms = found_.terms;
    if (terms.size() + pending_.size() >= INT_MAX) throw std::length_error("too many candidates");
    const Node& record = layout_.nodes[node];
    auto next = pending_.begin();
    for (int slot = 4 * record.first_row; slot < 4 * layout_.nodes[node + 1].first_row; ++slot) {
      const Lane lane{slot % 4};
      const int launch = record.start + 1 + slot / 4 - record.first_row;
      const double start = record.start == kNone ? lane.absent() : lane.load(layout_.starts[launch]);
      found_.start.push_back(sign_of(lane) * start);
      found_.first_term.push_back(static_cast<int>(terms.size()));
      const auto first = next;
      for (; next != pending_.end() && next->slot == slot; ++next) {
        if (next == first || next->key() != next[-1].key()) terms.push_back(next->term);
        terms.back().delay = std::max(terms.back().delay, next->term.delay);
      }
      if (next != first || start != lane.absent()) possible_[slot] = true;
    }
  }

  const Layout<double>& layout_;
  const ArcModel& arcs_;
  const std::span<const double> slews_;
  const std::span<const int> arc_cell_;
  std::vector<bool> possible_;  // whether a slot can have an arrival
  std::vector<Pending> pending_;
  SlotCandidates found_;
};

}  // namespace

SlotCandidates list_candidates(const Layout<double>& layout, const ArcModel& arcs,
                               std::span<const int> arc_cell, std::span<const int> fed_rows) {
  const StandardFloatMode mode;
  const auto node_count = static_cast<int>(arcs.node_count());
  const int rows = layout.nodes[node_count].first_row;
  if (rows >= INT_MAX / 8) throw std::length_error("too many rows");
  return Lister(layout, arcs, 4 * rows, arc_cell).list(node_count, fed_rows);
}

}  // namespace atlas::sampling
