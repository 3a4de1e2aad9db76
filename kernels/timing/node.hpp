// The arithmetic of one node, written once for every backend.
//
// `Lanes` says how many of the node's four lanes are computed together: one (a GPU thread, the portable path)
// or all four in vectors. Its Value, Mask and Link types take the ordinary operators.
#pragma once

#include "timing/layout.hpp"

#ifdef __CUDACC__
#define ATLAS_UNROLL _Pragma("unroll")
#else
#define ATLAS_UNROLL
#endif

namespace atlas {

struct Outcome {
  bool changed;
  bool overflowed;

  ATLAS_INLINE void operator|=(Outcome other) {
    changed |= other.changed;
    overflowed |= other.overflowed;
  }
};

// Which look-up is wanted, for lanes that make theirs ahead of time.
struct ArcStep {
  int node, arc, arc_class, step;
};

// The slew of a node and up to `Width` of its rows. A node with more rows takes several of these.
// `Routed` is false only for a plain node: it has one row, and none of its arcs has a route.
template <class Lanes, int Width, bool Routed = true>
class NodeEvaluation {
  using Real = typename Lanes::Real;
  using Value = typename Lanes::Value;
  using Mask = typename Lanes::Mask;
  using Link = typename Lanes::Link;
  using Input = typename Lanes::Input;

 public:
  ATLAS_INLINE NodeEvaluation(const Lanes& lanes, const Layout<Real>& layout, int node, int first, int count)
      : lanes_(lanes), layout_(layout), node_(node), first_(first), count_(count) {}

  ATLAS_INLINE Outcome run(bool fresh) {
    const Node& node = layout_.nodes[node_];
    const int end = layout_.nodes[node_ + 1].first_arc;
    load_ = lanes_.load(layout_.load[node_]);
    begin(node.start);
    for (int arc = node.first_arc; arc < end; arc = lanes_.next_arc(arc)) {
      Routed ? take_arc(arc) : take_plain_arc(arc);
    }
    return {store(node.first_row + first_, fresh), lanes_.any(overflowed_)};
  }

 private:
  // What one step of an arc brings to the node.
  struct Step {
    int number;
    Input input;
    Mask active;  // the class allows this pair of transitions, and the source has a slew
    Value source_slew;
    Value delay;
    Link link;
  };

  struct Span {
    int begin;
    int end;
  };

  ATLAS_INLINE void begin(int start) {
    slew_ = start == kNone ? lanes_.absent() : lanes_.load(layout_.starts[start]);
    ATLAS_UNROLL
    for (int row = 0; row < Width && row < count_; ++row) {
      arrival_[row] =
          start == kNone ? lanes_.absent() : lanes_.load(layout_.starts[start + 1 + first_ + row]);
      link_[row] = lanes_.no_link();
    }
  }

  ATLAS_INLINE void take_plain_arc(int index) {
    const Arc arc = layout_.arcs[index];
    const ArcClass& arc_class = layout_.classes[arc.arc_class];
    for (int k = 0; k < arc_class.steps; ++k) {
      // The arrival is asked for before the look-up, so that a GPU thread waits for both at once.
      const Value arrival =
          lanes_.load_input(layout_.arrival[arc.source_row], lanes_.input(arc_class.input[k]));
      const Step step = take_slew(index, arc, arc_class, k);
      compete(0, step, arrival, step.active & present(arrival));
    }
  }

  ATLAS_INLINE void take_arc(int index) {
    const Arc arc = layout_.arcs[index];
    const ArcClass& arc_class = layout_.classes[arc.arc_class];
    const bool has_route = arc.route != kNone;
    const Span candidates = has_route ? candidates_in_range(arc.route) : Span{0, 0};
    if (first_ > 0 && has_route && candidates.begin == candidates.end) return;

    for (int k = 0; k < arc_class.steps; ++k) {
      const Step step = take_slew(index, arc, arc_class, k);
      const Quad<Real>* source_rows = layout_.arrival + arc.source_row;
      if (!has_route) {
        ATLAS_UNROLL
        for (int row = 0; row < Width && row < count_; ++row) {
          const Value arrival = lanes_.load_input(source_rows[first_ + row], step.input);
          compete(row, step, arrival, step.active & present(arrival));
        }
      }
      for (int at = candidates.begin; at < candidates.end; ++at) {
        const Candidate routed = layout_.candidates[at];
        Value arrival = lanes_.load_input(source_rows[routed.from], step.input);
        Mask competes = step.active & present(arrival);
        if (routed.record != kNone) remap(layout_.records[routed.record], arc_class, step, arrival, competes);
        compete_in(routed.to - first_, step, arrival, competes);
      }
    }
  }

  ATLAS_INLINE Step take_slew(int index, const Arc& arc, const ArcClass& arc_class, int k) {
    const Input input = lanes_.input(arc_class.input[k]);
    const Value source_slew = lanes_.load_input(layout_.slew[arc.source], input);
    const Mask active = lanes_.allowed(input) & present(source_slew);
    ArcTiming<Value> timing;
    Mask gives_slew = active;
    if (arc_class.wire) {
      timing = wire_timing(index, source_slew);
      check_finite(active, timing.slew);
    } else {
      timing =
          lanes_.cell_timing(layout_.tables, arc_class, source_slew, load_, {node_, index, arc.arc_class, k});
      check_finite(active, timing.slew);
      timing.slew = lanes_.select(timing.slew < Value{}, Value{}, timing.slew);
      gives_slew = active & lanes_.gives_slew(arc_class);
    }
    check_finite(active, timing.delay);
    slew_ = lanes_.select(gives_slew & lanes_.better(timing.slew, slew_), timing.slew, slew_);
    return {k, input, active, source_slew, timing.delay, lanes_.link(arc.source, input)};
  }

