#include "wires/settle.hpp"

#include <queue>

#include "timing/cpu/float_mode.hpp"
#include "timing/cpu/pool.hpp"
#include "wires/worker.hpp"

namespace atlas::wires {

DelayCalculator::DelayCalculator(const ArcModel& model, const Annotation& annotation, const Network& network,
                                 int64_t work_limit)
    : model_(model),
      notes_(annotation),
      network_(network),
      work_limit_(work_limit),
      given_of_(model.node_count(), kNone),
      had_cell_slew_(model.node_count()),
      is_queued_(model.node_count()),
      arcs_from_(model.node_count(), model.arc_source.size(), std::identity(),
                 [&](int32_t arc) { return model.arc_source[arc]; }),
      arc_target_(model.arc_source.size()) {
  for (size_t node = 0; node < model.node_count(); ++node) {
    had_cell_slew_[node] = has_cell_slew(node);
    for (int32_t arc = model.arc_start[node]; arc < model.arc_start[node + 1]; ++arc) arc_target_[arc] = node;
  }
}

void DelayCalculator::add_thresholds(const Thresholds& rise, const Thresholds& fall) {
  fitters_.emplace_back(rise), fitters_.emplace_back(fall);
}

void DelayCalculator::set_given_slew(int32_t node, const Lanes& slew) {
  if (given_of_.at(node) == kNone) given_of_[node] = given_.size(), given_.emplace_back();
  given_[given_of_[node]] = slew;
}

void DelayCalculator::reconnect(int32_t arc) {
  arc_target_.at(arc) = std::ranges::upper_bound(model_.arc_start, arc) - model_.arc_start.begin() - 1;
  arcs_from_.link(model_.arc_source[arc], arc);
}

Lanes DelayCalculator::given_slew(int32_t node) const {
  return given_of_[node] == kNone ? kAbsent : given_[given_of_[node]];
}

bool DelayCalculator::has_cell_slew(int32_t node) const {
  for (int32_t arc = model_.arc_start[node]; arc < model_.arc_start[node + 1]; ++arc) {
    for (int lane = 0; lane < 4 && !model_.is_wire(arc); ++lane) {
      if (model_.gives_slew(model_.arc_class[arc], lane)) return true;
    }
  }
  return false;
}

void DelayCalculator::add_start_row(Changes& changes, int32_t node) const {
  const Lanes slew = had_cell_slew_[node] ? lanes_at(notes_.slew, node) : given_slew(node);
  changes.nodes.push_back(node);
  changes.start_slew.insert(changes.start_slew.end(), slew.begin(), slew.end());
}

Changes DelayCalculator::start_rows() const {
  Changes rows;
  for (size_t node = 0; node < model_.node_count(); ++node) {
    if (had_cell_slew_[node] || given_of_[node] != kNone) add_start_row(rows, node);
  }
  return rows;
}

void DelayCalculator::run(std::span<const int32_t> level_start, int threads, void (*poll)()) {
  constexpr int32_t kPiece = 256, kBetweenPolls = 1 << 16, kAhead = 8;
  WorkLimit work_left = work_limit_;
  std::vector<Worker> workers(std::max(threads, 1), Worker(*this, work_left));
  Pool pool(workers.size());
  const auto run_nodes = [&](int thread, int32_t first, int32_t last) {
    for (int32_t node = first; node < last; ++node) {
      if (const size_t ahead = node + kAhead;
          ahead < model_.node_count() && notes_.node_role[ahead] == kDriver)
        network_.prefetch(network_.pin(notes_.node_pin[ahead]).net);
      workers[thread].evaluate(node);
    }
  };
  for (size_t level = 0, polled = 0; level + 1 < level_start.size(); ++level) {
    for (int64_t begin = level_start[level]; begin < level_start[level + 1]; begin += kBetweenPolls) {
      if (begin - polled >= kBetweenPolls) poll(), polled = begin;
      pool.run_pieces(begin, std::min<int64_t>(begin + kBetweenPolls, level_start[level + 1]), kPiece,
                      run_nodes);
    }
  }
}

Changes DelayCalculator::update(std::span<const int32_t> nodes) {
  const StandardFloatMode mode;
  Changes changes;
  WorkLimit work_left = work_limit_;
  Worker worker(*this, work_left);
  replaced_nodes_.clear(), replaced_wires_.clear();
  worker.changed_wires = &replaced_wires_;
  std::priority_queue<int32_t, std::vector<int32_t>, std::greater<>> queue;
  const auto enqueue = [&](int32_t node) {
    if (!is_queued_.at(node)) is_queued_[node] = true, queue.push(node);
  };
  for (const int32_t node : nodes) enqueue(node);
  while (!queue.empty()) {
    const int32_t node = queue.top();
    queue.pop(), is_queued_[node] = false;
    const Lanes slew = lanes_at(notes_.slew, node), load = lanes_at(notes_.load, node);
    const size_t wires_before = replaced_wires_.size();
    try {
      worker.evaluate(node);
    } catch (const TooDense&) {
      is_queued_.assign(is_queued_.size(), false);
      throw;
    }
    const bool is_new_slew = slew != lanes_at(notes_.slew, node);
    const bool had_cell_slew = had_cell_slew_[node];
    had_cell_slew_[node] = has_cell_slew(node);
    if (had_cell_slew != had_cell_slew_[node] || (is_new_slew && had_cell_slew) ||
        load != lanes_at(notes_.load, node)) {
      add_start_row(changes, node);
    }
    if (is_new_slew || load != lanes_at(notes_.load, node)) replaced_nodes_.push_back({node, slew, load});
    for (const Replaced& wire : std::span(replaced_wires_).subspan(wires_before))
      changes.arcs.push_back(wire.row), enqueue(arc_target_[wire.row]);
    // A relay times the wires of the drivers before it, so it follows them even if their slews stay.
    const bool is_before_relay = is_driver(notes_.node_role[node]) || notes_.node_role[node] == kRelay;
    if (!is_new_slew && !is_before_relay) continue;
    for_each_fanout(node, [&](int32_t, int32_t target) {
      if (is_new_slew || notes_.node_role[target] == kRelay) enqueue(target);
    });
  }
  return changes;
}

Changes DelayCalculator::revert() {
  Changes changes;
  for (const auto& [node, slew, load] : replaced_nodes_) {
    const bool has_row = had_cell_slew_[node] || load != lanes_at(notes_.load, node);
    store(notes_.slew, node, slew), store(notes_.load, node, load);
    if (has_row) add_start_row(changes, node);
  }
  for (const auto& [arc, delay, slew] : replaced_wires_) {
    store(notes_.wire_delay, arc, delay), store(notes_.wire_slew, arc, slew);
    changes.arcs.push_back(arc);
  }
  replaced_nodes_.clear(), replaced_wires_.clear();
  return changes;
}

}  // namespace atlas::wires
