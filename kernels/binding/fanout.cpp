#include "timing/fanout.hpp"

#include <algorithm>
#include <stdexcept>

#include "binding/vectors.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

namespace {

std::span<const int> within(VectorIn<int> values, int low, int count) {
  if (std::ranges::any_of(values, [=](int value) { return value < low || value >= count; }))
    throw std::out_of_range("a number is out of range for the fanout");
  return values;
}

void construct(Fanout* self, int source_count, VectorIn<int> starts, VectorIn<int> sources) {
  const auto start = within(starts, 0, static_cast<int>(sources.size()) + 1);
  const auto source = within(sources, -1, source_count);
  new (self) Fanout(
      source_count, static_cast<int>(start.size()) - 1, [&](int target) { return start[target]; },
      [&](int at) { return source[at]; });
}

void relink(Fanout& self, VectorIn<int> released, VectorIn<int> sources, VectorIn<int> targets) {
  const auto from = within(sources, 0, self.source_count()), to = within(targets, 0, self.target_count());
  if (from.size() != to.size()) throw std::invalid_argument("each source needs a target");
  for (const int source : within(released, 0, self.source_count())) self.release(source);
  for (std::size_t at = 0; at < from.size(); ++at) self.link(from[at], to[at]);
}

}  // namespace

void bind_fanout(nb::module_& module) {
  nb::class_<Fanout>(module, "Fanout")
      .def("__init__", construct)
      .def("relink", relink)
      .def("targets",
           [](Fanout& self, VectorIn<int> sources) {
             return to_numpy(self.targets(within(sources, 0, self.source_count())));
           })
      .def("cone", [](Fanout& self, VectorIn<int> nodes) {
        if (self.source_count() != self.target_count()) throw std::logic_error("targets are not sources");
        return to_numpy(self.cone(within(nodes, 0, self.source_count())));
      });
}
