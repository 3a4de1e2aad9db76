// Drives the CPU paths over whole levels, with threads, or over the cone of a change.
#pragma once

#include <optional>
#include <queue>
#include <span>
#include <vector>

#include "timing/cpu/instruction_sets.hpp"
#include "timing/cpu/paths.hpp"
#include "timing/cpu/pool.hpp"
#include "timing/cpu/table_pairer.hpp"
#include "timing/fanout.hpp"

namespace atlas {

// The work of a propagation so far.
struct Work {
  int levels = 0;
  int evaluated = 0;
  Tally tally;
};

// The caller owns the arrays of the layout. It runs a propagation in portions, so that it can stop between
// them.
class Engine {
 public:
  Engine(const Layout<double>& layout, int levels, std::size_t classes, InstructionSet set, int threads);

  void begin(Epoch epoch);
  void run_levels(int first, int last);

  // Takes up tables and classes that have more entries after the present ones.
  void extend_tables(const Tables<double>& tables, std::span<const ArcClass> classes);

  // Lists each node's successors, which only cones need, unless that has been done.
  void prepare_cones();
  // Adds the successors that an edit has made.
  void link(std::span<const int> sources, std::span<const int> targets);
  void seed_cone(std::span<const int> nodes);
  // Evaluates whole levels of the cone until `budget` nodes are done. Returns whether any are left.
  bool run_cone(int budget);

  // The backward pass, from the level before `last` down to the level `first`.
  void run_backward(const Backward<double>& slacks, int first, int last);

  const Work& work() const { return work_; }
  const std::vector<int>& changed_in_cone() const { return changed_in_cone_; }

 private:
  // Nodes that wait for all earlier stages, in pieces that each go to one thread.
  struct Stage {
    int begin, end;
    int first_piece, pieces;

    int piece_start(int piece) const {
      return begin + static_cast<int>(1LL * (end - begin) * piece / pieces);
    }
  };

  std::vector<Stage> cut_stages(int first, int last) const;
  Tally run_stages(const std::vector<Stage>& stages);
  int node_count() const { return job_.layout.level_start[level_count_]; }
  void enqueue(int node);
  void evaluate_in_cone(int node);

  const int level_count_;
  TablePairer pairer_;
  const Path& path_;
  Evaluation job_;
  Pool pool_;
  Work work_;

  std::optional<Fanout> fanout_;
  std::priority_queue<int, std::vector<int>, std::greater<>> queue_;
  std::vector<int> changed_in_cone_;
};

}  // namespace atlas
