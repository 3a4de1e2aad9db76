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
using RealsInOut = nb::ndarray<double, nb::ndim<1>, nb::c_contig, nb::device::cpu>;

namespace {

template <class Record>
Array<Record> records_of(const IdsIn& fields) {
  return {reinterpret_cast<const Record*>(fields.data()), fields.nbytes() / sizeof(Record)};
}

// Holds the arrays that a `Tables` points into.
struct HeldTables {
  IdsIn shape, argument;
  VectorIn<int64_t> start;
  RealsIn data;

  Tables<double> view() const {
    return {shape.data(), argument.data(), reinterpret_cast<const long long*>(start.data()), data.data()};
  }
};

void bind_tables(nb::module_& module) {
  nb::class_<HeldTables>(module, "Tables")
      .def(nb::init<IdsIn, IdsIn, VectorIn<int64_t>, RealsIn>())
      .def("look_up", [](const HeldTables& self, IdsIn table, RealsIn first, RealsIn second, RealsIn third) {
        std::vector<double> values(table.size());
        if (first.size() != values.size() || second.size() != values.size() || third.size() != values.size())
          throw std::invalid_argument("each table needs three arguments");
        const Tables<double> tables = self.view();
        for (size_t at = 0; at < values.size(); ++at)
          values[at] = look_up(tables, table(at), first(at), second(at), third(at));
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
        for (const int32_t first : span_of(first_pins))
          for (const int32_t function : span_of(chosen))
            values.push_back(functions.probability(function, duty.data() + first));
        return to_numpy(std::move(values));
      });
  module.def("spread_activity",
             [](Functions& functions, IdsIn pin_start, IdsIn pin_instance, IdsIn pin_cell_pin, IdsIn sources,
                IdsIn sink_start, IdsIn sinks, IdsIn seeds, IdsIn gates, IdsIn registers,
                RealsIn most_density, RealsInOut density, RealsInOut duty) {
               spread_activity({span_of(pin_start), span_of(pin_instance), span_of(pin_cell_pin),
                                records_of<ActivitySource>(sources), span_of(sink_start), span_of(sinks),
                                span_of(seeds), span_of(gates), span_of(registers), span_of(most_density)},
                               functions, {density.data(), density.size()}, {duty.data(), duty.size()});
             });
  module.def("internal_power", [](Functions& functions, const HeldTables& tables, IdsIn term_start,
                                  IdsIn terms, IdsIn pin_start, IdsIn instance_cell, RealsIn density,
                                  RealsIn duty, RealsIn load, RealsIn slew) {
    const SwitchingInstances instances{span_of(pin_start), span_of(instance_cell), span_of(density),
                                       span_of(duty),      span_of(load),          span_of(slew)};
    return to_numpy(internal_power(instances, span_of(term_start), records_of<PowerTerm>(terms),
                                   tables.view(), functions));
  });
}

void bind_sdf(nb::module_& module) {
  module.def("sdf_values", [](const HeldTables& tables, IdsIn look_up_start, IdsIn look_ups, IdsIn entry,
                              IdsIn first_argument, RealsIn arguments) {
    const SdfInstances instances{span_of(entry), span_of(first_argument), span_of(arguments)};
    return to_numpy(
        sdf_values(instances, span_of(look_up_start), records_of<SdfLookUp>(look_ups), tables.view()));
  });
  module.def("format_sdf", [](VectorIn<uint8_t> template_blob, VectorIn<int64_t> template_start,
                              IdsIn template_of, VectorIn<uint8_t> name_blob, VectorIn<int64_t> name_start,
                              IdsIn name_rows, RealsIn values, int digits, bool has_typical) {
    const std::string text = format_sdf({{span_of(template_blob), span_of(template_start)},
                                         span_of(template_of),
                                         {span_of(name_blob), span_of(name_start)},
                                         span_of(name_rows),
                                         span_of(values),
                                         digits,
                                         has_typical});
    return nb::bytes(text.data(), text.size());
  });
  module.def("escape_sdf_paths", [](VectorIn<uint8_t> blob, VectorIn<int64_t> start, char divider) {
    return to_numpy(escape_sdf_paths({span_of(blob), span_of(start)}, divider));
  });
}

Record find_input_paths(Record arrays, IdsIn group, IdsIn point, RealsIn extra, int min_max) {
  const NamedArrays take{arrays};
  TimedGraph graph;
  static_cast<ArcModel&>(graph) = arc_model_from(take);
#define TAKE(name) take(#name, graph.name)
  TAKE(arc_map), TAKE(map_start), TAKE(map_from), TAKE(map_to), TAKE(map_open), TAKE(load);
  TAKE(row_start), TAKE(row_tag), TAKE(slew), TAKE(arrival), TAKE(node_input);
#undef TAKE
  InputPaths paths = input_paths(graph, {span_of(group), span_of(point), span_of(extra)}, min_max);
  Record record;
  put(record, "group", std::move(paths.group));
  put(record, "input", std::move(paths.input));
  put(record, "transition", std::move(paths.transition));
  put(record, "length", std::move(paths.length));
  return record;
}

}  // namespace

void bind_exports(nb::module_& module) {
  bind_tables(module);
  bind_power(module);
  bind_sdf(module);
  module.def("input_paths", find_input_paths);
}
