// The arithmetic of the backward pass at one node, written once for every backend. `Lanes` is as in node.hpp.
//
// The pass carries slacks, not required times. The slack of the worst path along an arc is the slack at its
// target plus how far that arc's arrival is from the target's worst. So a critical path has its endpoint's
// very slack at every pin, with no rounding on the way.
#pragma once

#include "timing/one_lane.hpp"

namespace atlas {

// A node's fan-out is the arcs that leave it and the endpoints on it. Each of those has a slack for every row
// of the node, and all lie together in `fanout_slack`, so a node reads one run of memory and no two nodes
// write the same place. Python finds these fields by name in binding/structs.cpp.
template <class Real>
struct Backward {
  const int* fanout_start;   // [N+1] in `fanout_slack`
  const int* arc_row;        // [A] in `fanout_slack`; kNone for an arc that takes no part
  Quad<Real>* fanout_slack;  // the caller fills in the endpoints'
  Quad<Real>* node_slack;    // by row, as the arrivals are
};

// It knows no closing edge, since only a latch's arc from data to output has one, and paths end there.
template <class Lanes>
class BackwardStep {
  using Real = typename Lanes::Real;
  using Value = typename Lanes::Value;
  using Mask = typename Lanes::Mask;

 public:
  ATLAS_INLINE BackwardStep(const Lanes& lanes, const Layout<Real>& layout, const Backward<Real>& slacks,
                            int node)
      : lanes_(lanes),
        layout_(layout),
        slacks_(slacks),
        node_(node),
        first_row_(layout.nodes[node].first_row),
        rows_(layout.nodes[node + 1].first_row - first_row_) {}

  // Finds the node's own slacks, and clears those of the arcs into it.
  ATLAS_INLINE void collect() const {
    const int begin = slacks_.fanout_start[node_], end = slacks_.fanout_start[node_ + 1];
    for (int row = 0; row < rows_; ++row) {
      Value slack = unconstrained();
      for (long long at = begin + row; at < end; at += rows_) {
        const Value other = lanes_.load(slacks_.fanout_slack[at]);
        slack = lanes_.select(other < slack, other, slack);
      }
      lanes_.store(slacks_.node_slack[first_row_ + row], slack);
    }
    for (int index = first_arc(), last = end_arc(); index < last; ++index) {
      const int first = slacks_.arc_row[index];
      if (first == kNone) continue;
      const Arc arc = layout_.arcs[index];
      const int rows = arc.route == kNone ? rows_ : layout_.nodes[arc.source + 1].first_row - arc.source_row;
      for (int row = 0; row < rows; ++row) lanes_.store(slacks_.fanout_slack[first + row], unconstrained());
    }
  }

  // An arc can invert, so rise and fall must both have been collected, and must not do this at once.
  ATLAS_INLINE void pass_to_arcs() const {
    const Value load = lanes_.load(layout_.load[node_]);
    for (int index = first_arc(), last = end_arc(); index < last; ++index) {
      if (slacks_.arc_row[index] == kNone) continue;
      const Arc arc = layout_.arcs[index];
      const ArcClass& arc_class = layout_.classes[arc.arc_class];
      for (int k = 0; k < arc_class.steps; ++k) pass_along(index, arc, arc_class, k, load);
    }
  }

 private:
  ATLAS_INLINE void pass_along(int index, const Arc& arc, const ArcClass& arc_class, int k,
                               Value load) const {
    const auto input = lanes_.input(arc_class.input[k]);
    const Value slew = lanes_.load_input(layout_.slew[arc.source], input);
    const Mask active = lanes_.allowed(input) & (slew != lanes_.absent());
    Value delay{};
    if (!arc_class.wire) {
      delay =
          lanes_.cell_timing(layout_.tables, arc_class, slew, load, {node_, index, arc.arc_class, k}).delay;
    } else if (layout_.wire_delay) {
      delay = lanes_.load(layout_.wire_delay[index]);
    }
    const bool has_route = arc.route != kNone;
    const int end = has_route ? layout_.route_start[arc.route + 1] : rows_;
    for (int at = has_route ? layout_.route_start[arc.route] : 0; at < end; ++at) {
      const Candidate by = has_route ? layout_.candidates[at] : Candidate{at, at, kNone};
      Value arrival = lanes_.load_input(layout_.arrival[arc.source_row + by.from], input);
      Mask passes = active & (arrival != lanes_.absent());
      if (by.record != kNone) {
        const MapRecord<Real>& record = layout_.records[by.record];
        const Value limit = lanes_.load(record.limit);
        arrival = arrival + lanes_.load(record.shift);
        passes = passes & (arrival >= lanes_.load(record.open));
        arrival = lanes_.select(limit < arrival, limit, arrival);
      }
      arrival = arrival + delay;
      const Value worst = lanes_.load(layout_.arrival[first_row_ + by.to]);
      const Value behind = lanes_.select(worst < arrival, arrival - worst, worst - arrival);
      const Value slack = lanes_.load(slacks_.node_slack[first_row_ + by.to]) + behind;
      lower(slacks_.fanout_slack[slacks_.arc_row[index] + by.from], arc_class.input[k],
            lanes_.select(passes, slack, unconstrained()));
    }
  }

  // Each lane's slack goes to the input transition that the lane came from.
  ATLAS_INLINE void lower(Quad<Real>& kept, const Quad<int>& inputs, Value slack) const {
    if constexpr (sizeof(Value) == sizeof(Real)) {
      Real& least = kept.lane[2 * (lanes_.input(inputs) & 1) + lanes_.late()];
      least = slack < least ? slack : least;
    } else {
#ifndef __CUDACC__
      using Pair = double __attribute__((vector_size(16), may_alias));  // min and max
      Quad<Real> found;
      lanes_.store(found, slack);
      for (int output = 0; output < 2; ++output) {
        Pair& least = reinterpret_cast<Pair*>(kept.lane)[inputs.lane[2 * output] & 1];
        const Pair other = reinterpret_cast<const Pair*>(found.lane)[output];
        least = other < least ? other : least;
      }
#endif
    }
  }

  ATLAS_INLINE Value unconstrained() const {
    const Real far = Real(infinity());
    if constexpr (sizeof(Value) == sizeof(Real)) {
      return far;
    } else {
      return lanes_.load(Quad<Real>{{far, far, far, far}});
    }
  }
  ATLAS_INLINE int first_arc() const { return layout_.nodes[node_].first_arc; }
  ATLAS_INLINE int end_arc() const { return layout_.nodes[node_ + 1].first_arc; }

  const Lanes& lanes_;
  const Layout<Real>& layout_;
  const Backward<Real>& slacks_;
  const int node_, first_row_, rows_;
};

// The min or the max slacks of a node, one lane at a time. This is the work of a GPU thread.
template <class Real>
ATLAS_INLINE void step_back(const Layout<Real>& layout, const Backward<Real>& slacks, int node, int min_max) {
  for (int lane = min_max; lane < 4; lane += 2) {
    const OneLane<Real, 1> lanes{lane};
    BackwardStep(lanes, layout, slacks, node).collect();
  }
  for (int lane = min_max; lane < 4; lane += 2) {
    const OneLane<Real, 1> lanes{lane};
    BackwardStep(lanes, layout, slacks, node).pass_to_arcs();
  }
}

}  // namespace atlas
