// The memory that a running kernel sees, with every access checked.
#pragma once

#include <cstring>

#include "launch.hpp"
#include "races.hpp"

namespace standin {

// A bug in the kernel, and the error that the device then gives.
struct Bug {
  std::string problem;
  Result result;
};

class KernelMemory {
 public:
  KernelMemory(const Launch& launch, Ordering& ordering) : launch_(launch), ordering_(ordering) {
    std::shared_ptr<Region> dynamic;  // every `extern __shared__` array is the same memory
    for (u32 i = 0; i < launch.code->variable_count; ++i) {
      const Variable& variable = launch.code->variables[i];
      Slot slot{&variable, variable.size, reinterpret_cast<const u8*>(variable.initial), local_bytes_,
                nullptr};
      if (variable.space == Space::parameter) slot.fixed = launch.arguments[i].data();
      if (variable.space == Space::local) local_bytes_ += variable.size;
      if (variable.space == Space::shared) slot.shared = shared_region(variable.name, slot.size);
      if (variable.space == Space::dynamic_shared) {
        slot.size = launch.dynamic_shared_bytes;
        slot.shared = dynamic = dynamic ? dynamic : shared_region(variable.name, slot.size);
      }
      slots_.push_back(slot);
    }
  }

  size_t local_bytes() const { return local_bytes_; }
  void switch_to(u8* local) { local_ = local; }

  void begin_block() {
    for (Slot& slot : slots_) {
      if (slot.shared) *slot.shared = Region(slot.shared->name, slot.size, nullptr);
    }
  }

  void load(u64 address, void* value, u32 size, Access access) {
    Target target = find(address, size);
    if (Region* region = target.region) {
      for_cells(target, size, [&](Cell& cell, size_t, u32) { return ordering_.read(cell, access); });
      if (memchr(&region->written[target.offset], 0, size)) {
        throw Bug{
            format("unwritten memory: %u bytes at %zu of %s", size, target.offset, region->name.c_str()),
            LAUNCH_FAILED};
      }
    }
    memcpy(value, target.bytes, size);
  }

  void store(u64 address, const void* value, u32 size, Access access) {
    Target target = find(address, size);
    if (!target.writable)
      throw Bug{"unsupported: a write to a parameter or a module's variable", LAUNCH_FAILED};
    if (target.region) {
      for_cells(target, size, [&](Cell& cell, size_t at, u32 width) {
        bool same_value = memcmp(target.bytes + at, static_cast<const u8*>(value) + at, width) == 0;
        return ordering_.write(cell, access, same_value);
      });
      memset(&target.region->written[target.offset], 1, size);
    }
    memcpy(const_cast<u8*>(target.bytes), value, size);
  }

 private:
  struct Slot {
    const Variable* variable;
    size_t size;
    const u8* fixed;  // the bytes of a parameter or constant
    size_t local_offset;
    std::shared_ptr<Region> shared;
  };

  struct Target {
    const u8* bytes;
    bool writable;
    Region* region;  // null for what no other thread can change
    size_t offset;
  };

  static std::shared_ptr<Region> shared_region(const char* name, size_t size) {
    return std::make_shared<Region>(format("shared %s (%zu bytes)", name, size), size, nullptr);
  }

  Target find(u64 address, u32 size) {
    if (address & (size - 1))
      throw Bug{format("misaligned: %u bytes at 0x%lx", size, address), MISALIGNED_ADDRESS};
    u64 index = (address >> variable_shift) - 1;
    if (index >= slots_.size()) {
      Place place = find_device_memory(address, size, *launch_.context);
      if (!place.region) throw Bug{place.problem, ILLEGAL_ADDRESS};
      return {&place.region->data[place.offset], true, place.region, place.offset};
    }
    const Slot& slot = slots_[index];
    size_t offset = address % (1 << variable_shift);
    if (offset + size > slot.size) {
      const char* name = slot.variable->name;
      throw Bug{format("out of bounds: %u bytes at %zu of %s (%zu bytes)", size, offset, name, slot.size),
                ILLEGAL_ADDRESS};
    }
    if (slot.shared) return {&slot.shared->data[offset], true, slot.shared.get(), offset};
    if (slot.fixed) return {slot.fixed + offset, false, nullptr, 0};
    return {local_ + slot.local_offset + offset, true, nullptr, 0};
  }

  template <class Check>
  static void for_cells(const Target& target, u32 size, Check check) {
    Region& region = *target.region;
    if (size < 1u << region.cell_shift) region.narrow_cells();
    for (u32 at = 0, width = 1 << region.cell_shift; at < size; at += width) {
      if (const char* race = check(region.cells[(target.offset + at) >> region.cell_shift], at, width)) {
        throw Bug{format("race: %s, at %zu of %s", race, target.offset + at, region.name.c_str()),
                  LAUNCH_FAILED};
      }
    }
  }

  const Launch& launch_;
  Ordering& ordering_;
  std::vector<Slot> slots_;
  size_t local_bytes_ = 0;
  u8* local_ = nullptr;  // of the running thread
};

}  // namespace standin
