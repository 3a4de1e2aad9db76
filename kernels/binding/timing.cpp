#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/arrays.hpp"
#include "binding/structs.hpp"
#include "timing/cpu/engine.hpp"
#include "timing/rows.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

namespace {

template <class Record>
using Records = nb::ndarray<int, nb::shape<-1, sizeof(Record) / sizeof(int)>, nb::c_contig, nb::device::cpu>;

auto plan(Record arrays, Records<Node> nodes, Records<Arc> arcs, std::int64_t limit) {
  const NamedArrays take{arrays};
  TagGraph graph;
  take.fill(FIELDS(graph, arc_start, arc_source, arc_class, arc_map, map_start, map_from, map_to, launch_node,
                   launch_tag, feedback_source, feedback_node));
  Rows rows =
      unlocked([&] { return plan_rows(graph, as_structs<Node>(nodes), as_structs<Arc>(arcs), limit); });
  return std::tuple(to_numpy(std::move(rows.row_tag)), to_numpy(std::move(rows.route_start)),
                    to_numpy<int>(std::move(rows.candidates)));
}

void construct(Engine* engine, nb::bytes addresses, int levels, int classes, InstructionSet set,
               int threads) {
  new (engine) Engine(struct_from<Layout<double>>(addresses), levels, classes, set, threads);
}

// The paired tables as flat arrays, for a GPU.
auto pair_tables(nb::bytes addresses, std::size_t classes) {
  const auto layout = struct_from<Layout<double>>(addresses);
  TablePairer pairer;
  const PairedView paired = pairer.extend(layout.tables, {layout.classes, classes});
  return std::tuple(to_numpy<int>(copy_of(std::span(paired.classes, classes))),
                    to_numpy<double>(copy_of(pairer.thresholds())),
                    to_numpy<double>(copy_of(pairer.patches())));
}

// Where each node's targets begin, and the targets, for a GPU.
auto list_fanout(Records<Node> node_records, Records<Arc> arc_records) {
  const auto nodes = as_structs<Node>(node_records);
  const auto arcs = as_structs<Arc>(arc_records);
  const int count = static_cast<int>(nodes.size()) - 1;
  const Fanout fanout(
      count, count, [&](int node) { return nodes[node].first_arc; },
      [&](int arc) { return arcs[arc].source; });
  std::vector<int> start{0}, targets;
  for (int node = 0; node < count; ++node) {
    fanout.for_each_target(node, [&](int target) { targets.push_back(target); });
    start.push_back(static_cast<int>(targets.size()));
  }
  return std::tuple(to_numpy(std::move(start)), to_numpy(std::move(targets)));
}

auto work_of(const Engine& engine) {
  const auto& [levels, evaluated, tally] = engine.work();
  const auto overflow =
      tally.first_overflow == kNoOverflow ? std::nullopt : std::optional(tally.first_overflow);
  return std::tuple(levels, evaluated, tally.changed, overflow);
}

}  // namespace

void bind_timing(nb::module_& module) {
  const auto unlocked = nb::call_guard<nb::gil_scoped_release>();
  nb::enum_<InstructionSet>(module, "InstructionSet")
      .value("portable", InstructionSet::portable)
      .value("neon", InstructionSet::neon)
      .value("sse2", InstructionSet::sse2)
      .value("avx2", InstructionSet::avx2)
      .value("avx512", InstructionSet::avx512);
  module.def("instruction_sets", instruction_sets);
  module.def("plan_rows", plan);
  module.def("pair_tables", pair_tables);
  module.def("list_fanout", list_fanout);
  nb::class_<Engine>(module, "CpuEngine")
      .def("__init__", construct)
      .def("begin", [](Engine& engine, unsigned changed, bool fresh) { engine.begin({changed, fresh}); })
      .def("run_levels", &Engine::run_levels, unlocked)
      .def("extend_tables",
           [](Engine& engine, nb::bytes addresses, std::size_t classes) {
             const auto layout = struct_from<Layout<double>>(addresses);
             engine.extend_tables(layout.tables, {layout.classes, classes});
           })
      .def("prepare_cones", &Engine::prepare_cones, unlocked)
      .def("link", &Engine::link)
      .def("seed_cone", &Engine::seed_cone)
      .def("run_cone", &Engine::run_cone, unlocked)
      .def("run_backward",
           [](Engine& engine, nb::bytes addresses, int first, int last) {
             const auto slacks = struct_from<Backward<double>>(addresses);
             const nb::gil_scoped_release released;
             engine.run_backward(slacks, first, last);
           })
      .def("work", work_of)
      .def("changed_in_cone",
           [](const Engine& engine) { return to_numpy(std::vector(engine.changed_in_cone())); });
}
