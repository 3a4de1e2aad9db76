// Threads that sleep between jobs.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>

namespace atlas {

class Pool {
 public:
  // It is given the number of its thread, which is 0 for the caller's.
  using Job = std::function<void(int thread)>;
  using PieceJob = std::function<void(int thread, int64_t first, int64_t last)>;

  explicit Pool(int threads);
  ~Pool();

  int threads() const { return threads_; }

  // Runs `job` on the calling thread, and on each other thread that wakes before that returns. So a job must
  // take whatever work is left, and a busy machine delays it by no more than one piece of work.
  // If a thread cannot start, it throws the std::runtime_error that Python has for this, and runs nothing.
  void run(const Job& job);

  // Deals out the numbers from `begin` up to `end` in pieces of `size`, which run in StandardFloatMode. The
  // first exception leaves the remaining pieces undone, and is thrown here.
  void run_pieces(int64_t begin, int64_t end, int64_t size, const PieceJob& job);

 private:
  class Workers;

  void abandon_if_forked();

  const int threads_;
  std::unique_ptr<Workers> workers_;  // made by the first job
};

}  // namespace atlas
