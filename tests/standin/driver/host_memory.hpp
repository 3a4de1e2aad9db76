// Page-locked host memory, which the program must leave alone while a copy is under way.
#pragma once

#include <memory>

#include "abi.hpp"
#include "context.hpp"

namespace standin {

struct Pinned;

// Bytes of page-locked memory. `block` is null if they are ordinary, pageable memory.
struct HostRange {
  std::shared_ptr<Pinned> block;
  size_t offset, size;

  // The driver's own view of the bytes. It throws if the program has freed them.
  u8* bytes() const;
  // Between these two, any access by the program is a finding.
  void begin_download() const;
  void end_download() const;
  bool awaits_download() const;
};

HostRange find_host_memory(const void* address, size_t size);

}  // namespace standin
