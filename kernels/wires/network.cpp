#include "wires/network.hpp"

#include <algorithm>
#include <limits>
#include <numeric>
#include <stdexcept>

#include "names/disjoint_sets.hpp"
#include "timing/cpu/pool.hpp"

namespace atlas::wires {

Network::Network(const NetArrays& arrays, std::vector<Pin> pins, std::vector<Lanes> kind_capacitance)
    : arrays_(arrays),
      pins_(std::move(pins)),
      kind_capacitance_(std::move(kind_capacitance)),
      net_pins_(arrays.net_extent.size() / 4,
                [this](auto add) {
                  for (int32_t pin = 0; pin < pin_count(); ++pin)
                    if (pins_[pin].net != kNone) add(pins_[pin].net, pin);
                }),
      is_replaced_(net_count()) {}

RcNet Network::net(int32_t number) const {
  if (number < 0 || number >= net_count() || is_replaced_[number]) {
    const auto found = edited_.find(number);
    if (found == edited_.end()) return {};
    const EditedNet& net = found->second;
    return {2, 0, net.capacitance, net.resistor_points, net.resistance, net.pins};
  }
  const int32_t* extent = &arrays_.net_extent[4 * size_t(number)];
  const size_t columns = arrays_.columns;
  return {arrays_.columns,
          extent[0],
          arrays_.capacitance.subspan(columns * extent[0], columns * extent[1]),
          arrays_.resistor_points.subspan(2 * size_t(extent[2]), 2 * size_t(extent[3])),
          arrays_.resistance.subspan(columns * extent[2], columns * extent[3]),
          net_pins_[number]};
}

void Network::prefetch(int32_t number) const {
  const RcNet found = net(number);
  __builtin_prefetch(found.pins.data());
  for (const size_t line : {0, 1}) {
    __builtin_prefetch(found.capacitance.data() + std::min(8 * line, found.capacitance.size()));
    __builtin_prefetch(found.resistance.data() + std::min(8 * line, found.resistance.size()));
    __builtin_prefetch(found.resistor_points.data() + std::min(16 * line, found.resistor_points.size()));
  }
}

void Network::make_ideal(int32_t number) {
  for (const int32_t pin : net(number).pins) {
    if (pins_[pin].net == number) pins_[pin].net = pins_[pin].point = kNone;
  }
  if (number >= 0 && number < net_count()) is_replaced_[number] = true;
  edited_.erase(number);
}

void Network::set_net(int32_t number, EditedNet net, std::span<const int32_t> points,
                      std::span<const bool> drives) {
  const int32_t count = net.capacitance.size() / 2;
  const auto within = [count](int32_t least) {
    return [=](int32_t point) { return point >= least && point < count; };
  };
  if (number < 0 || net.resistance.size() != net.resistor_points.size() || points.size() != net.pins.size() ||
      drives.size() != net.pins.size() || !std::ranges::all_of(net.resistor_points, within(0)) ||
      !std::ranges::all_of(points, within(kNone)) ||
      std::ranges::any_of(net.pins, [](int32_t pin) { return pin < 0; })) {
    throw std::invalid_argument("the arrays of the net do not fit together");
  }
  make_ideal(number);
  for (size_t at = 0; at < net.pins.size(); ++at) {
    Pin& pin = grown_to(net.pins[at]);
    pin = {number, points[at], pin.kind, drives[at]};
  }
  edited_[number] = std::move(net);
}

void Network::set_capacitance(int32_t pin, const Lanes& capacitance) {
  Pin& changed = grown_to(pin);
  const auto [own, is_new] = own_kind_.try_emplace(pin, kind_capacitance_.size());
  if (is_new) kind_capacitance_.emplace_back();
  kind_capacitance_[changed.kind = own->second] = capacitance;
}

Pin& Network::grown_to(int32_t pin) {
  if (pin >= pin_count()) pins_.resize(size_t(pin) + 1);
  return pins_.at(pin);
}

Lanes Network::routed_load(int32_t number, std::vector<int32_t>& part, uint8_t* is_reached) const {
  const RcNet found = net(number);
  const auto is_on_wire = [&](int32_t pin) { return pins_[pin].net == number && pins_[pin].point != kNone; };
  const auto driver =
      std::ranges::find_if(found.pins, [&](int32_t pin) { return pins_[pin].drives && is_on_wire(pin); });
  Lanes load;
  load.fill(driver == found.pins.end() ? std::numeric_limits<double>::quiet_NaN() : 0);
  if (driver == found.pins.end()) return load;

  part.resize(found.point_count());
  std::iota(part.begin(), part.end(), 0);
  for (int32_t at = 0; at < found.resistor_count(); ++at) join(part, found.end(at, 0), found.end(at, 1));
  point_to_roots(part);
  const int32_t driven = part[pins_[*driver].point];
  for (int32_t point = 0; point < found.point_count(); ++point) {
    if (part[point] != driven) continue;
    const MinMax wire = found.capacitor(point);
    for (int lane = 0; lane < 4; ++lane) load[lane] += wire[lane & 1];
  }
  for (const int32_t pin : found.pins) {
    if (!is_on_wire(pin) || part[pins_[pin].point] != driven) continue;
    for (int lane = 0; lane < 4; ++lane) load[lane] += capacitance(pins_[pin])[lane];
    if (is_reached) is_reached[pin] = true;
  }
  return load;
}

Survey survey(const Network& network, int threads) {
  constexpr int64_t kPiece = 4096;
  const int64_t count = network.net_count();
  Survey found{std::vector<double>(4 * count), std::vector<uint8_t>(network.pin_count())};
  Pool(threads).run_pieces(0, count, kPiece, [&](int, int64_t first, int64_t last) {
    std::vector<int32_t> scratch;
    for (int64_t net = first; net < last; ++net) {
      const Lanes load = network.routed_load(net, scratch, found.pin_is_reached.data());
      std::ranges::copy(load, &found.routed_load[4 * net]);
    }
  });
  return found;
}

std::vector<int32_t> connected_parts(int32_t count, std::span<const int32_t> pairs) {
  std::vector<int32_t> parent(count);
  std::iota(parent.begin(), parent.end(), 0);
  for (size_t at = 0; at + 1 < pairs.size(); at += 2)
    join(parent, parent.at(pairs[at]), parent.at(pairs[at + 1]));
  point_to_roots(parent);
  return parent;
}

}  // namespace atlas::wires
