// The contract between the stand-in and the C++ into which it translates a module's PTX.
#pragma once

using u8 = __UINT8_TYPE__;
using u16 = __UINT16_TYPE__;
using u32 = __UINT32_TYPE__;
using u64 = __UINT64_TYPE__;

namespace standin {

// Variable i of a kernel lies at (i + 1) << variable_shift in every state space, so `cvta` changes nothing
// and an index that strays from one variable lands in no other.
constexpr int variable_shift = 20;

enum class Space { parameter, constant, shared, dynamic_shared, local };

struct Variable {
  const char* name;
  Space space;
  u32 size, alignment;
  const char* initial;  // of a constant
};

// `read_only` is ld.global.nc. Volatile accesses count as atomic.
enum class Access { plain, read_only, atomic };

// Why a thread has handed control back.
enum class Wait { none, exited, barrier, warp_barrier, shuffle, vote, match, reduce, active_mask };

struct Thread {
  u64* r;        // registers; each holds its value, extended to 64 bits
  void* resume;  // the label at which to go on, or null at the start
  u32 tid[3], ntid[3], ctaid[3], nctaid[3], laneid;
  u64 jumps;  // backward ones, to end a loop that would never

  // What the thread waits for, and what it brings.
  Wait wait;
  const char* site;
  u32 mask;
  u64 value;
  // What it is given: the lanes that took part and their values, or how many were true at a barrier.
  u32 members;
  const u64* values;
  u32 true_count, thread_count;

  // `site` is the text of the instruction. None of these returns after a fault.
  void (*load)(u64 address, void* value, u32 size, Access, const char* site);
  void (*store)(u64 address, const void* value, u32 size, Access, const char* site);
  void (*fail)(const char* problem, const char* site);
};

// A translated module exports `kernels`, an array of these that ends in one with no name.
struct KernelCode {
  const char* name;
  void (*run)(Thread*);
  u32 slots;        // of Thread::r
  u32 registers;    // as ptxas allotted them; 0 if unknown
  u32 max_threads;  // from __launch_bounds__; 0 if none
  u32 variable_count;
  const Variable* variables;  // the parameters come first
};

}  // namespace standin
