// The worst slack and the total negative slack of a design that is being edited. After an edit, only the
// endpoints that it reaches are looked at again, and only when their side (setup or hold) is asked for.
#pragma once

#include "signoff/checker.hpp"
#include "timing/fanout.hpp"

namespace atlas::edits {

using signoff::Array;
using signoff::Checker;

// Each call takes a checker over the present values. Its nodes and checks must be those of the first.
class SlackTotals {
 public:
  explicit SlackTotals(const Checker& checker);

  // These nodes have new values, arcs or loads.
  void note_nodes(const Checker& checker, Array<int32_t> nodes);
  // These endpoints have other checks, or read other nodes.
  void note_endpoints(const Checker& checker, Array<int32_t> endpoints);
  // An arc now joins these two nodes.
  void note_arc(int32_t source, int32_t target);

  // +inf if no endpoint has a slack.
  double worst(Checker& checker, int min_max);
  double total_negative(Checker& checker, int min_max);

 private:
  // CRPR only improves a slack, so the slack without it is a bound, and a search can wait until it matters.
  enum State : uint8_t { kStale, kExact, kBound, kWithCrpr };

  // Endpoint e is leaf `size + e` of a tree in which entry k combines entries 2k and 2k + 1.
  struct Entry {
    double least = INFINITY, negative = 0.0;

    bool operator==(const Entry&) const = default;
  };

  struct Side {
    std::vector<Entry> tree;
    std::vector<State> state;
    std::vector<int32_t> stale, negative_bounds;
    std::vector<bool> is_listed_negative;
    int32_t with_crpr = 0;  // endpoints in that state
  };

  std::pair<int32_t, int32_t> checks_of(int32_t endpoint, int min_max) const {
    const size_t at = 2 * size_t(endpoint) + (min_max == kMin);
    return {first_check_[at], first_check_[at + 1]};
  }
  static void make_stale(Side& side, int32_t endpoint);
  static void store(Side& side, int32_t endpoint, double slack);
  Side& refreshed(const Checker& checker, int min_max);
  void apply_crpr(Checker& checker, int min_max, int32_t endpoint);

  std::vector<int32_t> first_check_;  // by endpoint, then setup and hold
  Fanout readers_;                    // from a node to the endpoints whose checks read it
  std::optional<Fanout> successors_;  // of each node; made when CRPR first needs them
  std::array<Side, 2> sides_;         // by min/max
};

}  // namespace atlas::edits
