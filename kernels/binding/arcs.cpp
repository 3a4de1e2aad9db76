#include "binding/arrays.hpp"

namespace nb = nanobind;
using namespace atlas;
using namespace atlas::binding;

namespace {

VectorOut<double> arc_delays(Record arrays) {
  const NamedArrays take{arrays};
  const ArcModel model = arc_model_from(take);
  const auto load = take.get<const double>("load"), slew = take.get<const double>("slew");
  if (slew.size() != load.size()) throw std::invalid_argument("a slew is needed for each node");
  std::vector<double> delays(8 * model.arc_source.size(), NAN);
  for (size_t node = 0; node < model.node_count(); ++node)
    for (int32_t arc = model.arc_start[node]; arc < model.arc_start[node + 1]; ++arc)
      for (int lane = 0; lane < 4; ++lane)
        model.for_each_input(arc, lane, slew, [&](int input, double input_slew) {
          delays[lane_index(2 * size_t(arc) + input, lane)] =
              model.delay(arc, lane, input_slew, load[lane_index(node, lane)]);
        });
  return to_numpy(std::move(delays));
}

}  // namespace

void bind_arcs(nb::module_& module) { module.def("arc_delays", arc_delays); }
