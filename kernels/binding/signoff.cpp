#include <nanobind/stl/tuple.h>

#include "binding/arrays.hpp"
#include "binding/interrupt.hpp"
#include "sampling/checks.hpp"
#include "signoff/clock_skew.hpp"
#include "signoff/path_search.hpp"
#include "signoff/pin_slacks.hpp"
#include "timing/cpu/pool.hpp"

namespace nb = nanobind;
using namespace nb::literals;
using namespace atlas::binding;
using namespace atlas::signoff;
using atlas::sampling::list_checks;

namespace {

Propagated propagated_from(const NamedArrays& take) {
  Propagated p;
  p.arcs = arc_model_from(take);
  take.fill(FIELDS(p, load, launch_node, launch_tag, launch_arrival, arc_map, map_start, map_from, map_to,
                   map_shift, map_open, map_close, map_limit, map_close_slew, arc_role, pin_node, node_pin,
                   arc_pin, hidden_tags));
  take("value_nodes", p.nodes), take("value_row_start", p.row_start), take("value_row_tag", p.row_tag);
  take("value_slew", p.slews), take("value_arrival", p.arrivals);
  return p;
}

Checks checks_from(const NamedArrays& take) {
  Checks c;
  take.fill(FIELDS(c, endpoint_pin, endpoint_node));
  NamedArrays{take.arrays, "check_"}.fill(FIELDS(c, endpoint, relation, capture_node, load_node));
  NamedArrays{take.arrays, "relation_"}.fill(
      FIELDS(c, kind, data_tag, data_transition, capture_tag, capture_transition, capture_clock, launch_shift,
             capture_shift, uncertainty, table, margin, data_is_clock, earns_credit, borrows, same_min_max,
             same_min_max_slew, margin_if_late));
  return c;
}

// A checker with the tables that pin slacks need, which are made when they are first asked for.
struct OpenChecker : Checker {
  using Checker::Checker;
  std::optional<ConeSlacks> cones;
};

void forget(OpenChecker& self, bool topology) {
  if (topology) self.cones.reset();
  if (self.cones) self.cones->forget();
  self.forget();
}

void forget_data(OpenChecker& self) {
  if (self.cones) self.cones->forget();
  self.forget_data();
}

Record pin_record(PinLists&& pins) {
  return record_of(FIELDS(pins, offset, pin, node, transition, owns_node, arrival));
}

Record paths(OpenChecker& self, Record given) {
  const NamedArrays take{given};
  PathRequest request;
#define SET(name) request.name = nb::cast<decltype(request.name)>(given[#name])
  SET(min_max), SET(count), SET(per_endpoint), SET(unique_pins), SET(edges_differ), SET(with_pins),
      SET(slack_min), SET(slack_max);
#undef SET
  take.fill(FIELDS(request, wanted_checks, needs_start, unconstrained_pins));
  take("starts", request.filter.starts);
  const auto throughs = take.get<const uint8_t>("throughs");
  const size_t pins = self.values.pin_node.size();
  for (size_t first = 0; first < throughs.size(); first += pins)
    request.filter.throughs.push_back(throughs.subspan(first, pins));
  if (request.wanted_checks.size() != self.checks.relation.size() ||
      request.needs_start.size() != self.checks.kind.size())
    throw std::invalid_argument("a flag is needed for each check and relation");

  FoundPaths found = find_paths(self, request);
  Record record =
      record_of(FIELDS(found, check, endpoint_pin, slack, borrowed, crpr, capture_arrival, margin,
                       common_node, first_arc, from_node, from_tag, from_transition, departure, drive_delay));
  record.update(pin_record(std::move(found.pins)));
  return record;
}

// For each (node, tag, transition): the pins of its clock path, none if the clock is ideal or absent, and
// the arrival where that clock is defined.
Record clock_paths(OpenChecker& self, VectorIn<int32_t> nodes, VectorIn<int32_t> tags,
                   VectorIn<int8_t> transitions, VectorIn<int32_t> last_pins, VectorIn<int8_t> sides,
                   bool with_pins) {
  PinLists pins;
  std::vector<double> source_arrival(nodes.size(), NAN);
  std::vector<uint8_t> is_propagated(nodes.size());
  for (size_t row = 0; row < nodes.size(); ++row) {
    const int min_max = sides[row];
    const Point at =
        nodes[row] == kNone ? Point{} : self.values.point(nodes[row], tags[row], transitions[row]);
    if (self.values.has_arrival(at, min_max)) {
      const int32_t path = self.clock_paths.path_to(at, min_max);
      source_arrival[row] = self.values.arrival(self.clock_paths[self.clock_paths[path].root].at, min_max);
      is_propagated[row] = !self.clock_paths[path].is_ideal;
      if (with_pins && is_propagated[row])
        pins.add_clock_path(self.values, self.clock_paths, path, last_pins[row]);
    }
    pins.end_path();
  }
  Record record = pin_record(std::move(pins));
  put(record, "source_arrival", std::move(source_arrival));
  put(record, "is_propagated", std::move(is_propagated));
  return record;
}

auto as_arrays(CheckValues found) {
  return std::tuple(to_numpy(std::move(found.checks)), to_numpy(std::move(found.values)),
                    to_numpy(std::move(found.crpr)));
}

// The capturing clock's arrival and the margin of one check; NaN if its arrivals are not present.
std::pair<double, double> check_terms(const OpenChecker& self, size_t check) {
  const auto comparison = check < self.checks.relation.size() ? self.compare(int32_t(check)) : std::nullopt;
  return comparison ? std::pair(comparison->capture_arrival, comparison->margin)
                    : std::pair<double, double>(NAN, NAN);
}

auto pin_slacks(OpenChecker& self, VectorIn<int32_t> pins) {
  if (!self.cones) self.cones.emplace(self);
  auto [slacks, is_exact] = self.cones->at(pins);
  return std::pair(to_numpy(std::move(slacks)), to_numpy(std::move(is_exact)));
}

Record fanout_rows(const OpenChecker& self) {
  FanoutRows rows = place_fanout(self);
  Record record = record_of(FIELDS(rows, fanout_start, arc_row, endpoint_row, endpoint_rows));
  record["count"] = rows.count;
  return record;
}

void endpoint_row_slacks(const OpenChecker& self, Record arrays, int threads) {
  constexpr int64_t kPiece = 2048;  // endpoints that a thread takes at a time
  const auto rows = NamedArrays{arrays}.get<const int32_t>("endpoint_row");
  const auto slacks = NamedArrays{arrays}.get<double>("slacks");
  const auto endpoints = int64_t(rows.size());
  const nb::gil_scoped_release released;
  atlas::Pool pool(int(std::min<int64_t>(threads, endpoints / (4 * kPiece) + 1)));
  pool.run_pieces(0, endpoints, kPiece, [&](int, int32_t first, int32_t last) {
    find_endpoint_row_slacks(self, rows, first, last, slacks);
  });
}

void gather(const OpenChecker& self, Record arrays) {
  const NamedArrays take{arrays};
  BackwardSlacks from;
  take.fill(FIELDS(from, arc_row, endpoint_row, fanout_slack, node_slack));
  gather_pin_slacks(self, from, take.get<double>("pin_slack"));
}

auto check_slacks(OpenChecker& self, VectorIn<bool> wanted, VectorIn<uint8_t> starts) {
  if (wanted.size() != self.checks.relation.size() ||
      (starts.size() && starts.size() != self.values.pin_node.size()))
    throw std::invalid_argument("a flag is needed for each check and pin");
  return to_numpy(self.check_slacks(wanted, starts));
}

Record clock_arrivals(OpenChecker& self, VectorIn<int32_t> nodes) {
  ClockArrivals found = find_clock_arrivals(self, nodes);
  return record_of(FIELDS(found, has_passed_register, asked, tag, root_node, transition, min_max,
                          root_transition, arrival, root_arrival));
}

SkewEnds skew_ends_from(const NamedArrays& take) {
  SkewEnds ends;
  take.fill(FIELDS(ends, data_node, clock_node, tag, transition, term));
  return ends;
}

auto largest_skew(OpenChecker& self, Record launches, Record captures, int min_max) {
  const SkewPair pair =
      find_largest_skew(self, skew_ends_from({launches}), skew_ends_from({captures}), min_max);
  return std::tuple(pair.launch, pair.capture, pair.crpr);
}

}  // namespace

