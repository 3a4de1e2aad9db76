#include "lowering/flow.hpp"

#include <deque>
#include <stdexcept>
#include <tuple>

namespace atlas::lowering {
namespace {

uint64_t pair_key(uint32_t high, uint32_t low) { return uint64_t{high} << 32 | low; }

std::vector<int32_t> number_by_owner(Sets& sets, Ids owners, Ids members, size_t owner_count) {
  if (owners.size() != members.size()) throw std::invalid_argument("each member needs an owner");
  const Grouped owned = group_by_key(owners, owner_count);
  std::vector<int32_t> set_of_owner(owner_count);
  for (int32_t owner = 0; size_t(owner) < owner_count; ++owner) {
    if (owned[owner].empty()) continue;
    Members own;
    for (const int32_t item : owned[owner]) own.push_back(members[item]);
    set_of_owner[owner] = sets.number(std::move(own));
  }
  return set_of_owner;
}

Owned in_use(const Sets& sets, std::vector<int32_t> set_of_owner) {
  Owned owned{std::move(set_of_owner), {{}}};
  std::vector<int32_t> renumbered;
  for (int32_t& set : owned.set_of_owner) {
    if (set == 0) continue;
    if (size_t(set) >= renumbered.size()) renumbered.resize(size_t(set) + 1);
    if (renumbered[set] == 0) {
      renumbered[set] = int32_t(owned.sets.size());
      owned.sets.push_back(sets[set]);
    }
    set = renumbered[set];
  }
  return owned;
}

struct Step {
  int32_t target;
  uint32_t way;  // the rule, and below it four bits of transitions
};

// The arcs that pass anything, by source. Each is copied, so that a walk reads them in a row. One that
// repeats the arc before it, as conditional arcs do, can add nothing.
Grouped<Step> steps_of(const Arcs& arcs, std::span<const uint8_t> passes, Ids rules) {
  const auto fields = [&](size_t arc) {
    return std::tie(arcs.source[arc], arcs.target[arc], passes[arc], rules[arc]);
  };
  return Grouped<Step>(arcs.node_count, [&](auto add) {
    for (size_t arc = 0; arc < passes.size(); ++arc) {
      if (passes[arc] == 0 || (arc > 0 && fields(arc) == fields(arc - 1))) continue;
      add(arcs.source[arc], {arcs.target[arc], uint32_t(rules[arc]) << 4 | (passes[arc] & 15)});
    }
  });
}

// What an arc makes of a set. Each question is put to `apply` once.
class Transfer {
 public:
  Transfer(Sets& sets, const Apply& apply) : sets_(sets), apply_(apply) {}

  int32_t operator()(int32_t set, uint8_t passes, int32_t rule) {
    if (rule == 0) {
      const size_t index = 16 * size_t(set) + passes;
      if (index >= plain_.size()) plain_.resize(2 * index + 16, -1);
      return plain_[index] >= 0 ? plain_[index] : plain_[index] = compute(set, passes, 0);
    }
    const auto [found, is_new] = ruled_.try_emplace(pair_key(set, 0) | (uint64_t(rule) << 4 | passes));
    return is_new ? found->second = compute(set, passes, rule) : found->second;
  }

 private:
  int32_t compute(int32_t set, uint8_t passes, int32_t rule) {
    Members tokens;
    for (const int32_t token : sets_[set])
      for (int transition = 0; transition < 2; ++transition) {
        if (!(passes >> (2 * (token & 1) + transition) & 1)) continue;
        if (rule == 0) tokens.push_back((token & ~1) | transition);
        if (rule == 0) continue;
        const auto [tags, is_new] = applied_.try_emplace(pair_key(rule, 2 * uint32_t(token) + transition));
        if (is_new) tags->second = apply_(rule, token, transition);
        for (const int32_t tag : tags->second) tokens.push_back(2 * tag + transition);
      }
    return sets_.number(std::move(tokens));
  }

  Sets& sets_;
  const Apply& apply_;
  std::vector<int32_t> plain_;
  std::unordered_map<uint64_t, int32_t> ruled_;
  std::unordered_map<uint64_t, Members> applied_;
};

}  // namespace

Owned collect(Ids owners, Ids members, size_t owner_count) {
  Sets sets;
  return in_use(sets, number_by_owner(sets, owners, members, owner_count));
}

Owned flow(const Arcs& arcs, std::span<const uint8_t> passes, Ids rules, Ids seed_nodes, Ids seed_tokens,
           const Apply& apply) {
  if (passes.size() != arcs.source.size() || rules.size() != arcs.source.size())
    throw std::invalid_argument("each arc needs its transitions and its rule");
  Sets sets;
  Transfer transfer(sets, apply);
  const Grouped steps = steps_of(arcs, passes, rules);
  std::vector<int32_t> set_at = number_by_owner(sets, seed_nodes, seed_tokens, arcs.node_count);
  std::vector<bool> is_pending(arcs.node_count, true);
  std::deque<int32_t> again;
  const auto spread = [&](int32_t node) {
    is_pending[node] = false;
    if (set_at[node] == 0) return;
    for (const auto& [target, way] : steps[node]) {
      const int32_t joined = sets.join(set_at[target], transfer(set_at[node], way & 15, way >> 4));
      if (joined == set_at[target]) continue;
      set_at[target] = joined;
      if (!is_pending[target]) again.push_back(target);
      is_pending[target] = true;
    }
  };
  for (int32_t node = 0; size_t(node) < arcs.node_count; ++node) spread(node);
  for (; !again.empty(); again.pop_front()) spread(again.front());
  return in_use(sets, std::move(set_at));
}

}  // namespace atlas::lowering
