// Threads that sleep between jobs.
#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>
#include <vector>

namespace atlas {

class Pool {
 public:
  // It is given the number of its thread, which is 0 for the caller's.
  using Job = std::function<void(int thread)>;

  explicit Pool(int threads) : threads_(threads) {}
  ~Pool();

  int threads() const { return threads_; }

  // Runs `job` on the calling thread, and on each other thread that wakes before that returns. So a job must
  // take whatever work is left, and a busy machine delays it by no more than one piece of work.
  void run(const Job& job);

 private:
  void serve(int thread);

  const int threads_;
  std::vector<std::thread> workers_;
  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  const Job* job_ = nullptr;
  unsigned long generation_ = 0;
  int busy_ = 0;
  bool stopping_ = false;
};

}  // namespace atlas
