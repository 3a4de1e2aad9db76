// Every candidate arrival of a problem whose slews are known, with its delay looked up.
#pragma once

#include <span>
#include <vector>

#include "sampling/program.hpp"
#include "timing/arc_model.hpp"

namespace atlas::sampling {

// A slot is 4 * row + lane. Here a term's `source` is a slot.
struct SlotCandidates {
  std::vector<int> first_term;  // [slots + 1]
  std::vector<Term> terms;
  std::vector<Window> windows;
  std::vector<double> start;  // [slots], early ones negated
};

// `layout` needs its inputs and `slew`, and `arcs` is of the same problem. `fed_rows` are the rows of
// feedback nodes, which may gain any arrival.
SlotCandidates list_candidates(const Layout<double>& layout, const ArcModel& arcs,
                               std::span<const int> arc_cell, std::span<const int> fed_rows);

}  // namespace atlas::sampling
