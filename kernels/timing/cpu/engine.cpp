#include "timing/cpu/engine.hpp"

#include <algorithm>
#include <atomic>
#include <stdexcept>
#include <thread>

#include "timing/cpu/float_mode.hpp"

namespace atlas {
namespace {

constexpr int kSmallestPiece = 128;  // nodes; handing over less costs more than it saves
constexpr int kLargestPiece = 2048;
constexpr int kPiecesPerThread = 8;
constexpr int kSpinsBeforeYield = 2000;

const Path& path_for(InstructionSet set) {
#ifdef __x86_64__
  if (set == InstructionSet::avx512) return kAvx512Path;
  if (set == InstructionSet::avx2) return kAvx2Path;
#endif
  return set == InstructionSet::portable ? kPortablePath : kVector128Path;
}

void add(Tally& total, const Tally& part) {
  total.changed += part.changed;
  total.first_overflow = std::min(total.first_overflow, part.first_overflow);
}

void wait_until_reached(const std::atomic<int>& counter, int value) {
  for (int64_t spins = 0; counter.load(std::memory_order_acquire) < value; ++spins) {
    if (spins >= kSpinsBeforeYield) std::this_thread::yield();
  }
}

}  // namespace

Engine::Engine(const Layout<double>& layout, int levels, std::size_t classes, InstructionSet set, int threads)
    : level_count_(levels), path_(path_for(set)), job_{layout, {}, {}}, pool_(threads) {
  extend_tables(layout.tables, {layout.classes, classes});
}

void Engine::extend_tables(const Tables<double>& tables, std::span<const ArcClass> classes) {
  job_.layout.tables = tables;
  job_.layout.classes = classes.data();
  job_.paired = pairer_.extend(tables, classes);
}

void Engine::begin(Epoch epoch) {
  job_.epoch = epoch;
  work_ = {};
  queue_ = {};
  changed_in_cone_.clear();
}

void Engine::run_levels(int first, int last) {
  const int begin = job_.layout.level_start[first], end = job_.layout.level_start[last];
  const auto stages = pool_.threads() > 1 ? cut_stages(first, last) : std::vector<Stage>{};
  if (std::ranges::any_of(stages, [](const Stage& stage) { return stage.pieces > 1; })) {
    add(work_.tally, run_stages(stages));
  } else {
    const StandardFloatMode mode;
    add(work_.tally, path_.evaluate(job_, begin, end));
  }
  work_.levels += last - first;
  work_.evaluated += end - begin;
}

// A wide level is a stage of many pieces. Narrow levels in a row form a stage of one.
std::vector<Engine::Stage> Engine::cut_stages(int first, int last) const {
  std::vector<Stage> stages;
  int total = 0;
  for (int level = first; level < last; ++level) {
    const int begin = job_.layout.level_start[level], end = job_.layout.level_start[level + 1];
    const int share = (end - begin) / (kPiecesPerThread * pool_.threads());
    const int pieces = std::max((end - begin) / std::clamp(share, kSmallestPiece, kLargestPiece), 1);
    if (pieces == 1 && !stages.empty() && stages.back().pieces == 1) {
      stages.back().end = end;
    } else {
      stages.push_back({begin, end, total, pieces});
      total += pieces;
    }
  }
  return stages;
}

// A level keeps the netlist's order, so a node's sources mostly lie in the same part of their own levels.
// Each thread therefore starts at its own part of every stage, and finds those sources in its own cache,
// which matters where cores share none. It then helps the others from the far end of their parts.
Tally Engine::run_stages(const std::vector<Stage>& stages) {
  struct alignas(64) Piece {
    std::atomic<bool> claimed = false;
    Tally tally;
  };
  std::vector<Piece> pieces(stages.back().first_piece + stages.back().pieces);
  // No piece starts before the earlier stages are complete, so this count says which those are.
  alignas(64) std::atomic<int> complete = 0;
  pool_.run([&](int thread) {
    const StandardFloatMode mode;
    for (const Stage& stage : stages) {
      wait_until_reached(complete, stage.first_piece);
      const int home = stage.pieces * thread / pool_.threads();
      const int own = stage.pieces * (thread + 1) / pool_.threads() - home;
      int done = 0;
      for (int turn = 0; turn < stage.pieces; ++turn) {
        const int at = turn < own ? home + turn : (home + stage.pieces - 1 - (turn - own)) % stage.pieces;
        Piece& piece = pieces[stage.first_piece + at];
        if (piece.claimed.load(std::memory_order_relaxed) ||
            piece.claimed.exchange(true, std::memory_order_relaxed))
          continue;
        piece.tally = path_.evaluate(job_, stage.piece_start(at), stage.piece_start(at + 1));
        ++done;
      }
      if (done) complete.fetch_add(done, std::memory_order_release);
    }
  });
  Tally total;
  for (const Piece& piece : pieces) add(total, piece.tally);
  return total;
}

void Engine::run_backward(const Backward<double>& slacks, int first, int last) {
  // The nodes that a thread takes at a time. Each piece begins with nothing fetched ahead, so few are better.
  constexpr int kFewestNodes = 512, kPiecesEach = 6;
  const StandardFloatMode mode;
  const auto step_back = [&](int, int begin, int end) { path_.step_back(job_, slacks, begin, end); };
  for (int level = last - 1; level >= first; --level) {
    const int begin = job_.layout.level_start[level], end = job_.layout.level_start[level + 1];
    const int piece = std::max((end - begin) / (kPiecesEach * pool_.threads()) + 1, kFewestNodes);
    const bool is_wide = pool_.threads() > 1 && end - begin >= 4 * kFewestNodes;
    is_wide ? pool_.run_pieces(begin, end, piece, step_back) : step_back(0, begin, end);
  }
}

void Engine::prepare_cones() {
  if (fanout_) return;
  const Layout<double>& layout = job_.layout;
  fanout_.emplace(
      node_count(), node_count(), [&](int node) { return layout.nodes[node].first_arc; },
      [&](int arc) { return layout.arcs[arc].source; });
}

void Engine::link(std::span<const int> sources, std::span<const int> targets) {
  const auto is_node = [this](int node) { return node >= 0 && node < node_count(); };
  if (sources.size() != targets.size() || !std::ranges::all_of(sources, is_node) ||
      !std::ranges::all_of(targets, is_node))
    throw std::invalid_argument("a link does not join two nodes");
  prepare_cones();
  for (std::size_t at = 0; at < sources.size(); ++at) fanout_->link(sources[at], targets[at]);
}

void Engine::seed_cone(std::span<const int> nodes) {
  prepare_cones();
  for (const int node : nodes) enqueue(node);
}

// A cone's nodes are far apart in memory, so their first cache misses are started while they wait.
void Engine::enqueue(int node) {
  const Layout<double>& layout = job_.layout;
  if (layout.stamp[node] == job_.epoch.visited()) return;
  layout.stamp[node] = job_.epoch.visited();
  queue_.push(node);
  __builtin_prefetch(layout.load + node);
  __builtin_prefetch(layout.slew + node);
  fanout_->prefetch_start(node);
  __builtin_prefetch(layout.arcs + layout.nodes[node].first_arc);
  __builtin_prefetch(layout.arrival + layout.nodes[node].first_row);
  __builtin_prefetch(layout.predecessor + layout.nodes[node].first_row);
}

bool Engine::run_cone(int budget) {
  const StandardFloatMode mode;
  const int* level_start = job_.layout.level_start;
  for (const int before = work_.evaluated; !queue_.empty() && work_.evaluated - before < budget;) {
    const int level_end = *std::upper_bound(level_start, level_start + level_count_ + 1, queue_.top());
    ++work_.levels;
    while (!queue_.empty() && queue_.top() < level_end) {
      const int node = queue_.top();
      queue_.pop();
      evaluate_in_cone(node);
    }
  }
  return !queue_.empty();
}

void Engine::evaluate_in_cone(int node) {
  fanout_->prefetch_targets(node);
  const Tally tally = path_.evaluate(job_, node, node + 1);
  ++work_.evaluated;
  add(work_.tally, tally);
  if (!tally.changed) return;
  changed_in_cone_.push_back(node);
  fanout_->for_each_target(node, [this](int target) { enqueue(target); });
}

}  // namespace atlas
