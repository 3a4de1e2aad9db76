// The few registers that can give the worst path through a point, whichever register is at its other end.
//
// Without CRPR one would do: that of the worst arrival. With it, a path that is a little better can end up
// worse, because it shares less of the clock tree with the other end. Of the registers whose clock paths
// leave the worst one's at the same fork, only the worst can do that. So a list holds at most one register
// for each level of the clock tree, and one pass over the graph finds the lists of all points. The idea is
// that of Guo, Huang and Lin (DAC 2021), who make one pass for each level instead.
#pragma once

#include "signoff/clock_paths.hpp"

namespace atlas::signoff {

// Stands for the rivals that a full list had no room for. They get no CRPR, which is never optimistic.
inline constexpr int32_t kOverflow = -2;

// Stands for a whole slack that was found elsewhere, and that lacks some of its CRPR.
inline constexpr int32_t kInexact = -3;

struct Rival {
  double behind;       // what its path adds to the slack, before CRPR
  int32_t clock_path;  // or kNone, kOverflow or kInexact
};

// A slack, or a part of one. One that is not exact is too small.
struct Bound {
  double value = INFINITY;
  bool is_exact = true;

  void lower_to(Bound other) {
    if (other.value < value || (other.value == value && other.is_exact)) *this = other;
  }
};

// Lists of rivals, each in order of `behind`.
class RivalLists {
 public:
  explicit RivalLists(const ClockPaths& clock_paths) : clock_paths_(clock_paths) {}

  // Stores those of `rivals` that can matter, and returns the list's number, which is never 0. All clock
  // paths must have their subtrees.
  uint32_t add(std::vector<Rival>& rivals);

  // Valid until the next `add`.
  Array<Rival> operator[](uint32_t list) const {
    return {rivals_.data() + start_[list], rivals_.data() + start_[list + 1]};
  }

 private:
  struct Subtree {
    int32_t top, worst_path, highest_fork;
    size_t last_kept;
  };

  const ClockPaths& clock_paths_;
  std::vector<Rival> rivals_;
  std::vector<size_t> start_{0, 0};
  std::vector<Subtree> subtrees_;  // of the list in hand
};

// The least sum, CRPR included, of a launching and a capturing rival.
Bound worst_pair(const ClockPaths& clock_paths, Array<Rival> launches, Array<Rival> captures);

}  // namespace atlas::signoff
