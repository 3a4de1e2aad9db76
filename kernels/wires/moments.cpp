// Each moment is one solution of the net's conductance matrix, with the driver as ground. The
// matrix is factored by star-mesh steps, leaves first: linear for a tree, and free of subtraction.
#include "wires/moments.hpp"

#include <numeric>
#include <queue>

namespace atlas::wires {
namespace {

constexpr double kLeastResistance = 1e-12;  // kilohms; stands for a short
constexpr int64_t kWorkForMeshes = 30'000'000, kWorkPerResistor = 50;
constexpr int32_t kEliminated = -1;  // in place of a degree

uint64_t key_of(int32_t a, int32_t b) { return uint64_t(std::min(a, b)) << 32 | std::max(a, b); }

}  // namespace

NetSolver::NetSolver(const Network& network)
    : network_(network),
      incident_start_(network.capacitance.size() / 4 + 1),
      incident_(network.resistor_nodes.size()),
      local_(network.capacitance.size() / 4, -1),
      work_left_(kWorkForMeshes + kWorkPerResistor * (network.resistor_nodes.size() / 2)) {
  for (const int32_t node : network.resistor_nodes) ++incident_start_.at(node);
  std::partial_sum(incident_start_.begin(), incident_start_.end(), incident_start_.begin());
  for (size_t end = incident_.size(); end-- > 0;)
    incident_[--incident_start_[network.resistor_nodes[end]]] = end;
}

bool NetSolver::solve(int32_t driver) {
  gather(driver);
  if ((work_left_ -= nodes_.size()) < 0 || !factor()) return false;
  moments_[0].assign(nodes_.size(), {1, 1, 1, 1});
  for (int order = 1; order < 4; ++order) find_next_moment(moments_[order - 1], moments_[order]);
  return true;
}

// Numbers the nodes breadth first, and makes parallel resistors one edge.
void NetSolver::gather(int32_t driver) {
  for (const int32_t node : nodes_) local_[node] = -1;
  nodes_.clear(), degree_.clear(), last_edge_.clear(), edges_.clear();
  const auto number = [this](int32_t node) {
    if (local_.at(node) >= 0) return local_[node];
    if (edges_at_.size() == nodes_.size()) edges_at_.emplace_back();
    edges_at_[nodes_.size()].clear();
    degree_.push_back(0);
    last_edge_.push_back(-1);
    nodes_.push_back(node);
    return local_[node] = nodes_.size() - 1;
  };
  for (int32_t from = number(driver); size_t(from) < nodes_.size(); ++from) {
    const int32_t first_edge = edges_.size();
    for (int64_t at = incident_start_[nodes_[from]]; at < incident_start_[nodes_[from] + 1]; ++at) {
      const int32_t to = number(network_.resistor_nodes[incident_[at] ^ 1]);
      if (to <= from) continue;
      if (last_edge_[to] < first_edge) {
        last_edge_[to] = edges_.size();
        link(from, to, {0, 0});
      }
      for (int analysis = 0; analysis < 2; ++analysis) {
        const double resistance = network_.resistance[(incident_[at] & ~1) + analysis];
        edges_[last_edge_[to]].conductance[analysis] += 1 / std::max(resistance, kLeastResistance);
      }
    }
  }
}

void NetSolver::link(int32_t a, int32_t b, Pair conductance) {
  for (const int32_t end : {a, b}) {
    edges_at_[end].push_back(edges_.size());
    ++degree_[end];
  }
  edges_.push_back({a ^ b, conductance});
}

bool NetSolver::factor() {
  steps_.clear(), neighbours_.clear();
  // From the far end, every node of a tree is a leaf when its turn comes.
  for (int32_t node = nodes_.size() - 1; node > 0; --node) {
    if (degree_[node] == 1) eliminate(node);
  }
  if (steps_.size() + 1 == nodes_.size()) return true;

  edge_between_ = {};
  std::priority_queue<std::pair<int32_t, int32_t>> fewest_edges;
  for (int32_t node = 1; size_t(node) < nodes_.size(); ++node) {
    if (degree_[node] == kEliminated) continue;
    fewest_edges.emplace(-degree_[node], node);
    for (const int32_t edge : edges_at_[node]) edge_between_[key_of(node, node ^ edges_[edge].ends)] = edge;
  }
  while (!fewest_edges.empty()) {
    const auto [rank, node] = fewest_edges.top();
    fewest_edges.pop();
    if (degree_[node] != -rank) continue;
    if ((work_left_ -= int64_t(rank) * rank) < 0) return false;
    eliminate(node);
    for (size_t at = steps_.back().first_neighbour; at < neighbours_.size(); ++at) {
      if (const int32_t next = neighbours_[at].node; next != 0) fewest_edges.emplace(-degree_[next], next);
    }
  }
  return true;
}

void NetSolver::eliminate(int32_t node) {
  const size_t first = neighbours_.size();
  Pair total{0, 0};
  for (const int32_t edge : edges_at_[node]) {
    const auto& [ends, conductance] = edges_[edge];
    if (degree_[node ^ ends] == kEliminated) continue;
    neighbours_.push_back({node ^ ends, conductance});
    total = {total[0] + conductance[0], total[1] + conductance[1]};
    --degree_[node ^ ends];
  }
  degree_[node] = kEliminated;
  steps_.push_back({node, first, neighbours_.size(), {1 / total[0], 1 / total[1]}});
  for (size_t at = first; at < neighbours_.size(); ++at) {
    Neighbour& one = neighbours_[at];
    one.share = {one.share[0] / total[0], one.share[1] / total[1]};
    for (size_t later = at + 1; later < neighbours_.size(); ++later) {
      const Neighbour& other = neighbours_[later];  // its share is still a conductance
      const auto [found, is_new] = edge_between_.try_emplace(key_of(one.node, other.node), edges_.size());
      if (is_new) link(one.node, other.node, {0, 0});
      Pair& mesh = edges_[found->second].conductance;
      mesh = {mesh[0] + one.share[0] * other.share[0], mesh[1] + one.share[1] * other.share[1]};
    }
  }
}

// Each capacitor draws a current of its size times the earlier moment; the voltages are the next.
void NetSolver::find_next_moment(const std::vector<Corners>& earlier, std::vector<Corners>& moment) const {
  moment.resize(nodes_.size());
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const double* capacitance = &network_.capacitance[4 * size_t(nodes_[node])];
    for (int corner = 0; corner < 4; ++corner)
      moment[node][corner] = capacitance[corner] * earlier[node][corner];
  }
  const auto add_share = [&moment](int32_t to, int32_t from, Pair share) {
    for (int corner = 0; corner < 4; ++corner) moment[to][corner] += share[corner & 1] * moment[from][corner];
  };
  for (const Step& step : steps_) {
    for (size_t at = step.first_neighbour; at < step.last_neighbour; ++at) {
      add_share(neighbours_[at].node, step.node, neighbours_[at].share);
    }
  }
  moment[0] = {0, 0, 0, 0};
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    for (int corner = 0; corner < 4; ++corner) moment[step->node][corner] *= step->resistance[corner & 1];
    for (size_t at = step->first_neighbour; at < step->last_neighbour; ++at) {
      add_share(step->node, neighbours_[at].node, neighbours_[at].share);
    }
  }
}

