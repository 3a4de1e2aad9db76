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

Arrival through_wire(const Response& wire, double slew, const Thresholds& at) {
  const double duration = at.duration(slew), elmore = wire.elmore();
  // A ramp that is slow beside the poles arrives whole, later by the first moment.
  if (12 * std::max(wire.tau[0], wire.tau[1]) <= at.lower * duration) return {elmore, slew};
  const double ramp = std::max(duration, 1e-6 * elmore);
  return {wire.crossing(at.output, ramp) - at.output * ramp, at.slew_of(wire, ramp)};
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
    out_.wire_slew = sink_slew_ = out_.wire_delay;
  }

  Settled run() {
    size_t driver = 0;
    for (int32_t node = 0; size_t(node) < is_sink_.size(); ++node) {
      for (int corner = 0; corner < 4 && !is_sink_[node]; ++corner) {
        const Offer offer = worst_offer(node, corner, graph_.load[4 * size_t(node) + corner]);
        if (offer.arc_class >= 0) slew_[4 * size_t(node) + corner] = offer.slew;
      }
      for (; driver < terminals_.driver_node.size() && terminals_.driver_node[driver] == node; ++driver) {
        if (!solver_.solve(terminals_.driver_point[driver]))
          return {{}, {}, {}, terminals_.driver_net[driver]};
        for (int corner = 0; corner < 4; ++corner) drive_net(driver, corner);
      }
    }
    return std::move(out_);
  }

 private:
  struct Offer {
    int32_t arc_class = -1;
    double input_slew = 0, slew = kUnset;
  };

  double table(std::span<const int32_t> tables, const Offer& offer, int corner, double load) const {
    return look_up(graph_.tables, tables[4 * offer.arc_class + corner], offer.input_slew, load, load);
  }

  // The arc that sets the node's slew.
  Offer worst_offer(int32_t node, int corner, double load) const {
    Offer worst;
    for (int32_t arc = graph_.arc_start[node]; arc < graph_.arc_start[node + 1]; ++arc) {
      for (int input = 0; input < 2; ++input) {
        Offer offer{graph_.arc_class[arc],
                    slew_[4 * size_t(graph_.arc_source[arc]) + 2 * input + corner % 2]};
        const int32_t first = 4 * offer.arc_class;
        if (!graph_.class_edges[first + 2 * input + corner / 2] || std::isinf(offer.input_slew)) continue;
        const bool is_wire = graph_.class_wire[offer.arc_class];
        if (!is_wire && graph_.class_slew[first + corner] == kNoSlew) continue;
        offer.slew =
            is_wire ? offer.input_slew : std::max(table(graph_.class_slew, offer, corner, load), 0.0);
        if (keep_worse(worst.slew, offer.slew, corner)) worst = offer;
      }
    }
    return worst;
  }

  void drive_net(size_t driver, int corner) {
    const int32_t node = terminals_.driver_node[driver], net = terminals_.driver_net[driver];
    const double* levels = &terminals_.driver_thresholds[10 * driver + 5 * (corner / 2)];
    const Thresholds at{levels[0], levels[1], levels[2], levels[3], levels[4]};
    const Pi pi = solver_.pi(corner);
    const double given = slew_[4 * size_t(node) + corner];
    double table_slew = std::isinf(given) ? 0 : given;
    Drive found{pi.total(), table_slew};
    const Offer gate = worst_offer(node, corner, pi.total());
    if (gate.arc_class >= 0 && !graph_.class_wire[gate.arc_class] && !terminals_.driver_is_ideal[driver]) {
      const auto delay = [&](double load) { return table(graph_.class_delay, gate, corner, load); };
      const auto slew = [&](double load) {
        return std::max(table(graph_.class_slew, gate, corner, load), 0.0);
      };
      found = drive(pi, delay, slew, at);
      table_slew = worst_offer(node, corner, found.load).slew;
    }
    keep_worse(out_.net_load[4 * size_t(net) + corner], found.load, corner);

    for (int32_t sink = terminals_.sink_start[net]; sink < terminals_.sink_start[net + 1]; ++sink) {
      const int32_t point = terminals_.sink_point[sink], sink_node = terminals_.sink_node[sink];
      if (point == terminals_.driver_point[driver] || !solver_.reaches(point)) continue;
      const auto model = terminals_.driver_is_ideal[driver] ? from_port : through_wire;
      const Arrival arrival = model(solver_.response(point, corner), found.slew, at);
      const size_t row = 4 * size_t(sink) + corner;
      keep_worse(out_.wire_delay[row], arrival.delay, corner);
      // The propagation gives the driver its table's slew, so the wire's record makes up all the rest.
      const double slew = std::max(arrival.slew, table_slew);
      if (!keep_worse(sink_slew_[row], slew, corner)) continue;
      out_.wire_slew[row] = std::sqrt(slew * slew - table_slew * table_slew);
      if (std::isinf(given) || !is_reached_by_wire(sink_node)) continue;
      slew_[4 * size_t(sink_node) + corner] = slew;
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
  std::vector<double> slew_;       // by node
  std::vector<bool> is_sink_;      // by node: its slew is settled
  std::vector<double> sink_slew_;  // by sink
  Settled out_;
};

}  // namespace

Settled settle(const TimingGraph& graph, std::vector<double> slew, const Network& network,
               const Terminals& terminals) {
  return Sweep(graph, std::move(slew), network, terminals).run();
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