void bind_signoff(nb::module_& module) {
  nb::class_<Checker>(module, "CheckerBase");  // as other bindings take it
  nb::class_<OpenChecker, Checker>(module, "Checker")
      .def(
          "__init__",
          [](OpenChecker* self, Record arrays) {
            new (self) OpenChecker(propagated_from({arrays}), checks_from({arrays}), raise_if_interrupted);
          },
          nb::keep_alive<1, 2>())
      .def("forget", forget, "topology"_a = false)
      .def("forget_data", forget_data)
      .def("has_pessimism", [](OpenChecker& self) { return self.has_pessimism(); })
      .def("worst_checks",
           [](OpenChecker& self) {
             CheckValues worst = self.worst_checks(0, self.check_count());
             return std::pair(to_numpy(std::move(worst.checks)), to_numpy(std::move(worst.values)));
           })
      .def("endpoint_slacks",
           [](OpenChecker& self, VectorIn<int32_t> endpoints) {
             return to_numpy(self.endpoint_slacks(endpoints));
           })
      .def("offsets", [](OpenChecker& self) { return as_arrays(self.offsets()); })
      .def("sample_checks", [](OpenChecker& self) { return to_numpy(list_checks(self)); })
      .def("latch_overruns", [](OpenChecker& self) { return as_arrays(self.latch_overruns()); })
      .def("check_terms", check_terms)
      .def("paths", paths)
      .def("clock_paths", clock_paths)
      .def("pin_slacks", pin_slacks)
      .def("fanout_rows", fanout_rows)
      .def("endpoint_row_slacks", endpoint_row_slacks)
      .def("gather_pin_slacks", gather)
      .def("check_slacks", check_slacks)
      .def("clock_arrivals", clock_arrivals)
      .def("largest_skew", largest_skew);
}
