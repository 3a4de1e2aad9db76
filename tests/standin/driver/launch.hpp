// One launch of a kernel.
#pragma once

#include <array>

#include "abi.hpp"
#include "context.hpp"

namespace standin {

struct Launch {
  Context* context;
  const KernelCode* code;
  std::array<u32, 3> grid, block;
  u32 dynamic_shared_bytes;
  std::vector<std::vector<u8>> arguments;
};

// Runs every thread. A bug is reported, and thrown as the Failure that then sticks to the context.
void execute(const Launch& launch);

}  // namespace standin
