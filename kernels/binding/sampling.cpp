#include <nanobind/stl/map.h>
#include <nanobind/stl/string.h>

#include "binding/arrays.hpp"
#include "binding/structs.hpp"
#include "sampling/cpu/sampler.hpp"
#include "sampling/schedule.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace atlas;
using namespace atlas::binding;
using namespace atlas::sampling;

namespace {

// Records cross as bytes, which Python views with a structured type.
auto compile(nb::bytes addresses, Record named, bool by_level) {
  const NamedArrays take{named};
  const ArcModel arcs = arc_model_from(take);
  const auto nodes = static_cast<int>(arcs.node_count());
  const auto arc_cell = take.get<const int>("arc_cell");
  const auto layout = struct_from<Layout<double>>(addresses);
  const Demand demand{as_structs<const Check>(take.get<const uint8_t>("checks")),
                      take.get<const int>("fed_rows"), take.get<const int>("feeding_rows")};
  SlotCandidates candidates =
      unlocked([&] { return list_candidates(layout, arcs, arc_cell, demand.fed_rows); });
  Schedule made = unlocked([&] { return schedule(layout, nodes, candidates, demand, by_level); });
  const std::map<std::string, VectorOut<uint8_t>> arrays{
      {"terms", to_numpy<uint8_t>(std::move(made.terms))},
      {"windows", to_numpy<uint8_t>(std::move(candidates.windows))},
      {"steps", to_numpy<uint8_t>(std::move(made.steps))},
      {"checks", to_numpy<uint8_t>(std::move(made.checks))},
      {"link_source", to_numpy<uint8_t>(std::move(made.link_source))},
      {"node_first_step", to_numpy<uint8_t>(std::move(made.node_first_step))}};
  return std::pair(arrays, made.places);
}

void construct(Sampler* sampler, nb::bytes addresses, InstructionSet set, int threads, int steps, int checks,
               int links, int places, int most_passes) {
  new (sampler)
      Sampler(struct_from<Program>(addresses), {steps, checks, links, places, most_passes}, set, threads);
}

void run(Sampler& sampler, nb::bytes variation, std::span<uint8_t> worst) {
  const auto unpacked = struct_from<Variation>(variation);
  const nb::gil_scoped_release unlocked;
  sampler.run(unpacked, as_structs<Worst>(worst));
}

}  // namespace

void bind_sampling(nb::module_& module) {
  module.def("compile_samples", compile);
  nb::class_<Sampler>(module, "CpuSampler")
      .def("__init__", construct, "addresses"_a, "instruction_set"_a, "threads"_a, nb::kw_only(), "steps"_a,
           "checks"_a, "links"_a, "places"_a, "most_passes"_a)
      .def("run", run)
      .def("abandon", &Sampler::abandon);
}
