// Which tags can reach each node, as small sets that many nodes share.
#pragma once

#include <functional>

#include "common/sets.hpp"
#include "lowering/walks.hpp"

namespace atlas::lowering {

// A set for each owner. Only the sets in use are listed, after the empty one.
struct Owned {
  std::vector<int32_t> set_of_owner;
  std::vector<Members> sets;
};

Owned collect(Ids owners, Ids members, size_t owner_count);

// A token is 2 * tag + transition. The tags that a rule makes of one, for an output transition.
using Apply = std::function<Members(int32_t rule, int32_t token, int transition)>;

// The tokens at each node. An arc lets through the transitions in `passes` (bit 2 * input + output), and
// changes tags by its rule, unless that is 0. It is quickest if arcs lead to higher nodes, but allows cycles.
Owned flow(const Arcs& arcs, std::span<const uint8_t> passes, Ids rules, Ids seed_nodes, Ids seed_tokens,
           const Apply& apply);

}  // namespace atlas::lowering
