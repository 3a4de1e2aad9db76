// The clock edges that reach registers, and the largest skew between two registers that logic joins.
#pragma once

#include "signoff/checker.hpp"

namespace atlas::signoff {

// An entry for each arrival at the nodes asked about, with where it begins.
struct ClockArrivals {
  std::vector<int32_t> asked, tag, root_node;  // `asked` is the node's place in the list
  std::vector<int8_t> transition, min_max, root_transition;
  std::vector<uint8_t> has_passed_register;
  std::vector<double> arrival, root_arrival;
};

ClockArrivals find_clock_arrivals(Checker& checker, Array<int32_t> nodes);

// The launching or the capturing registers of one clock.
struct SkewEnds {
  Array<int32_t> data_node;  // of its output, or of its data pin
  Array<int32_t> clock_node, tag;
  Array<int8_t> transition;
  Array<double> term;  // what it adds to the skew
};

struct SkewPair {
  int32_t launch = kNone, capture = kNone;
  double crpr = 0.0;
};

// The pair whose two terms, less their CRPR, are furthest from 0. The launch is taken at `min_max`.
SkewPair find_largest_skew(Checker& checker, const SkewEnds& launches, const SkewEnds& captures, int min_max);

}  // namespace atlas::signoff
