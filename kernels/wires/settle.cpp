#include "wires/settle.hpp"

#include <limits>
#include <numeric>

#include "names/disjoint_sets.hpp"

namespace atlas::wires {
namespace {

constexpr double kUnset = std::numeric_limits<double>::quiet_NaN();

// Early keeps the least and late the most.
bool keep_worse(double& kept, double offered, int corner) {
  const bool wins = std::isnan(kept) || (corner & 1 ? offered > kept : offered < kept);
  if (wins) kept = offered;
  return wins;
}

struct Arrival {
  double delay, slew;
};

// Tutuianu, Dartu and Pileggi (1996), which OpenSTA follows too: a guess from the dominant pole, and
// one step of Newton's method. Where that lands far off, the root is found instead.
double explicit_crossing(const Response& wire, double level, double duration) {
  constexpr double kLargestMiss = 0.2;  // of the swing
  const double tau = wire.tau[0], at_end = wire.ramp(duration, duration).value;
  const double tail = wire.weight[0] * tau * Response::settling(duration, tau) / duration;
  const double guess =
      at_end >= level ? duration * level / at_end : duration + tau * std::log(tail / (1 - level));
  const Sample there = wire.ramp(guess, duration);
  const double time = guess + (level - there.value) / there.slope;
  const double miss = std::abs(wire.ramp(time, duration).value - level);
  return miss < std::min({kLargestMiss, level, 1 - level}) ? time : wire.crossing(level, duration);
}

Arrival through_wire(const Response& wire, double slew, const Thresholds& at) {
  const double duration = at.duration(slew), elmore = wire.elmore();
  // A ramp that is slow beside the poles arrives whole, later by the first moment.
  if (12 * std::max(wire.tau[0], wire.tau[1]) <= at.lower * duration) return {elmore, slew};
  const double ramp = std::max(duration, 1e-6 * elmore);
  const auto crossing = [&](double level) { return explicit_crossing(wire, level, ramp); };
  return {crossing(at.output) - at.output * ramp, (crossing(at.upper) - crossing(at.lower)) / at.derate};
}

// As in OpenSTA, the wire from a port adds the step response of its dominant pole.
Arrival from_port(const Response& wire, double slew, const Thresholds& at) {
  const double tau = wire.tau[0];
  return {-tau * std::log(1 - at.input), slew + tau * std::log((1 - at.lower) / (1 - at.upper)) / at.derate};
}

class Sweep {
 public:
  Sweep(const TimingGraph& graph, std::vector<double> slew, const Network& network,
        const Terminals& terminals)
      : graph_(graph),
        terminals_(terminals),
        solver_(network),
        slew_(std::move(slew)),
        is_sink_(slew_.size() / 4) {
    out_.net_load.assign(4 * (terminals.sink_start.size() - 1), kUnset);
    out_.wire_delay.assign(4 * terminals.sink_node.size(), kUnset);
    out_.source_slew = out_.sink_slew = out_.wire_delay;
  }

  Settled run(void (*poll)()) {
    size_t driver = 0;
    for (int32_t node = 0; size_t(node) < is_sink_.size(); ++node) {
      if (node % 16384 == 0) poll();
      for (int corner = 0; corner < 4 && !is_sink_[node]; ++corner) {
        const double slew = find_offers(node, corner, graph_.load[4 * size_t(node) + corner]);
        if (!std::isnan(slew)) slew_[4 * size_t(node) + corner] = slew;
      }
      for (; driver < terminals_.driver_node.size() && terminals_.driver_node[driver] == node; ++driver) {
        if (!solver_.solve(terminals_.driver_point[driver]))
          return {{}, {}, {}, {}, terminals_.driver_net[driver]};
        for (int corner = 0; corner < 4; ++corner) drive_net(driver, corner);
      }
    }
    return std::move(out_);
  }

 private:
  struct Offer {
    int32_t arc_class;
    double input_slew, slew = kUnset;
  };

  double table_slew(const Offer& offer, int corner, double load) const {
    const int32_t table = graph_.class_slew[4 * offer.arc_class + corner];
    return std::max(look_up(graph_.tables, table, offer.input_slew, load, load), 0.0);
  }

