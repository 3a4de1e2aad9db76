// The RC networks of a design's nets, and the pins on them. Edits can replace one net at a time.
#pragma once

#include <array>
#include <unordered_map>

#include "common/grouped.hpp"

namespace atlas::wires {

constexpr int32_t kNone = -1;

// One value for each rise/fall by min/max: lane 2 * transition + min/max.
using Lanes = std::array<double, 4>;
using MinMax = std::array<double, 2>;

// One net. A point is a node of its RC network, to tell it from a node of the timing graph.
struct RcNet {
  int32_t columns = 1;                       // of the values: 2 where min and max differ
  int32_t first_point = 0;                   // is subtracted from `resistor_points`
  std::span<const double> capacitance;       // [points, columns], of the wire alone
  std::span<const int32_t> resistor_points;  // [resistors, 2]
  std::span<const double> resistance;        // [resistors, columns]
  std::span<const int32_t> pins;             // all those of the net, whether or not the wire reaches them

  int32_t point_count() const { return capacitance.size() >> (columns - 1); }
  int32_t resistor_count() const { return resistor_points.size() / 2; }
  int32_t end(int32_t resistor, int side) const { return resistor_points[2 * resistor + side] - first_point; }
  MinMax capacitor(int32_t point) const { return row(capacitance, point); }
  MinMax resistor(int32_t number) const { return row(resistance, number); }

 private:
  MinMax row(std::span<const double> values, size_t at) const {
    return {values[at * columns], values[(at + 1) * columns - 1]};
  }
};

struct Pin {
  int32_t net = kNone, point = kNone;  // the point counts from the net's first
  int32_t kind = 0;                    // its row in the table of capacitances
  bool drives = false;
};

// The arrays of Network in atlas_cli/core/timing/lowering/wires/network.py. They must outlast the Network.
struct NetArrays {
  int32_t columns;
  std::span<const int32_t> net_extent;  // [nets, 4]: first point, points, first resistor, resistors
  std::span<const double> capacitance, resistance;
  std::span<const int32_t> resistor_points;
  int32_t weightless_pins;  // the pins numbered below this load their driver, but add no delay to their wire
};

// A net that an edit has made, with two columns.
struct EditedNet {
  std::vector<double> capacitance, resistance;
  std::vector<int32_t> resistor_points, pins;
};

class Network {
 public:
  Network(const NetArrays& arrays, std::vector<Pin> pins, std::vector<Lanes> kind_capacitance);

  int32_t net_count() const { return net_pins_.key_count(); }  // before any edit
  int32_t pin_count() const { return pins_.size(); }
  // It has no points if its wire is ideal.
  RcNet net(int32_t number) const;
  Pin pin(int32_t number) const { return size_t(number) < pins_.size() ? pins_[number] : Pin{}; }
  const Lanes& capacitance(const Pin& pin) const { return kind_capacitance_[pin.kind]; }
  bool is_weightless(int32_t pin) const { return pin < arrays_.weightless_pins; }
  void prefetch(int32_t net) const;

  void make_ideal(int32_t net);
  void set_net(int32_t number, EditedNet net, std::span<const int32_t> points, std::span<const bool> drives);
  void set_capacitance(int32_t pin, const Lanes& capacitance);

  // The capacitance of the wire and the pins that resistors join to the net's first driver, or NaN if no
  // driver is on the wire. Those pins are marked in `is_reached`, unless it is null.
  Lanes routed_load(int32_t net, std::vector<int32_t>& scratch, uint8_t* is_reached) const;

 private:
  Pin& grown_to(int32_t pin);

  const NetArrays arrays_;
  std::vector<Pin> pins_;
  std::vector<Lanes> kind_capacitance_;
  const Grouped<> net_pins_;
  std::vector<bool> is_replaced_;  // by net: the arrays no longer describe it
  std::unordered_map<int32_t, EditedNet> edited_;
  std::unordered_map<int32_t, int32_t> own_kind_;  // by pin, once its capacitance has been set
};

struct Survey {
  std::vector<double> routed_load;  // [nets, lane]
  std::vector<uint8_t> pin_is_reached;
};

// `routed_load` of every net.
Survey survey(const Network& network, int threads);

// Numbers the connected parts of a graph, each by its lowest member.
std::vector<int32_t> connected_parts(int32_t count, std::span<const int32_t> pairs);

}  // namespace atlas::wires