// O'Brien and Savarino (1989): the pi with the same three moments of admittance.
Pi NetSolver::pi(int corner) const {
  double y[3] = {0, 0, 0};
  for (size_t node = 0; node < nodes_.size(); ++node) {
    const double capacitance = network_.capacitance[4 * size_t(nodes_[node]) + corner];
    for (int order = 0; order < 3; ++order) y[order] += capacitance * moments_[order][node][corner];
  }
  if (!(y[0] > 0 && y[1] > 0 && y[2] > 0)) return {y[0], 0, 0};
  const double tau = y[2] / y[1], far = std::min(y[1] / tau, y[0]);
  return {y[0] - far, tau / far, far};
}

// Tutuianu, Dartu and Pileggi (1996): the dominant pole from the higher moments, and a second
// one that makes the first two moments exact.
Response NetSolver::response(int32_t node, int corner) const {
  const auto moment = [&](int order) { return moments_[order][local_[node]][corner]; };
  const double elmore = std::max(moment(1), 0.0), slow = moment(3) / moment(2);
  const double fast = (elmore * slow - moment(2)) / (slow - elmore);
  if (!(fast > 0 && slow > 1.001 * fast && std::abs(slow - elmore) > 1e-6 * elmore)) {
    return Response::one_pole(elmore);
  }
  const double weight = (elmore - fast) / (slow - fast);
  return {{slow, fast}, {weight, 1 - weight}};
}

}  // namespace atlas::wires
