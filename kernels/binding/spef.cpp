// The SPEF reader.
#include <nanobind/stl/string.h>

#include "binding/interrupt.hpp"
#include "binding/records.hpp"
#include "spef/scan.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

namespace {

Record scan_spef(Text text, const std::string& file) {
  spef::Parasitics found = unlocked([&] { return spef::scan(view_of(text), file, raise_if_interrupted); });
  Record record;
#define PUT(field) put(record, #field, std::move(found.field))
  PUT(net_names), PUT(net_line), PUT(net_node_start), PUT(net_resistor_start), PUT(capacitance),
      PUT(resistor_nodes), PUT(resistance);
  PUT(terminal_net), PUT(terminal_node), PUT(terminal_instance), PUT(terminal_pin);
#undef PUT
  put(record, "instance_names", Names(found.instance_names.names()));
  put(record, "pin_names", Names(found.pin_names.names()));
  record["may_include_pins"] = found.may_include_pins;
  return record;
}

}  // namespace

void bind_spef(nb::module_& module) { module.def("scan_spef", &scan_spef); }