  // Fills `offers_` with each arc's slew at this load, and returns the one that the node would keep.
  double find_offers(int32_t node, int corner, double load) {
    double worst = kUnset;
    offers_.clear();
    for (int32_t arc = graph_.arc_start[node]; arc < graph_.arc_start[node + 1]; ++arc) {
      for (int input = 0; input < 2; ++input) {
        Offer offer{graph_.arc_class[arc],
                    slew_[4 * size_t(graph_.arc_source[arc]) + 2 * input + corner % 2]};
        const int32_t first = 4 * offer.arc_class;
        if (!graph_.class_edges[first + 2 * input + corner / 2] || std::isinf(offer.input_slew)) continue;
        const bool is_wire = graph_.class_wire[offer.arc_class];
        if (!is_wire && graph_.class_slew[first + corner] == kNoSlew) continue;
        offer.slew = is_wire ? offer.input_slew : table_slew(offer, corner, load);
        keep_worse(worst, offer.slew, corner);
        if (!is_wire) offers_.push_back(offer);
      }
    }
    return worst;
  }

  // The load and the slew of the arc whose slew is worst. Only those near the worst by table are tried.
  Drive worst_drive(size_t driver, int corner, const Thresholds& at, double idle_slew) {
    constexpr double kNear = 0.04;
    const Pi pi = solver_.pi(corner);
    const double by_table = find_offers(terminals_.driver_node[driver], corner, pi.total());
    Drive worst{pi.total(), kUnset};
    for (const Offer& offer : offers_) {
      if (std::abs(offer.slew - by_table) > kNear * by_table) continue;
      const int32_t outside = terminals_.driver_delay_class[driver];
      const int32_t table = graph_.class_delay[4 * (outside < 0 ? offer.arc_class : outside) + corner];
      const auto delay = [&](double load) {
        return look_up(graph_.tables, table, offer.input_slew, load, load);
      };
      const Drive found = drive(pi, delay, [&](double load) { return table_slew(offer, corner, load); }, at);
      if (keep_worse(worst.slew, found.slew, corner)) worst.load = found.load;
    }
    return {worst.load, std::isnan(worst.slew) ? idle_slew : worst.slew};
  }

  void drive_net(size_t driver, int corner) {
    const int32_t node = terminals_.driver_node[driver], net = terminals_.driver_net[driver];
    const double* levels = &terminals_.driver_thresholds[10 * driver + 5 * (corner / 2)];
    const Thresholds at{levels[0], levels[1], levels[2], levels[3], levels[4]};
    const double given = slew_[4 * size_t(node) + corner];
    const Drive found = worst_drive(driver, corner, at, std::isinf(given) ? 0 : given);
    const double by_table = find_offers(node, corner, found.load);
    keep_worse(out_.net_load[4 * size_t(net) + corner], found.load, corner);

    for (int32_t sink = terminals_.sink_start[net]; sink < terminals_.sink_start[net + 1]; ++sink) {
      const int32_t point = terminals_.sink_point[sink], sink_node = terminals_.sink_node[sink];
      if (point == terminals_.driver_point[driver] || !solver_.reaches(point)) continue;
      const auto model = terminals_.driver_is_ideal[driver] ? from_port : through_wire;
      const Arrival arrival = model(solver_.response(point, corner), found.slew, at);
      const size_t row = 4 * size_t(sink) + corner;
      keep_worse(out_.wire_delay[row], arrival.delay, corner);
      if (std::isinf(given)) continue;
      keep_worse(out_.source_slew[row], std::isnan(by_table) ? given : by_table, corner);
      keep_worse(out_.sink_slew[row], std::max(arrival.slew, found.slew), corner);
      if (!is_reached_by_wire(sink_node)) continue;
      slew_[4 * size_t(sink_node) + corner] = out_.sink_slew[row];
      is_sink_[sink_node] = true;
    }
  }

  bool is_reached_by_wire(int32_t node) const {
    const int32_t arc = graph_.arc_start[node];
    return arc < graph_.arc_start[node + 1] && graph_.class_wire[graph_.arc_class[arc]];
  }

  const TimingGraph& graph_;
  const Terminals& terminals_;
  NetSolver solver_;
  std::vector<double> slew_;   // by node
  std::vector<bool> is_sink_;  // by node: its slew is settled
  std::vector<Offer> offers_;  // of the cell arcs into the node in hand
  Settled out_;
};

}  // namespace

Settled settle(const TimingGraph& graph, std::vector<double> slew, const Network& network,
               const Terminals& terminals, void (*poll)()) {
  return Sweep(graph, std::move(slew), network, terminals).run(poll);
}

std::vector<int32_t> connected_parts(int32_t count, std::span<const int32_t> pairs) {
  std::vector<int32_t> parent(count);
  std::iota(parent.begin(), parent.end(), 0);
  for (size_t at = 0; at + 1 < pairs.size(); at += 2)
    join(parent, parent.at(pairs[at]), parent.at(pairs[at + 1]));
  for (int32_t member = 0; member < count; ++member) parent[member] = parent[parent[member]];
  return parent;
}

}  // namespace atlas::wires
