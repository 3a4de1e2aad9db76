// Runs a launch, one thread at a time. A thread runs until it ends or has to wait for others.
#include <algorithm>
#include <span>

#include "kernel_memory.hpp"

namespace standin {

class Execution {
 public:
  explicit Execution(const Launch& launch) : launch_(launch), memory_(launch, ordering_) { active_ = this; }

  // Blocks go last to first, so that nothing can lean on the order in which a GPU mostly starts them.
  void run() {
    ordering_.begin_launch();
    for (u32 z = launch_.grid[2]; z--;) {
      for (u32 y = launch_.grid[1]; y--;) {
        for (u32 x = launch_.grid[0]; x--;) run_block({x, y, z});
      }
    }
  }

 private:
  using Warp = std::span<Thread>;

  void run_block(std::array<u32, 3> block) {
    const auto& shape = launch_.block;
    threads_.assign(shape[0] * shape[1] * shape[2], Thread{});
    for (u32 i = 0; i < threads_.size(); ++i) {
      Thread& thread = threads_[i];
      std::ranges::copy(std::array{i % shape[0], i / shape[0] % shape[1], i / shape[0] / shape[1]},
                        thread.tid);
      std::ranges::copy(shape, thread.ntid);
      std::ranges::copy(block, thread.ctaid);
      std::ranges::copy(launch_.grid, thread.nctaid);
      thread.laneid = i % 32;
      thread.load = load;
      thread.store = store;
      thread.fail = [](const char* problem, const char* site) {
        active_->fail({problem, LAUNCH_FAILED}, site);
      };
    }
    ordering_.begin_block();
    memory_.begin_block();
    do {
      for (size_t first = 0; first < threads_.size(); first += 32) {
        run_warp(Warp(threads_).subspan(first, std::min<size_t>(32, threads_.size() - first)));
      }
    } while (release_barrier());
  }

  void run_warp(Warp warp) {
    do {
      for (Thread& thread : warp) {
        if (thread.wait == Wait::none) resume(thread);
      }
    } while (release_lanes(warp));
    for (Thread& thread : warp) {
      if (thread.wait == Wait::exited || thread.wait == Wait::barrier) continue;
      running_ = &thread;
      fail({format("deadlock: not every lane of mask 0x%08x arrives", thread.mask), LAUNCH_TIMEOUT},
           thread.site);
    }
  }

  // A frame holds the registers, then the local memory. One that has been left is used again.
  void resume(Thread& thread) {
    const u32 slots = launch_.code->slots;
    if (!thread.r) {
      if (spare_.empty())
        spare_.push_back(frames_.emplace_back(slots + memory_.local_bytes() / 8 + 1).data());
      thread.r = spare_.back();
      spare_.pop_back();
      memset(thread.r + slots, 0xcd, memory_.local_bytes());
    }
    running_ = &thread;
    ordering_.switch_to(&thread - threads_.data());
    memory_.switch_to(reinterpret_cast<u8*>(thread.r + slots));
    launch_.code->run(&thread);
    if (thread.wait == Wait::exited) spare_.push_back(thread.r);
  }

  // The lanes with which `thread` may go on, or none while one that it needs is elsewhere.
  u32 companions(Warp warp, Thread& thread) {
    bool converging = thread.wait == Wait::active_mask;
    if (!converging && !(thread.mask >> thread.laneid & 1)) {
      running_ = &thread;
      fail({format("bad mask: 0x%08x lacks this lane", thread.mask), LAUNCH_FAILED}, thread.site);
    }
    u32 lanes = 0;
    for (Thread& other : warp) {
      bool wanted = converging ? other.resume == thread.resume : thread.mask >> other.laneid & 1;
      if (!wanted || other.wait == Wait::exited) continue;
      if (other.wait != thread.wait || other.mask != thread.mask) return 0;
      lanes |= 1u << other.laneid;
    }
    return lanes;
  }

  bool release_lanes(Warp warp) {
    bool released = false;
    for (Thread& thread : warp) {
      if (thread.wait == Wait::none || thread.wait == Wait::exited || thread.wait == Wait::barrier) continue;
      u32 lanes = companions(warp, thread);
      if (lanes && thread.wait == Wait::warp_barrier) {
        ordering_.pass_warp_barrier((&thread - threads_.data()) / 32, lanes);
      }
      for (u32 rest = lanes; rest; rest &= rest - 1) {
        Thread& member = warp[std::countr_zero(rest)];
        exchanged_[member.laneid] = member.value;
        member.members = lanes;
        member.values = exchanged_;
        member.wait = Wait::none;
        released = true;
      }
    }
    return released;
  }

  bool release_barrier() {
    const Thread* first = nullptr;
    u32 true_count = 0, thread_count = 0;
    for (Thread& thread : threads_) {
      if (thread.wait != Wait::barrier) continue;
      if (!first) first = &thread;
      running_ = &thread;
      if (thread.resume != first->resume) {
        fail({"deadlock: the threads of a block wait at different barriers", LAUNCH_TIMEOUT}, thread.site);
      }
      true_count += thread.value != 0;
      ++thread_count;
    }
    for (Thread& thread : threads_) {
      if (thread.wait == Wait::barrier) thread.wait = Wait::none;
      thread.true_count = true_count;
      thread.thread_count = thread_count;
    }
    ordering_.pass_barrier();
    return first;
  }

  [[noreturn]] void fail(const Bug& bug, const char* site) const {
    const Thread& t = *running_;
    report(format("%s; in %s, block (%u,%u,%u), thread (%u,%u,%u), at `%s`", bug.problem.c_str(),
                  launch_.code->name, t.ctaid[0], t.ctaid[1], t.ctaid[2], t.tid[0], t.tid[1], t.tid[2],
                  site));
    throw Failure{bug.result};
  }

  static void load(u64 address, void* value, u32 size, Access access, const char* site) try {
    active_->memory_.load(address, value, size, access);
  } catch (const Bug& bug) {
    active_->fail(bug, site);
  }

  static void store(u64 address, const void* value, u32 size, Access access, const char* site) try {
    active_->memory_.store(address, value, size, access);
  } catch (const Bug& bug) {
    active_->fail(bug, site);
  }

  // The driver's lock lets one launch run at a time, and the clock must run on from one to the next.
  static inline Execution* active_;
  static inline Ordering ordering_;

  const Launch& launch_;
  KernelMemory memory_;
  std::vector<Thread> threads_;
  const Thread* running_ = nullptr;
  std::vector<std::vector<u64>> frames_;
  std::vector<u64*> spare_;
  u64 exchanged_[32] = {};
};

void execute(const Launch& launch) { Execution(launch).run(); }

}  // namespace standin
