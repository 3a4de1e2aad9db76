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

void Pool::run(const std::function<void()>& job) {
  while (static_cast<int>(workers_.size()) < threads_ - 1) workers_.emplace_back([this] { serve(); });
  std::unique_lock lock(mutex_);
  job_ = &job;
  ++generation_;
  lock.unlock();
  posted_.notify_all();
  job();
  lock.lock();
  job_ = nullptr;
  finished_.wait(lock, [&] { return busy_ == 0; });
}

void Pool::serve() {
  std::unique_lock lock(mutex_);
  for (unsigned long served = 0;; served = generation_) {
    posted_.wait(lock, [&] { return stopping_ || (job_ && generation_ != served); });
    if (stopping_) return;
    const auto* job = job_;
    ++busy_;
    lock.unlock();
    (*job)();
    lock.lock();
    if (--busy_ == 0) finished_.notify_one();
  }
}

}  // namespace atlas
