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
template <class Record>
VectorOut<uint8_t> bytes_of(std::vector<Record>&& records) {
  const auto size = records.size() * sizeof(Record);
  auto kept = std::make_unique<std::vector<Record>>(std::move(records));
  kept->reserve(1);  // an empty array still needs an address
  nb::capsule owner(kept.get(), [](void* p) noexcept { delete static_cast<std::vector<Record>*>(p); });
  return VectorOut<uint8_t>(kept.release()->data(), {size}, owner);
}

auto compile(nb::bytes addresses, Record named, bool by_level) {
  const NamedArrays take{named};
  const ArcModel arcs = arc_model_from(take);
  const auto nodes = static_cast<int>(arcs.node_count());
  const auto arc_cell = take.get<const int>("arc_cell");
  const auto checks = take.get<const uint8_t>("checks");
  const auto layout = struct_from<Layout<double>>(addresses);
  const Demand demand{{reinterpret_cast<const Check*>(checks.data()), checks.size() / sizeof(Check)},
                      take.get<const int>("fed_rows"),
                      take.get<const int>("feeding_rows")};
  SlotCandidates candidates;
  Schedule made;
  {
    const nb::gil_scoped_release unlocked;
    candidates = list_candidates(layout, arcs, arc_cell, demand.fed_rows);
    made = (by_level ? schedule_by_level : schedule_by_cone)(layout, nodes, candidates, demand);
  }
  const std::map<std::string, VectorOut<uint8_t>> arrays{
      {"terms", bytes_of(std::move(made.terms))},
      {"windows", bytes_of(std::move(candidates.windows))},
      {"steps", bytes_of(std::move(made.steps))},
      {"checks", bytes_of(std::move(made.checks))},
      {"link_source", bytes_of(std::move(made.link_source))},
      {"node_first_step", bytes_of(std::move(made.node_first_step))}};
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
  sampler.run(unpacked, {reinterpret_cast<Worst*>(worst.data()), worst.size() / sizeof(Worst)});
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
