// A SPEF file as the arrays of atlas_cli/core/timing/design/parasitics.py, in pF and kilohms.
#pragma once

#include <string_view>
#include <vector>

#include "names/interner.hpp"

namespace atlas::spef {

struct Parasitics {
  Names net_names;
  std::vector<int32_t> net_line, net_node_start{0}, net_resistor_start{0};
  std::vector<double> capacitance;      // [nodes, analysis]
  std::vector<int32_t> resistor_nodes;  // [resistors, 2]
  std::vector<double> resistance;       // [resistors, analysis]
  Interner instance_names, pin_names;
  std::vector<int32_t> terminal_net, terminal_node, terminal_instance, terminal_pin;
  bool may_include_pins = false;
};

// `poll` is called now and then, and may throw to stop the work.
Parasitics scan(std::string_view text, std::string_view file, void (*poll)());

}  // namespace atlas::spef
