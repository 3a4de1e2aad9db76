#include <nanobind/stl/optional.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <stdexcept>

#include "binding/vectors.hpp"
#include "edits/retiming.hpp"
#include "edits/slack_totals.hpp"
#include "signoff/pin_slacks.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;
using edits::Checker;
using edits::Retiming;
using edits::SlackTotals;
using signoff::ConeSlacks;

namespace {

std::span<const int32_t> nodes_of(const Checker& checker, VectorIn<int32_t> nodes) {
  if (std::ranges::any_of(nodes,
                          [&](int32_t node) { return size_t(node) >= checker.values.arcs.node_count(); }))
    throw std::out_of_range("no such node");
  return nodes;
}

void note_arcs(SlackTotals& self, const Checker& checker, VectorIn<int32_t> sources,
               VectorIn<int32_t> targets) {
  const auto from = nodes_of(checker, sources), to = nodes_of(checker, targets);
  if (from.size() != to.size()) throw std::invalid_argument("each source needs a target");
  for (size_t at = 0; at < from.size(); ++at) self.note_arc(from[at], to[at]);
}

void follow(ConeSlacks& self, VectorIn<int32_t> arcs, VectorIn<int32_t> targets,
            const std::vector<int32_t>& pins, const std::vector<int32_t>& endpoints) {
  if (arcs.size() != targets.size()) throw std::invalid_argument("each arc needs a target");
  for (size_t at = 0; at < arcs.size(); ++at) self.note_arc(arcs[at], targets[at]);
  for (const int32_t pin : pins) self.note_pin(pin);
  for (const int32_t endpoint : endpoints) self.note_endpoint(endpoint);
  self.forget();
}

auto pin_slacks(ConeSlacks& self, VectorIn<int32_t> pins) {
  auto [slacks, is_exact] = self.at(pins);
  return std::pair(to_numpy(std::move(slacks)), to_numpy(std::move(is_exact)));
}

// The nodes, their start slews, the arcs and the seeds. None if a net is too much work to solve.
auto retime(Retiming& self, const std::vector<int32_t>& nodes) {
  using Ids = VectorOut<int32_t>;
  using Found = std::optional<std::tuple<Ids, VectorOut<double>, Ids, Ids>>;
  try {
    self.update(nodes);
  } catch (const wires::TooDense&) {
    return Found{};
  }
  wires::Changes changes = self.take();
  Ids seeds = to_numpy(self.seeds_of(changes));
  return Found{std::in_place, to_numpy(std::move(changes.nodes)), to_numpy(std::move(changes.start_slew)),
               to_numpy(std::move(changes.arcs)), seeds};
}

}  // namespace

void bind_edits(nb::module_& module) {
  nb::class_<Retiming>(module, "Retiming")
      .def(nb::init<wires::DelayCalculator&, VectorIn<int32_t>>(), nb::keep_alive<1, 2>(),
           nb::keep_alive<1, 3>())
      .def("revert", &Retiming::revert)
      .def("retime", retime);
  nb::class_<ConeSlacks>(module, "ConeSlacks")
      .def(nb::init<Checker&>(), nb::keep_alive<1, 2>())
      .def("follow", follow)
      .def("at", pin_slacks);
  nb::class_<SlackTotals>(module, "SlackTotals")
      .def(nb::init<const Checker&>())
      .def("note_nodes", [](SlackTotals& self, const Checker& checker,
                            VectorIn<int32_t> nodes) { self.note_nodes(checker, nodes_of(checker, nodes)); })
      .def("note_endpoints", &SlackTotals::note_endpoints)
      .def("note_arcs", note_arcs)
      .def("worst", [](SlackTotals& self, Checker& checker,
                       bool hold) { return self.worst(checker, hold ? kMin : kMax); })
      .def("total_negative", [](SlackTotals& self, Checker& checker, bool hold) {
        return self.total_negative(checker, hold ? kMin : kMax);
      });
}
