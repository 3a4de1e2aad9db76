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
  Record record = record_of(FIELDS(found, net_names, net_line, net_node_start, net_resistor_start,
                                   capacitance, resistor_nodes, resistance, instance_names, pin_names,
                                   terminal_net, terminal_node, terminal_instance, terminal_pin));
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
