// Puts the candidates that some check depends on into an order, and gives every value a place.
#pragma once

#include <span>
#include <vector>

#include "sampling/candidates.hpp"

namespace atlas::sampling {

// `checks` come with slots in `data` and `capture` (kNone for no capture). Row `fed_rows[i]` is fed by row
// `feeding_rows[i]`.
struct Demand {
  std::span<const Check> checks;
  std::span<const int> fed_rows, feeding_rows;
};

struct Schedule {
  std::vector<Term> terms;
  std::vector<Step> steps;  // with one more to end the last
  std::vector<Check> checks;
  std::vector<int> link_source;
  std::vector<int> node_first_step;  // [nodes + 1] for a schedule by level
  int places = 0;
};

// By level is for a GPU: the nodes in their own order, and a place for every value, so that a level can run
// at once. Else it is for a CPU thread: one check's cone after another, with places reused, so that the live
// values stay in cache.
Schedule schedule(const Layout<double>& layout, int node_count, const SlotCandidates& candidates,
                  const Demand& demand, bool by_level);

}  // namespace atlas::sampling
