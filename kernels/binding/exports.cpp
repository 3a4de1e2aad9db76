// Power, SDF and timing models. The arrays are made in the same process, never read from a file.
#include <nanobind/stl/vector.h>

#include "binding/arrays.hpp"
#include "exports/activity.hpp"
#include "exports/input_paths.hpp"
#include "exports/internal_power.hpp"
#include "exports/sdf.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;
using namespace atlas::exports;
using IdsIn = VectorIn<int32_t>;
using RealsIn = VectorIn<double>;
using RealsInOut = std::span<double>;

namespace {

template <class T>
using Held = nb::ndarray<const T, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

// Holds the arrays that a `Tables` points into.
struct HeldTables {
  Held<int32_t> shape, argument;
  Held<int64_t> start;
  Held<double> data;

  Tables<double> view() const {
    return {shape.data(), argument.data(), reinterpret_cast<const long long*>(start.data()), data.data()};
  }
};

void bind_tables(nb::module_& module) {
  nb::class_<HeldTables>(module, "Tables")
      .def(nb::init<Held<int32_t>, Held<int32_t>, Held<int64_t>, Held<double>>())
      .def("look_up", [](const HeldTables& self, IdsIn table, RealsIn first, RealsIn second, RealsIn third) {
        std::vector<double> values(table.size());
        if (first.size() != values.size() || second.size() != values.size() || third.size() != values.size())
          throw std::invalid_argument("each table needs three arguments");
        const Tables<double> tables = self.view();
        for (size_t at = 0; at < values.size(); ++at)
          values[at] = look_up(tables, table[at], first[at], second[at], third[at]);
        return to_numpy(std::move(values));
      });
}

void bind_power(nb::module_& module) {
  nb::class_<Functions>(module, "Functions")
      .def(nb::init<>())
      .def("add", &Functions::add)
      .def("add_signal", &Functions::add_signal)
      .def("probabilities", [](Functions& functions, IdsIn chosen, IdsIn first_pins, RealsIn duty) {
        std::vector<double> values;
        values.reserve(first_pins.size() * chosen.size());
        for (const int32_t first : first_pins)
          for (const int32_t function : chosen)
            values.push_back(functions.probability(function, duty.data() + first));
        return to_numpy(std::move(values));
      });
  module.def(
      "spread_activity", [](Functions& functions, IdsIn pin_start, IdsIn pin_instance, IdsIn pin_cell_pin,
                            IdsIn sources, IdsIn sink_start, IdsIn sinks, IdsIn seeds, IdsIn gates,
                            IdsIn registers, RealsIn most_density, RealsInOut density, RealsInOut duty) {
        spread_activity({pin_start, pin_instance, pin_cell_pin, as_structs<const ActivitySource>(sources),
                         sink_start, sinks, seeds, gates, registers, most_density},
                        functions, density, duty);
      });
  module.def("internal_power", [](Functions& functions, const HeldTables& tables, IdsIn term_start,
                                  IdsIn terms, IdsIn pin_start, IdsIn instance_cell, RealsIn density,
                                  RealsIn duty, RealsIn load, RealsIn slew) {
    const SwitchingInstances instances{pin_start, instance_cell, density, duty, load, slew};
    return to_numpy(
        internal_power(instances, term_start, as_structs<const PowerTerm>(terms), tables.view(), functions));
  });
}

void bind_sdf(nb::module_& module) {
  module.def("sdf_values", [](const HeldTables& tables, IdsIn look_up_start, IdsIn look_ups, IdsIn entry,
                              IdsIn first_argument, RealsIn arguments) {
    const SdfInstances instances{entry, first_argument, arguments};
    return to_numpy(
        sdf_values(instances, look_up_start, as_structs<const SdfLookUp>(look_ups), tables.view()));
  });
  module.def("format_sdf", [](VectorIn<uint8_t> template_blob, VectorIn<int64_t> template_start,
                              IdsIn template_of, VectorIn<uint8_t> name_blob, VectorIn<int64_t> name_start,
                              IdsIn name_rows, RealsIn values, int digits, bool has_typical) {
    const std::string text = format_sdf({{template_blob, template_start},
                                         template_of,
                                         {name_blob, name_start},
                                         name_rows,
                                         values,
                                         digits,
                                         has_typical});
    return nb::bytes(text.data(), text.size());
  });
  module.def("escape_sdf_paths", [](VectorIn<uint8_t> blob, VectorIn<int64_t> start, char divider) {
    return to_numpy(escape_sdf_paths({blob, start}, divider));
  });
}

Record find_input_paths(Record arrays, IdsIn group, IdsIn point, RealsIn extra, int min_max) {
  const NamedArrays take{arrays};
  TimedGraph graph;
  static_cast<ArcModel&>(graph) = arc_model_from(take);
  take.fill(FIELDS(graph, arc_map, map_start, map_from, map_to, map_open, load, row_start, row_tag, slew,
                   arrival, node_input));
  InputPaths paths = input_paths(graph, {group, point, extra}, min_max);
  return record_of(FIELDS(paths, group, input, transition, length));
}

}  // namespace

void bind_exports(nb::module_& module) {
  bind_tables(module);
  bind_power(module);
  bind_sdf(module);
  module.def("input_paths", find_input_paths);
}
