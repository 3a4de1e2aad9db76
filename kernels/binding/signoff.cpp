#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/arrays.hpp"
#include "signoff/checker.hpp"

namespace nb = nanobind;
using namespace atlas::binding;
using namespace atlas::signoff;

namespace {

Propagated propagated_from(const NamedArrays& take) {
  Propagated p;
  static_cast<atlas::ArcModel&>(p) = arc_model_from(take);
#define TAKE(name) take(#name, p.name)
  TAKE(arc_role), TAKE(load);
  TAKE(launch_node), TAKE(launch_tag), TAKE(launch_arrival);
  TAKE(arc_map), TAKE(map_start), TAKE(map_from), TAKE(map_to), TAKE(map_shift);
  TAKE(map_open), TAKE(map_close), TAKE(map_limit), TAKE(map_close_slew);
#undef TAKE
  take("value_nodes", p.nodes), take("value_row_start", p.row_start), take("value_row_tag", p.row_tag);
  take("value_slew", p.slews), take("value_arrival", p.arrivals);
  return p;
}

Checks checks_from(const NamedArrays& take) {
  Checks c;
  take("endpoint_node", c.endpoint_node);
#define TAKE(name) take("check_" #name, c.name)
  TAKE(endpoint), TAKE(relation), TAKE(capture_node), TAKE(load_node);
#undef TAKE
#define TAKE(name) take("relation_" #name, c.name)
  TAKE(kind), TAKE(data_tag), TAKE(data_transition), TAKE(capture_tag), TAKE(capture_transition);
  TAKE(capture_clock), TAKE(launch_shift), TAKE(capture_shift), TAKE(uncertainty), TAKE(table), TAKE(margin);
  TAKE(data_is_clock), TAKE(earns_credit), TAKE(borrows);
#undef TAKE
  return c;
}

void raise_if_interrupted() {
  if (PyErr_CheckSignals()) throw nb::python_error();
}

auto worst_to_numpy(CheckValues&& worst) {
  return std::pair(to_numpy(std::move(worst.checks)), to_numpy(std::move(worst.values)));
}

}  // namespace

void bind_signoff(nb::module_& module) {
  nb::class_<Trace>(module, "Trace")
      .def_ro("nodes", &Trace::nodes)
      .def_ro("transitions", &Trace::transitions)
      .def_ro("arcs", &Trace::arcs)
      .def_ro("arrivals", &Trace::arrivals)
      .def_ro("capture_arrival", &Trace::capture_arrival)
      .def_ro("margin", &Trace::margin)
      .def_ro("credit", &Trace::credit)
      .def_ro("slack", &Trace::slack);

  nb::class_<Checker>(module, "Checker")
      .def(
          "__init__",
          [](Checker* self, nb::dict arrays) {
            new (self) Checker(propagated_from({arrays}), checks_from({arrays}), raise_if_interrupted);
          },
          nb::keep_alive<1, 2>(), nb::sig("def __init__(self, arrays: dict[str, object], /) -> None"))
      .def("has_pessimism", &Checker::has_pessimism)
      .def("start_only_at",
           [](Checker& self, VectorIn<bool> nodes, VectorIn<bool> arcs, VectorIn<bool> relations) {
             self.start_only_at(span_of(nodes), span_of(arcs), span_of(relations));
           })
      .def("worst_checks", [](Checker& self) { return worst_to_numpy(self.worst_checks({})); })
      .def("worst_checks",
           [](Checker& self, VectorIn<bool> wanted) {
             return worst_to_numpy(self.worst_checks(span_of(wanted)));
           })
      .def("offsets",
           [](Checker& self) {
             CheckValues found = self.offsets();
             return std::tuple(to_numpy(std::move(found.checks)), to_numpy(std::move(found.values)),
                               to_numpy(std::move(found.credits)));
           })
      .def("trace", &Checker::trace);
}
