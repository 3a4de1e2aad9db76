#include "timing/cpu/pool.hpp"

namespace atlas {

Pool::~Pool() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  posted_.notify_all();
  for (std::thread& worker : workers_) worker.join();
}

void Pool::run(const Job& job) {
  for (int thread = static_cast<int>(workers_.size()) + 1; thread < threads_; ++thread) {
    workers_.emplace_back([this, thread] { serve(thread); });
  }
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

void Pool::serve(int thread) {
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

}  // namespace atlas
