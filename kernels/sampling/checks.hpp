// A design's checks as samples see them. Only the two arrivals vary: the clock cycles, margin, uncertainty
// and CRPR stay those of the nominal propagation.
#pragma once

#include "sampling/program.hpp"
#include "signoff/checker.hpp"

namespace atlas::sampling {

// Those whose arrivals are present, as a `Demand` takes them. `checker` must have the values of every node.
inline std::vector<Check> list_checks(signoff::Checker& checker) {
  const auto slot = [](signoff::Point at, int min_max) {
    return at.row == kNone ? kNone : int(lane_index(at.row, lane_of(at.transition, min_max)));
  };
  std::vector<Check> checks;
  checker.for_each_comparison(0, checker.check_count(), [&](const signoff::Comparison& each) {
    const bool same_min_max = checker.checks.same_min_max[each.relation];
    checks.push_back({.offset = each.offset + checker.gain(each),
                      .floor = each.floor,
                      .capture_sign = same_min_max ? -1.0 : 1.0,
                      .data = slot(each.data, each.min_max),
                      .capture = slot(each.capture, same_min_max ? each.min_max : 1 - each.min_max),
                      .endpoint = checker.checks.endpoint[each.check],
                      .is_hold = each.min_max == kMin,
                      .after = 0});
  });
  return checks;
}

}  // namespace atlas::sampling