  ATLAS_INLINE ArcTiming<Value> wire_timing(int arc, Value s) const {
    if (!layout_.wire_delay) return {Value{}, s};
    const Value k = lanes_.load(layout_.wire_slew[arc]);
    return {lanes_.load(layout_.wire_delay[arc]), lanes_.select(k == Value{}, s, lanes_.root(s * s + k * k))};
  }

  // Shift an arrival, drop it if it comes before the window opens, and cap it where the window closes.
  ATLAS_INLINE void remap(const MapRecord<Real>& record, const ArcClass& arc_class, const Step& step,
                          Value& arrival, Mask& competes) {
    arrival = arrival + lanes_.load(record.shift);
    check_finite(competes, arrival);
    competes = competes & (arrival >= lanes_.load(record.open));

    Value cap = lanes_.load(record.limit);
    const Value close = lanes_.load(record.close);
    const Mask closes = competes & lanes_.finite(close);
    if (lanes_.any(closes)) {
      const Value latest = close - lanes_.setup(layout_.tables, arc_class, step.number,
                                                lanes_.load(record.close_slew), step.source_slew, load_);
      check_finite(closes, latest);
      cap = lanes_.select(closes & (latest < cap), latest, cap);
    }
    arrival = lanes_.select(cap < arrival, cap, arrival);
  }

  ATLAS_INLINE void compete(int row, const Step& step, Value source_arrival, Mask competes) {
    const Value arrival = source_arrival + step.delay;
    check_finite(competes, arrival);
    const Mask wins = competes & lanes_.better(arrival, arrival_[row]);
    arrival_[row] = lanes_.select(wins, arrival, arrival_[row]);
    link_[row] = lanes_.select(wins, step.link, link_[row]);
  }

  // A few rows stay in registers only as long as every index into them is a constant.
  ATLAS_INLINE void compete_in(int row, const Step& step, Value source_arrival, Mask competes) {
    if constexpr (Width > 4) {
      compete(row, step, source_arrival, competes);
    } else {
      ATLAS_UNROLL
      for (int each = 0; each < Width; ++each) {
        if (Width == 1 || each == row) compete(each, step, source_arrival, competes);
      }
    }
  }

  ATLAS_INLINE Span candidates_in_range(int route) const {
    const Span all{layout_.route_start[route], layout_.route_start[route + 1]};
    if (Width < Lanes::kWidest || (first_ == 0 && count_ < Width)) return all;
    return {first_candidate_to(first_, all), first_candidate_to(first_ + count_, all)};
  }

  ATLAS_INLINE int first_candidate_to(int row, Span span) const {
    while (span.begin < span.end) {
      const int middle = span.begin + (span.end - span.begin) / 2;
      span = layout_.candidates[middle].to < row ? Span{middle + 1, span.end} : Span{span.begin, middle};
    }
    return span.begin;
  }

  ATLAS_INLINE bool differs(int first_row) const {
    Mask changed{};
    if (first_ == 0) changed = slew_ != lanes_.load(layout_.slew[node_]);
    ATLAS_UNROLL
    for (int row = 0; row < Width && row < count_; ++row) {
      changed = changed | (arrival_[row] != lanes_.load(layout_.arrival[first_row + row])) |
                (link_[row] != lanes_.load(layout_.predecessor[first_row + row]));
    }
    return lanes_.any(changed);
  }

  // Adding +0.0 turns -0.0 into +0.0, so that equal values have equal bits.
  ATLAS_INLINE bool store(int first_row, bool fresh) const {
    const bool changed = fresh || differs(first_row);
#ifdef __CUDACC__
    // This makes the stores wait for the loads: one issued behind a pending load of its address seems to
    // stall the whole SM.
    if (!changed) return false;
#endif
    if (first_ == 0) lanes_.store(layout_.slew[node_], slew_ + Value{});
    ATLAS_UNROLL
    for (int row = 0; row < Width && row < count_; ++row) {
      lanes_.store(layout_.arrival[first_row + row], arrival_[row] + Value{});
      lanes_.store(layout_.predecessor[first_row + row], link_[row]);
    }
    return changed;
  }

  ATLAS_INLINE Mask present(Value value) const { return value != lanes_.absent(); }

  // An overflow would pass for an absent value or lose every comparison, so each result in use is checked.
  ATLAS_INLINE void check_finite(Mask in_use, Value value) {
    overflowed_ = overflowed_ | lanes_.but_not(in_use, lanes_.finite(value));
  }

  const Lanes& lanes_;
  const Layout<Real>& layout_;
  const int node_, first_, count_;
  Value load_, slew_;
  Mask overflowed_{};
  Value arrival_[Width];
  Link link_[Width];
};

template <class Real>
ATLAS_INLINE int row_count(const Layout<Real>& layout, int node) {
  return layout.nodes[node + 1].first_row - layout.nodes[node].first_row;
}

template <class Lanes>
ATLAS_INLINE Outcome evaluate_node(const Lanes& lanes, const Layout<typename Lanes::Real>& layout, int node,
                                   bool fresh) {
  constexpr int kWidth = Lanes::kWidest;
  const int rows = row_count(layout, node);
  Outcome outcome{};
  int first = 0;
  do {
    const int count = rows - first < kWidth ? rows - first : kWidth;
    outcome |= NodeEvaluation<Lanes, kWidth>(lanes, layout, node, first, count).run(fresh);
    first += count;
  } while (first < rows);
  return outcome;
}

}  // namespace atlas
