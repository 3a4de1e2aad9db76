#include "binding/arrays.hpp"
#include "binding/structs.hpp"
#include "sampling/cpu/sampler.hpp"
#include "sampling/schedule.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;
using namespace atlas::sampling;

namespace {

// The arrays of a `Program`, and its sizes.
auto compile(nb::bytes addresses, Record named, int most_passes, bool by_level) {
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
  const Sizes sizes{int(made.steps.size()) - 1, int(made.checks.size()), int(made.link_source.size()),
                    made.places, most_passes};
  return std::pair(record_of(FIELDS(made, terms, steps, checks, link_source, node_first_step),
                             FIELDS(candidates, windows)),
                   sizes);
}

void construct(Sampler* sampler, nb::bytes addresses, Sizes sizes, InstructionSet set, int threads) {
  new (sampler) Sampler(struct_from<Program>(addresses), sizes, set, threads);
}

void run(Sampler& sampler, nb::bytes variation, std::span<uint8_t> worst) {
  const auto unpacked = struct_from<Variation>(variation);
  const nb::gil_scoped_release unlocked;
  sampler.run(unpacked, as_structs<Worst>(worst));
}

}  // namespace

void bind_sampling(nb::module_& module) {
  nb::class_<Sizes>(module, "SampleSizes")
      .def_ro("steps", &Sizes::steps)
      .def_ro("checks", &Sizes::checks)
      .def_ro("links", &Sizes::links)
      .def_ro("places", &Sizes::places)
      .def_ro("most_passes", &Sizes::most_passes);
  module.def("compile_samples", compile);
  nb::class_<Sampler>(module, "CpuSampler")
      .def("__init__", construct)
      .def("run", run)
      .def("abandon", &Sampler::abandon);
}
