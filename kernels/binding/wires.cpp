// The SPEF reader and the wire models.
#include <nanobind/stl/string.h>

#include "binding/records.hpp"
#include "spef/scan.hpp"
#include "wires/settle.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

namespace {

// These jobs take many seconds on a large design, and Ctrl-C should not wait for them.
void raise_if_interrupted() {
  const nb::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) throw nb::python_error();
}

Record scan_spef(Text text, const std::string& file) {
  spef::Parasitics found = unlocked([&] { return spef::scan(view_of(text), file, raise_if_interrupted); });
  Record record;
#define PUT(field) put(record, #field, std::move(found.field))
  PUT(net_names), PUT(net_line), PUT(capacitance), PUT(resistor_nodes), PUT(resistance);
  PUT(terminal_net), PUT(terminal_node), PUT(terminal_instance), PUT(terminal_pin);
#undef PUT
  put(record, "instance_names", Names(found.instance_names.names()));
  put(record, "pin_names", Names(found.pin_names.names()));
  record["may_include_pins"] = found.may_include_pins;
  return record;
}

// The caller's dictionary keeps each array alive, so none may be converted on the way.
template <class T>
std::span<const T> get(const Record& arrays, const char* name) {
  const auto array = nb::cast<nb::ndarray<const T, nb::c_contig, nb::device::cpu>>(arrays[name], false);
  return {array.data(), array.size()};
}

Record settle_wires(const Record& arrays) {
  const auto ints = [&](const char* name) { return get<int32_t>(arrays, name); };
  const auto reals = [&](const char* name) { return get<double>(arrays, name); };
  const auto flags = [&](const char* name) { return get<bool>(arrays, name); };
  const Tables<double> tables{ints("table_shape").data(), ints("table_argument").data(),
                              get<long long>(arrays, "table_start").data(), reals("table_data").data()};
  const wires::TimingGraph graph{ints("arc_start"),   ints("arc_source"), ints("arc_class"),
                                 ints("class_delay"), ints("class_slew"), flags("class_edges"),
                                 flags("class_wire"), reals("load"),      tables};
  const wires::Network network{reals("capacitance"), ints("resistor_nodes"), reals("resistance")};
  const wires::Terminals terminals{
      ints("driver_node"),        ints("driver_point"),       ints("driver_net"),
      ints("driver_delay_class"), reals("driver_thresholds"), flags("driver_is_ideal"),
      ints("sink_start"),         ints("sink_node"),          ints("sink_point")};
  const std::span<const double> slew = reals("slew");
  wires::Settled settled = unlocked([&] {
    return wires::settle(graph, {slew.begin(), slew.end()}, network, terminals, raise_if_interrupted);
  });
  Record record;
  put(record, "net_load", std::move(settled.net_load));
  put(record, "wire_delay", std::move(settled.wire_delay));
  put(record, "sink_slew", std::move(settled.sink_slew));
  put(record, "source_slew", std::move(settled.source_slew));
  record["too_dense"] = settled.too_dense;
  return record;
}

}  // namespace

void bind_wires(nb::module_& module) {
  module.def("scan_spef", &scan_spef);
  module.def("settle_wires", &settle_wires);
  module.def("connected_parts", [](int32_t count, VectorIn<int32_t> pairs) {
    return to_numpy(wires::connected_parts(count, span_of(pairs)));
  });
}
