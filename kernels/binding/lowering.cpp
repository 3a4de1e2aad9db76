#include <nanobind/stl/function.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/records.hpp"
#include "lowering/constants.hpp"

namespace nb = nanobind;
using namespace atlas::binding;
using namespace atlas::lowering;
using IdsIn = VectorIn<int32_t>;

namespace {

Arcs arcs_of(size_t nodes, const IdsIn& source, const IdsIn& target) {
  return {nodes, span_of(source), span_of(target)};
}

auto owned_to_python(Owned&& owned) {
  return std::pair(to_numpy(std::move(owned.set_of_owner)), std::move(owned.sets));
}

void bind_walks(nb::module_& module) {
  module.def("group_by_key", [](IdsIn keys, size_t key_count) {
    Grouped grouped = unlocked([&] { return Grouped(span_of(keys), key_count); });
    return std::pair(to_numpy(std::move(grouped.items)), to_numpy(std::move(grouped.start)));
  });
  module.def("graph_levels", [](size_t nodes, IdsIn source, IdsIn target) {
    return to_numpy(unlocked([&] { return levels(arcs_of(nodes, source, target)); }));
  });
  module.def("strong_components", [](size_t nodes, IdsIn source, IdsIn target) {
    return to_numpy(unlocked([&] { return strong_components(arcs_of(nodes, source, target)); }));
  });
  module.def("back_arcs", [](size_t nodes, IdsIn source, IdsIn target, IdsIn roots) {
    return to_numpy(back_arcs(arcs_of(nodes, source, target), span_of(roots)));
  });
  module.def("reachable_nodes", [](size_t nodes, IdsIn source, IdsIn target, IdsIn seeds) {
    return to_numpy(reachable(arcs_of(nodes, source, target), span_of(seeds)));
  });
  module.def("nodes_between", [](size_t nodes, IdsIn source, IdsIn target, IdsIn entry_nodes,
                                 IdsIn entry_labels, IdsIn exit_nodes, IdsIn exit_labels, size_t labels) {
    LabelledNodes pairs = between(arcs_of(nodes, source, target), span_of(entry_nodes), span_of(entry_labels),
                                  span_of(exit_nodes), span_of(exit_labels), labels);
    return std::pair(to_numpy(std::move(pairs.nodes)), to_numpy(std::move(pairs.labels)));
  });
}

}  // namespace

void bind_lowering(nb::module_& module) {
  bind_walks(module);
  module.def("collect_sets", [](IdsIn owners, IdsIn members, size_t owner_count) {
    return owned_to_python(collect(span_of(owners), span_of(members), owner_count));
  });
  module.def("flow_tags", [](size_t nodes, IdsIn source, IdsIn target, VectorIn<uint8_t> passes, IdsIn rules,
                             IdsIn seed_nodes, IdsIn seed_tokens, const Apply& apply) {
    return owned_to_python(unlocked([&] {  // `apply` takes the lock again for each call
      return flow(arcs_of(nodes, source, target), span_of(passes), span_of(rules), span_of(seed_nodes),
                  span_of(seed_tokens), apply);
    }));
  });
  module.def("spread_constants", [](IdsIn pin_start, IdsIn instance_cell, IdsIn pin_instance, IdsIn pin_net,
                                    VectorIn<bool> drives, VectorIn<bool> receives, size_t nets,
                                    VectorIn<int8_t> known, const Evaluate& evaluate) {
    const PinsAndNets netlist{span_of(pin_start),
                              span_of(instance_cell),
                              span_of(pin_instance),
                              span_of(pin_net),
                              span_of(drives),
                              span_of(receives),
                              nets};
    Constants constants = spread_constants(netlist, span_of(known), evaluate);
    return std::tuple(to_numpy(std::move(constants.pin_value)),
                      to_numpy(std::move(constants.instance_pattern)), std::move(constants.patterns));
  });
}
