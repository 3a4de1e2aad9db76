// Every offer that can be made in a problem whose slews are known, with its delay looked up.
#pragma once

#include <span>
#include <vector>

#include "sampling/program.hpp"

namespace atlas::sampling {

// A slot is 4 * row + lane. Here a term's `source` is a slot.
struct SlotOffers {
  std::vector<int> first_term;  // [slots + 1]
  std::vector<Term> terms;
  std::vector<Window> windows;
  std::vector<double> start;  // [slots], early ones negated
};

// `layout` needs its inputs and `slew`. `fed_rows` are the rows of feedback nodes, which may gain any
// arrival.
SlotOffers list_offers(const Layout<double>& layout, int node_count, std::span<const int> arc_cell,
                       std::span<const int> fed_rows);

}  // namespace atlas::sampling
