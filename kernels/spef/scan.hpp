// A stretch of a SPEF file as the arrays of atlas_cli/core/timing/design/parasitics.py, in pF and kilohms.
#pragma once

#include <string_view>
#include <vector>

#include "spef/spelling.hpp"

namespace atlas::spef {

// Oddity in that file: what a file holds that its user should be told of.
enum Oddity {
  kPinsIncluded,
  kNegativeCapacitor,
  kNoCapacitors,
  kNoResistors,
  kInductor,
  kPortCondition,
  kReducedNet,
  kOddities
};

struct Parasitics {
  Names net_names;
  std::vector<int32_t> net_line, net_node_start{0}, net_resistor_start{0};
  int columns = 2;                      // min and max, or one for both
  std::vector<double> capacitance;      // [nodes, columns]
  std::vector<int32_t> resistor_nodes;  // [resistors, 2]
  std::vector<double> resistance;       // [resistors, columns]
  Names instance_names, pin_names;
  std::vector<int32_t> terminal_net, terminal_node, terminal_instance, terminal_pin;
  std::array<int64_t, kOddities> oddity_count{}, oddity_line{};  // the line is that of the first
};

// Reads nets to the end of `in`. `editable` is `header`, or null if a header entry is to be a fault.
Parasitics scan(Tokens& in, const Header& header, Header* editable);

}  // namespace atlas::spef
