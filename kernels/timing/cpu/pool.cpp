#include "timing/cpu/pool.hpp"

#include <unistd.h>

#include <atomic>
#include <condition_variable>
#include <mutex>
#include <stdexcept>
#include <system_error>
#include <thread>
#include <tuple>
#include <vector>

#include "timing/cpu/float_mode.hpp"

namespace atlas {

class Pool::Workers {
 public:
  const pid_t process = getpid();

  ~Workers() {
    {
      const std::lock_guard lock(mutex_);
      stopping_ = true;
    }
    posted_.notify_all();
    for (std::thread& thread : threads_) thread.join();
  }

  void start(int count) {
    try {
      for (int thread = static_cast<int>(threads_.size()) + 1; thread < count; ++thread) {
        threads_.emplace_back([this, thread] { serve(thread); });
      }
    } catch (const std::system_error&) {
      throw std::runtime_error("can't start new thread");
    }
  }

  void run(const Job& job) {
    std::unique_lock lock(mutex_);
    job_ = &job;
    ++generation_;
    lock.unlock();
    posted_.notify_all();
    job(0);
    lock.lock();
    job_ = nullptr;
    finished_.wait(lock, [&] { return busy_ == 0; });
  }

 private:
  void serve(int thread) {
    std::unique_lock lock(mutex_);
    for (unsigned long served = 0;; served = generation_) {
      posted_.wait(lock, [&] { return stopping_ || (job_ && generation_ != served); });
      if (stopping_) return;
      const auto* job = job_;
      ++busy_;
      lock.unlock();
      (*job)(thread);
      lock.lock();
      if (--busy_ == 0) finished_.notify_one();
    }
  }

  std::vector<std::thread> threads_;
  std::mutex mutex_;
  std::condition_variable posted_, finished_;
  const Job* job_ = nullptr;
  unsigned long generation_ = 0;
  int busy_ = 0;
  bool stopping_ = false;
};

Pool::Pool(int threads) : threads_(threads) {}

Pool::~Pool() { abandon_if_forked(); }

void Pool::run(const Job& job) {
  abandon_if_forked();
  if (!workers_) workers_ = std::make_unique<Workers>();
  workers_->start(threads_);
  workers_->run(job);
}

void Pool::run_pieces(int64_t begin, int64_t end, int64_t size, const PieceJob& job) {
  std::atomic<int64_t> next = begin;
  std::atomic<bool> has_failed = false;
  std::exception_ptr failure;
  const auto take_pieces = [&](int thread) {
    const StandardFloatMode mode;
    try {
      for (int64_t first; !has_failed && (first = next.fetch_add(size)) < end;)
        job(thread, first, std::min(first + size, end));
    } catch (...) {
      if (!has_failed.exchange(true)) failure = std::current_exception();
    }
  };
  end - begin > size ? run(take_pieces) : take_pieces(0);
  if (failure) std::rethrow_exception(failure);
}

// A child of fork() has its parent's record of the threads, but not the threads. Joining them, or destroying
// a condition variable that they wait on, would never return, so the child leaks that record.
void Pool::abandon_if_forked() {
  if (workers_ && workers_->process != getpid()) std::ignore = workers_.release();
}

}  // namespace atlas
