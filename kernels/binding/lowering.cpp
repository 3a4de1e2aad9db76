#include <nanobind/stl/function.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include "binding/records.hpp"
#include "lowering/constants.hpp"

namespace nb = nanobind;
using namespace atlas::binding;
using namespace atlas::lowering;

namespace {

auto owned_to_python(Owned&& owned) {
  return std::pair(to_numpy(std::move(owned.set_of_owner)), std::move(owned.sets));
}

void bind_walks(nb::module_& module) {
  module.def("group_by_key", [](Ids keys, size_t key_count) {
    auto grouped = unlocked([&] { return atlas::group_by_key(keys, key_count); });
    return std::pair(to_numpy(std::move(grouped.items)), to_numpy(std::move(grouped.start)));
  });
  module.def("graph_levels", [](size_t nodes, Ids source, Ids target) {
    return to_numpy(unlocked([&] { return levels({nodes, source, target}); }));
  });
  module.def("strong_components", [](size_t nodes, Ids source, Ids target) {
    return to_numpy(unlocked([&] { return strong_components({nodes, source, target}); }));
  });
  module.def("back_arcs", [](size_t nodes, Ids source, Ids target, Ids roots) {
    return to_numpy(back_arcs({nodes, source, target}, roots));
  });
  module.def("reachable_nodes", [](size_t nodes, Ids source, Ids target, Ids seeds) {
    return to_numpy(reachable({nodes, source, target}, seeds));
  });
  module.def("nodes_between", [](size_t nodes, Ids source, Ids target, Ids entry_nodes, Ids entry_labels,
                                 Ids exit_nodes, Ids exit_labels, size_t labels) {
    LabelledNodes pairs =
        between({nodes, source, target}, entry_nodes, entry_labels, exit_nodes, exit_labels, labels);
    return std::pair(to_numpy(std::move(pairs.nodes)), to_numpy(std::move(pairs.labels)));
  });
}

}  // namespace

void bind_lowering(nb::module_& module) {
  bind_walks(module);
  module.def("collect_sets", [](Ids owners, Ids members, size_t owner_count) {
    return owned_to_python(collect(owners, members, owner_count));
  });
  module.def("flow_tags", [](size_t nodes, Ids source, Ids target, VectorIn<uint8_t> passes, Ids rules,
                             Ids seed_nodes, Ids seed_tokens, const Apply& apply) {
    return owned_to_python(unlocked([&] {  // `apply` takes the lock again for each call
      return flow({nodes, source, target}, passes, rules, seed_nodes, seed_tokens, apply);
    }));
  });
  module.def("spread_constants", [](Ids pin_start, Ids instance_cell, Ids pin_instance, Ids pin_net,
                                    VectorIn<bool> drives, VectorIn<bool> receives, size_t nets,
                                    VectorIn<int8_t> known, const Evaluate& evaluate) {
    const PinsAndNets netlist{pin_start, instance_cell, pin_instance, pin_net, drives, receives, nets};
    Constants constants = spread_constants(netlist, known, evaluate);
    return std::tuple(to_numpy(std::move(constants.pin_value)),
                      to_numpy(std::move(constants.instance_pattern)), std::move(constants.patterns));
  });
}
