// Spreading ties and case analysis through a netlist.
#pragma once

#include "lowering/flow.hpp"

namespace atlas::lowering {

inline constexpr int8_t kUnknown = -1;

// The pins of instance i are pin_start[i] up to pin_start[i + 1]; ports come before them.
struct PinsAndNets {
  Ids pin_start, instance_cell, pin_instance, pin_net;
  std::span<const bool> drives, receives;
  size_t net_count;
};

// The values of all of a cell's pins, given those that are known.
using Evaluate = std::function<Members(int32_t cell, const Members& values)>;

struct Constants {
  std::vector<int8_t> pin_value;
  std::vector<int32_t> instance_pattern;
  std::vector<Members> patterns;  // each a cell, followed by the values of its pins
};

// A value that is known at the outset stays, whatever drives its pin.
Constants spread_constants(const PinsAndNets& netlist, std::span<const int8_t> known,
                           const Evaluate& evaluate);

}  // namespace atlas::lowering
