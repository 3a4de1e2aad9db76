// The SPEF reader.
#include <nanobind/stl/string.h>

#include "binding/records.hpp"
#include "spef/reader.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

namespace {

Record finish(spef::Reader& reader) {
  spef::Parasitics found = unlocked([&] { return reader.finish(); });
  Record record;
#define PUT(field) put(record, #field, std::move(found.field))
  PUT(net_names), PUT(net_line), PUT(net_node_start), PUT(net_resistor_start);
  PUT(capacitance), PUT(resistor_nodes), PUT(resistance), PUT(instance_names), PUT(pin_names);
  PUT(terminal_net), PUT(terminal_node), PUT(terminal_instance), PUT(terminal_pin);
#undef PUT
  put(record, "oddity_count", std::vector(found.oddity_count.begin(), found.oddity_count.end()));
  put(record, "oddity_line", std::vector(found.oddity_line.begin(), found.oddity_line.end()));
  record["columns"] = found.columns;
  return record;
}

}  // namespace

void bind_spef(nb::module_& module) {
  nb::class_<spef::Reader>(module, "SpefReader")
      .def(nb::init<std::string, int, size_t>())
      .def("feed", [](spef::Reader& self, Text text) { unlocked([&] { self.feed(view_of(text)); }); })
      .def("finish", finish);
}
