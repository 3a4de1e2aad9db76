// Decides whether two accesses to the same bytes are ordered, whatever order the threads were run in.
//
// A clock ticks at the start of each launch and block and at each barrier. An earlier access is ordered
// before this one if it is from an earlier launch, from before this block's last barrier, from the same
// thread, or from a lane that has since met this one in __syncwarp. Shuffles and votes order nothing.
#pragma once

#include <bit>

#include "region.hpp"

namespace standin {

class Ordering {
 public:
  void begin_launch() { launch_ = ++now_; }
  void begin_block() { block_ = barrier_ = ++now_; }
  void pass_barrier() { barrier_ = ++now_; }

  void pass_warp_barrier(u32 warp, u32 lanes) {
    ++now_;
    for (u32 rest = lanes; rest; rest &= rest - 1) {
      u32* met = met_[warp * 32 + std::countr_zero(rest)];
      for (u32 other = lanes; other; other &= other - 1) met[std::countr_zero(other)] = now_;
    }
  }

  void switch_to(u32 thread) { thread_ = thread; }

  // Each records the access, and names the race if there is one.
  const char* read(Cell& cell, Access access) {
    bool atomic = access == Access::atomic;
    if (access == Access::read_only && cell.write.time >= launch_) {
      return "the read-only cache is used for what this launch wrote";
    }
    if (!ordered(cell.write) && !(atomic && all_atomic(cell.write)))
      return "a read of what another thread wrote";
    add(cell.read, atomic);
    return nullptr;
  }

  // Threads that all store the same value, as when they raise a flag, leave no doubt about the result.
  const char* write(Cell& cell, Access access, bool same_value) {
    bool atomic = access == Access::atomic;
    if (!ordered(cell.read) && !(atomic && all_atomic(cell.read)))
      return "a write to what another thread read";
    bool harmless = atomic ? all_atomic(cell.write) : same_value && cell.write.plain;
    if (!ordered(cell.write) && !harmless) return "a write to what another thread wrote";
    add(cell.write, atomic);
    return nullptr;
  }

 private:
  bool ordered(const Touch& touch) const {
    if (touch.time < launch_) return true;
    if (touch.time < block_) return false;
    if (touch.time < barrier_) return true;
    if (touch.warp != thread_ / 32) return false;
    for (u32 rest = touch.lanes & ~lane_bit(); rest; rest &= rest - 1) {
      if (met_[thread_][std::countr_zero(rest)] <= touch.time) return false;
    }
    return true;
  }

  bool all_atomic(const Touch& touch) const {
    return !(touch.time < block_ ? touch.plain_in_launch : touch.plain);
  }

  void add(Touch& touch, bool atomic) const {
    if (ordered(touch)) {
      // Other blocks are ordered after nothing in this launch, so a plain access must not be forgotten.
      bool plain_in_launch = !atomic || (touch.time >= launch_ && touch.plain_in_launch);
      touch = {now_, lane_bit(), u16(thread_ / 32), !atomic, plain_in_launch};
      return;
    }
    touch.plain |= !atomic;
    touch.plain_in_launch |= !atomic;
    if (touch.time < block_) return;  // an earlier block's access races with all that this one would
    touch.time = now_;
    touch.lanes |= lane_bit();
    if (touch.warp != thread_ / 32) touch.warp = Touch::several_warps;
  }

  u32 lane_bit() const { return 1u << thread_ % 32; }

  u32 now_ = 0, launch_ = 0, block_ = 0, barrier_ = 0;
  u32 thread_ = 0;          // in its block
  u32 met_[1024][32] = {};  // when each thread last met each lane of its warp
};

}  // namespace standin
