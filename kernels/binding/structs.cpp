// Tells Python the name, type and offset of every field of the structs that it fills or reads.
#include <nanobind/nanobind.h>
#include <nanobind/stl/map.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/tuple.h>
#include <nanobind/stl/vector.h>

#include <sstream>
#include <type_traits>

#include "sampling/program.hpp"
#include "timing/backward.hpp"
#include "timing/cuda/control.hpp"
#include "timing/paired_tables.hpp"

using namespace atlas;
using namespace atlas::sampling;

namespace {

using Field = std::tuple<std::string, std::string, size_t>;  // its name, numpy's type and its offset
using Description = std::pair<size_t, std::vector<Field>>;   // the struct's size first

template <class T>
std::string numpy_type() {
  if constexpr (std::is_pointer_v<T>) {
    return "P";
  } else if constexpr (std::is_arithmetic_v<T>) {
    return {std::is_floating_point_v<T> ? 'f' : std::is_signed_v<T> ? 'i' : 'u', char('0' + sizeof(T))};
  } else {
    static_assert(alignof(T) >= sizeof(int), "any other field is a block of ints, or of quads of them");
    constexpr size_t bytes = sizeof(T);
    return (std::ostringstream() << "(" << bytes / sizeof(int) << ",)i4").str();
  }
}

#define NAMED(name, member) \
  Field { name, numpy_type<std::remove_cvref_t<decltype(Struct{}.member)>>(), offsetof(Struct, member) }
#define FIELD(member) NAMED(#member, member)
#define DESCRIBE(name, type, ...)                           \
  {                                                         \
    using Struct = type;                                    \
    all[name] = Description{sizeof(Struct), {__VA_ARGS__}}; \
  }

std::map<std::string, Description> describe_structs() {
  std::map<std::string, Description> all;
  DESCRIBE("Layout", Layout<double>, FIELD(level_start), FIELD(nodes), FIELD(arcs), FIELD(route_start),
           FIELD(candidates), FIELD(records), FIELD(classes), NAMED("table_shape", tables.shape),
           NAMED("table_argument", tables.argument), NAMED("table_start", tables.start),
           NAMED("table_data", tables.data), FIELD(wire_delay), FIELD(wire_slew), FIELD(load), FIELD(starts),
           FIELD(slew), FIELD(arrival), FIELD(predecessor), FIELD(stamp))
  DESCRIBE("Backward", Backward<double>, FIELD(fanout_start), FIELD(arc_row), FIELD(fanout_slack),
           FIELD(node_slack))
  DESCRIBE("Node", Node, FIELD(first_arc), FIELD(first_row), FIELD(start), FIELD(routed))
  DESCRIBE("Arc", Arc, FIELD(source), FIELD(source_row), FIELD(arc_class), FIELD(route))
  DESCRIBE("Candidate", Candidate, FIELD(to), FIELD(from), FIELD(record))
  DESCRIBE("ArcClass", ArcClass, FIELD(input), FIELD(delay), FIELD(slew), FIELD(twins), FIELD(setup),
           FIELD(steps), FIELD(wire))
  DESCRIBE("MapRecord", MapRecord<double>, NAMED("shift", shift.lane[0]), NAMED("open", open.lane[0]),
           NAMED("close", close.lane[0]), NAMED("limit", limit.lane[0]),
           NAMED("close_slew", close_slew.lane[0]))
  DESCRIBE("PairedTables", PairedView, NAMED("paired_classes", classes), FIELD(thresholds), FIELD(patches))
  DESCRIBE("PairedClass", PairedClass, FIELD(thresholds))
  DESCRIBE("Control", Control, NAMED("epoch", epoch.changed), NAMED("fresh", epoch.fresh), FIELD(first_level),
           FIELD(cone), FIELD(first_overflow), FIELD(evaluated), FIELD(changed), FIELD(levels))
  DESCRIBE("Mailbox", Mailbox, FIELD(control), FIELD(listed), FIELD(seeds), FIELD(write_words), FIELD(writes))

  DESCRIBE("Check", Check, FIELD(offset), FIELD(floor), FIELD(capture_sign), FIELD(data), FIELD(capture),
           FIELD(endpoint), FIELD(is_hold), FIELD(after))
  DESCRIBE("Variation", Variation, FIELD(global_sigma), FIELD(local_sigma), FIELD(seed), FIELD(first_sample),
           FIELD(last_sample))
  DESCRIBE("Worst", Worst, FIELD(slack), FIELD(endpoint), FIELD(unsettled))
  DESCRIBE("Program", Program, FIELD(terms), FIELD(windows), FIELD(steps), FIELD(checks), FIELD(link_source))
  DESCRIBE("GpuBatch", GpuBatch, NAMED("terms", program.terms), NAMED("windows", program.windows),
           NAMED("steps", program.steps), NAMED("checks", program.checks),
           NAMED("link_source", program.link_source), FIELD(node_first_step), FIELD(variation), FIELD(values),
           FIELD(global), FIELD(partial), FIELD(worst), FIELD(changed))
  return all;
}

}  // namespace

void bind_structs(nanobind::module_& module) { module.def("describe_structs", describe_structs); }
