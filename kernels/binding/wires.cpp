// The RC networks and the delay calculator. atlas_cli/core/timing/lowering/wires wraps them.
#include "binding/arrays.hpp"
#include "binding/interrupt.hpp"
#include "binding/records.hpp"
#include "wires/settle.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;
using wires::DelayCalculator, wires::Lanes, wires::Network;

namespace {

Lanes row_of(std::span<const double> values, size_t row) {
  if (4 * row + 4 > values.size()) throw std::invalid_argument("four values are needed for each row");
  return {values[4 * row], values[4 * row + 1], values[4 * row + 2], values[4 * row + 3]};
}

void make_network(Network* self, Record arrays, int32_t columns, int32_t weightless_pins) {
  const NamedArrays take{arrays};
  wires::NetArrays nets{columns, {}, {}, {}, {}, weightless_pins};
  take.fill(FIELDS(nets, net_extent, capacitance, resistance, resistor_points));
  const auto net = take.get<const int32_t>("pin_net"), point = take.get<const int32_t>("pin_point");
  const auto kind = take.get<const int32_t>("pin_kind");
  const auto drives = take.get<const bool>("pin_drives");
  std::vector<wires::Pin> pins(net.size());
  for (size_t pin = 0; pin < pins.size(); ++pin) pins[pin] = {net[pin], point[pin], kind[pin], drives[pin]};
  const auto values = take.get<const double>("kind_capacitance");
  std::vector<Lanes> capacitance(values.size() / 4);
  for (size_t row = 0; row < capacitance.size(); ++row) capacitance[row] = row_of(values, row);
  new (self) Network(nets, std::move(pins), std::move(capacitance));
}

Record get_net(const Network& network, int32_t number) {
  const wires::RcNet net = network.net(number);
  std::vector<double> capacitance, resistance;
  std::vector<int32_t> resistor_points, pins, points;
  std::vector<uint8_t> drives;
  for (int32_t at = 0; at < net.point_count(); ++at) {
    for (const double value : net.capacitor(at)) capacitance.push_back(value);
  }
  for (int32_t at = 0; at < net.resistor_count(); ++at) {
    for (const double value : net.resistor(at)) resistance.push_back(value);
    for (const int side : {0, 1}) resistor_points.push_back(net.end(at, side));
  }
  for (const int32_t each : net.pins) {
    const wires::Pin pin = network.pin(each);
    if (pin.net == number) pins.push_back(each), points.push_back(pin.point), drives.push_back(pin.drives);
  }
  Record record;
#define PUT(name) put(record, #name, std::move(name))
  PUT(capacitance), PUT(resistor_points), PUT(resistance), PUT(pins), PUT(points), PUT(drives);
#undef PUT
  return record;
}

void set_net(Network& network, int32_t number, VectorIn<double> capacitance,
             VectorIn<int32_t> resistor_points, VectorIn<double> resistance, VectorIn<int32_t> pins,
             VectorIn<int32_t> points, VectorIn<bool> drives) {
  network.set_net(number,
                  {copy_of(capacitance), copy_of(resistance), copy_of(resistor_points), copy_of(pins)},
                  points, drives);
}

void bind_network(nb::module_& module) {
  nb::class_<Network>(module, "RcNetwork")
      .def("__init__", make_network, nb::keep_alive<1, 2>())
      .def("net", get_net)
      .def("set_net", set_net)
      .def("make_ideal",
           [](Network& self, VectorIn<int32_t> nets) {
             for (const int32_t net : nets) self.make_ideal(net);
           })
      .def("set_capacitance",
           [](Network& self, VectorIn<int32_t> pins, VectorIn<double> values) {
             for (size_t at = 0; at < pins.size(); ++at) self.set_capacitance(pins[at], row_of(values, at));
           })
      .def("routed_load",
           [](const Network& self, int32_t net) {
             std::vector<int32_t> scratch;
             return to_numpy(copy_of<double>(self.routed_load(net, scratch, nullptr)));
           })
      .def("survey", [](const Network& self, int threads) {
        wires::Survey found = unlocked([&] { return wires::survey(self, threads); });
        return std::pair(to_numpy(std::move(found.routed_load)), to_numpy(std::move(found.pin_is_reached)));
      });
}

void make_calculator(DelayCalculator* self, Record arrays, const Network& network, int64_t work_limit) {
  const NamedArrays take{arrays};
  wires::Annotation notes;
  take.fill(FIELDS(notes, node_pin, node_thresholds, arc_derate, node_role, derate_factors, slew, load,
                   wire_delay, wire_slew));
  new (self) DelayCalculator(arc_model_from(take), notes, network, work_limit);
}

// The start rows, and in `too_dense` the net that stopped the work, or -1.
Record run(DelayCalculator& self, VectorIn<int32_t> level_start, int threads) {
  Record record;
  record["too_dense"] = wires::kNone;
  try {
    wires::Changes rows = unlocked([&] {
      self.run(level_start, threads, raise_if_interrupted);
      return self.start_rows();
    });
    record.update(record_of(FIELDS(rows, nodes, start_slew)));
  } catch (const wires::TooDense& refused) {
    record["too_dense"] = refused.net;
  }
  return record;
}

void bind_calculator(nb::module_& module) {
  nb::class_<DelayCalculator>(module, "DelayCalculator")
      .def("__init__", make_calculator, nb::keep_alive<1, 2>(), nb::keep_alive<1, 3>())
      .def("set_model",
           [](DelayCalculator& self, Record arrays) { self.set_model(arc_model_from({arrays})); })
      .def("add_thresholds",
           [](DelayCalculator& self, VectorIn<double> at) {
             if (at.size() != 10) throw std::invalid_argument("five values are needed for each transition");
             self.add_thresholds({at[0], at[1], at[2], at[3], at[4]}, {at[5], at[6], at[7], at[8], at[9]});
           })
      .def("set_given_slews",
           [](DelayCalculator& self, VectorIn<int32_t> nodes, VectorIn<double> slews) {
             for (size_t at = 0; at < nodes.size(); ++at) self.set_given_slew(nodes[at], row_of(slews, at));
           })
      .def("reconnect",
           [](DelayCalculator& self, VectorIn<int32_t> arcs) {
             for (const int32_t arc : arcs) self.reconnect(arc);
           })
      .def("run", run);
}

}  // namespace

void bind_spef(nb::module_& module);

void bind_wires(nb::module_& module) {
  bind_spef(module), bind_network(module), bind_calculator(module);
  module.def("connected_parts", [](int32_t count, VectorIn<int32_t> pairs) {
    return to_numpy(wires::connected_parts(count, pairs));
  });
}
