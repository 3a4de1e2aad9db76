// A block of device or shared memory, with a shadow that knows which bytes are written and by whom.
#pragma once

#include <cstdlib>
#include <memory>

#include "abi.hpp"
#include "context.hpp"

namespace standin {

// The threads that have touched a cell with nothing to order them among themselves.
struct Touch {
  static constexpr u16 several_warps = 0xffff;
  u32 time;  // 0 for never
  u32 lanes;
  u16 warp;
  bool plain, plain_in_launch;  // whether any of these accesses was not atomic, or any in their launch
};

struct Cell {
  Touch write, read;
};

// Zeroed lazily by the system, so that what a test never touches costs nothing.
template <class Item>
class Zeroed : public std::unique_ptr<Item[], decltype(&free)> {
 public:
  explicit Zeroed(size_t count)
      : std::unique_ptr<Item[], decltype(&free)>(static_cast<Item*>(calloc(count + 1, sizeof(Item))), free) {
    require(bool(*this), OUT_OF_MEMORY);
  }
};

struct Region {
  Region(std::string name, size_t size, Context* context)
      : name(std::move(name)), size(size), context(context), data(size), written(size), cells(size / 4) {}

  // A cell covers 4 bytes until something narrower is accessed, and 1 byte from then on.
  void narrow_cells() {
    Zeroed<Cell> narrow(size);
    for (size_t byte = 0; byte < size; ++byte) {
      const Cell& cell = cells[byte / 4];
      if (cell.write.time || cell.read.time) narrow[byte] = cell;
    }
    cells = std::move(narrow);
    cell_shift = 0;
  }

  std::string name;
  size_t size;
  Context* context;
  Zeroed<u8> data, written;
  Zeroed<Cell> cells;
  int cell_shift = 2;
};

// Where an address lies. `problem` is set, and `region` null, unless all the bytes are in one allocation.
struct Place {
  Region* region;
  size_t offset;
  std::string problem;
};

Place find_device_memory(u64 address, size_t size, const Context& context);

}  // namespace standin
