// The Elmore delays are one solution of the net's conductance matrix, with the driver as ground. Branches are
// eliminated from their leaves, and loops by star-mesh steps, which need no subtraction.
#include "wires/moments.hpp"

#include <queue>

namespace atlas::wires {
namespace {

constexpr double kLeastResistance = 1e-12;  // kilohms; stands for a short
constexpr int32_t kEliminated = -1;         // in place of a degree

}  // namespace

bool NetSolver::solve(const Network& network, const Pin& driver, WorkLimit& work_left) {
  net_ = network.net(driver.net);
  const int32_t driver_count = gather(network, driver.net);
  if (driver_count > 1 && (work_left -= points_.size()) < 0) return false;
  peel_branches(driver.point);
  steps_.clear(), neighbours_.clear();
  if (int32_t(branches_.size()) < net_.resistor_count() && !factor_mesh(driver.point, work_left))
    return false;
  find_elmore_delays(driver.point);
  sum_admittance();
  for (const int32_t number : net_.pins) {
    const Pin pin = network.pin(number);
    if (!network.is_weightless(number) || pin.net != driver.net || pin.point == kNone) continue;
    Point& end = points_[pin.point];  // of a branch that has no other capacitor
    for (int lane = 0; lane < 4; ++lane) {
      const double all = end.capacitance[lane];
      if (all > 0) end.moment[lane] *= std::max(1 - network.capacitance(pin)[lane] / all, 0.0);
    }
  }
  reaches_all_pins_ = std::ranges::all_of(net_.pins, [&](int32_t number) {
    const Pin pin = network.pin(number);
    return pin.net != driver.net || (pin.point != kNone && reaches(pin.point));
  });
  return true;
}

// Puts the capacitance of the wire and the pins on the points. Returns the number of drivers.
int32_t NetSolver::gather(const Network& network, int32_t number) {
  points_.resize(net_.point_count());
  for (int32_t at = 0; at < net_.point_count(); ++at) {
    const MinMax wire = net_.capacitor(at);
    points_[at] = {{wire[0], wire[1], wire[0], wire[1]}, {}, 0, 0, false};
  }
  int32_t driver_count = 0;
  pin_capacitance_ = {};
  for (const int32_t each : net_.pins) {
    const Pin pin = network.pin(each);
    if (pin.net != number) continue;
    driver_count += pin.drives;
    for (int lane = 0; lane < 4; ++lane) {
      pin_capacitance_[lane] += network.capacitance(pin)[lane];
      if (pin.point != kNone) points_[pin.point].capacitance[lane] += network.capacitance(pin)[lane];
    }
  }
  for (Point& point : points_) {
    // Some extractors write small negative capacitors, which no passive model can follow.
    for (double& each : point.capacitance) each = std::max(each, 0.0);
    point.moment = point.capacitance;
  }
  return driver_count;
}

void NetSolver::peel_branches(int32_t root) {
  for (int32_t resistor = 0; resistor < net_.resistor_count(); ++resistor) {
    for (const int side : {0, 1}) {
      Point& end = points_[net_.end(resistor, side)];
      ++end.degree, end.resistors ^= resistor;
    }
  }
  branches_.clear();
  for (int32_t leaf = points_.size(); leaf-- > 0;) {
    for (int32_t point = leaf; point != root && points_[point].degree == 1;) {
      const int32_t resistor = points_[point].resistors;
      const int32_t parent = net_.end(resistor, 0) ^ net_.end(resistor, 1) ^ point;
      points_[point].degree = kEliminated;
      --points_[parent].degree, points_[parent].resistors ^= resistor;
      branches_.push_back({point, parent, resistor});
      point = parent;
    }
  }
}

bool NetSolver::factor_mesh(int32_t root, WorkLimit& work_left) {
  edges_.clear();
  edge_numbers_ = {};
  edges_at_.assign(points_.size(), {});
  for (Point& point : points_) point.degree = std::min(point.degree, 0);
  for (int32_t resistor = 0; resistor < net_.resistor_count(); ++resistor) {
    const int32_t a = net_.end(resistor, 0), b = net_.end(resistor, 1);
    if (a == b || points_[a].degree == kEliminated || points_[b].degree == kEliminated) continue;
    MinMax& conductance = edge_between(a, b);
    for (const int min_max : {0, 1}) {
      conductance[min_max] += 1 / std::max(net_.resistor(resistor)[min_max], kLeastResistance);
    }
  }

  std::priority_queue<std::pair<int32_t, int32_t>> fewest_edges;
  const auto enqueue = [&](int32_t point) {
    if (point != root && points_[point].degree > 0) fewest_edges.emplace(-points_[point].degree, point);
  };
  for (size_t point = 0; point < points_.size(); ++point) enqueue(point);
  while (!fewest_edges.empty()) {
    const auto [rank, point] = fewest_edges.top();
    fewest_edges.pop();
    if (points_[point].degree != -rank) continue;
    if ((work_left -= int64_t(rank) * rank) < 0) return false;
    eliminate(point);
    for (size_t at = steps_.back().first_neighbour; at < neighbours_.size(); ++at)
      enqueue(neighbours_[at].point);
  }
  return true;
}

// The conductance of the edge, which is made if it is new. So parallel resistors become one.
MinMax& NetSolver::edge_between(int32_t a, int32_t b) {
  const uint64_t key = uint64_t(std::min(a, b)) << 32 | std::max(a, b);
  const auto [found, is_new] = edge_numbers_.try_emplace(key, edges_.size());
  if (is_new) {
    for (const int32_t end : {a, b}) edges_at_[end].push_back(edges_.size()), ++points_[end].degree;
    edges_.push_back({a ^ b, {0, 0}});
  }
  return edges_[found->second].conductance;
}

void NetSolver::eliminate(int32_t point) {
  const size_t first = neighbours_.size();
  MinMax total{0, 0};
  for (const int32_t edge : edges_at_[point]) {
    const auto& [ends, conductance] = edges_[edge];
    if (points_[point ^ ends].degree == kEliminated) continue;
    neighbours_.push_back({point ^ ends, conductance});
    total = {total[0] + conductance[0], total[1] + conductance[1]};
    --points_[point ^ ends].degree;
  }
  points_[point].degree = kEliminated;
  steps_.push_back({point, first, neighbours_.size(), {1 / total[0], 1 / total[1]}});
  for (size_t at = first; at < neighbours_.size(); ++at) {
    Neighbour& one = neighbours_[at];
    one.share = {one.share[0] / total[0], one.share[1] / total[1]};
    for (size_t later = at + 1; later < neighbours_.size(); ++later) {
      const Neighbour& other = neighbours_[later];  // its share is still a conductance
      MinMax& mesh = edge_between(one.point, other.point);
      mesh = {mesh[0] + one.share[0] * other.share[0], mesh[1] + one.share[1] * other.share[1]};
    }
  }
}

// Each capacitor draws a current of its own size. The voltages that those currents make are the delays.
void NetSolver::find_elmore_delays(int32_t root) {
  const auto add_share = [this](int32_t to, int32_t from, MinMax share) {
    const Lanes moment = points_[from].moment;
    for (int lane = 0; lane < 4; ++lane) points_[to].moment[lane] += share[lane & 1] * moment[lane];
  };
  const auto drop_across = [this](int32_t point, MinMax resistance) {
    for (int lane = 0; lane < 4; ++lane) points_[point].moment[lane] *= resistance[lane & 1];
  };
  const auto neighbours_of = [this](const Step& step) {
    return std::span(neighbours_).subspan(step.first_neighbour, step.last_neighbour - step.first_neighbour);
  };
  for (const Branch& branch : branches_) add_share(branch.parent, branch.point, {1, 1});
  for (const Step& step : steps_) {
    for (const Neighbour& next : neighbours_of(step)) add_share(next.point, step.point, next.share);
  }
  points_[root].moment = {}, points_[root].is_reached = true;
  for (auto step = steps_.rbegin(); step != steps_.rend(); ++step) {
    drop_across(step->point, step->resistance);
    for (const Neighbour& next : neighbours_of(*step)) {
      add_share(step->point, next.point, next.share);
      points_[step->point].is_reached = points_[next.point].is_reached;
    }
  }
  for (auto branch = branches_.rbegin(); branch != branches_.rend(); ++branch) {
    drop_across(branch->point, net_.resistor(branch->resistor));
    add_share(branch->point, branch->parent, {1, 1});
    points_[branch->point].is_reached = points_[branch->parent].is_reached;
  }
}

// The first three moments of the admittance, without their alternating signs. The matrix is symmetric, so the
// third follows from the Elmore delays too.
void NetSolver::sum_admittance() {
  Lanes sums[3] = {};
  for (const Point& point : points_) {
    if (!point.is_reached) continue;
    for (int lane = 0; lane < 4; ++lane) {
      const double weighted = point.capacitance[lane] * point.moment[lane];
      sums[0][lane] += point.capacitance[lane];
      sums[1][lane] += weighted;
      sums[2][lane] += weighted * point.moment[lane];
    }
  }
  std::ranges::copy(sums, admittance_);
}

// O'Brien and Savarino (1989): the pi with the same three moments of admittance.
Pi NetSolver::pi(int lane) const {
  const double total = admittance_[0][lane], second = admittance_[1][lane], third = admittance_[2][lane];
  if (!(second > 0 && third > 0)) return {total, 0, 0};
  const double tau = third / second, far = std::min(second / tau, total);
  return {total - far, tau / far, far};
}

}  // namespace atlas::wires
