// Device memory. Its addresses mean nothing to the host, lie far apart and are never used twice.
#include "region.hpp"
#include "stream.hpp"

namespace standin {

constexpr int allocation_shift = 40;
// The driver promises an alignment of 256 and no more.
constexpr u64 allocation_start = (u64(1) << (allocation_shift - 1)) + 256;

static std::vector<std::unique_ptr<Region>> allocations(1);

static size_t footprint(size_t size) { return (size + 511) / 512 * 512; }

Place find_device_memory(u64 address, size_t size, const Context& context) {
  size_t index = address >> allocation_shift;
  if (index == 0 || index >= allocations.size()) {
    return {nullptr, 0, format("out of bounds: 0x%lx is in no allocation", address)};
  }
  Region* region = allocations[index].get();
  if (!region) return {nullptr, 0, format("use after free: allocation %zu", index)};
  if (region->context != &context) return {nullptr, 0, "wrong device: " + region->name};
  u64 offset = address - (index << allocation_shift) - allocation_start;
  if (offset > region->size || size > region->size - offset) {
    return {nullptr, 0, format("out of bounds: %zu bytes at %ld of %s", size, offset, region->name.c_str())};
  }
  return {region, offset, {}};
}

void report_memory_leaks() {
  for (auto& region : allocations) {
    if (region && !region->context->sticky) report("leak: " + region->name + " was never freed");
  }
}

EXPORT int cuMemGetInfo_v2(size_t* free, size_t* total) {
  return entry("cuMemGetInfo", [&] {
    *total = gpu(current().device).memory;
    // A GPU that shares the host's memory counts the page cache as used, although it gives way to
    // allocations.
    *free = *total - current().used;
    *free -= std::min<size_t>(*free, stoull(setting("STANDIN_PAGE_CACHE", "0")));
  });
}

EXPORT int cuMemAlloc_v2(u64* address, size_t size) {
  return entry(format("cuMemAlloc %zu", size), [&] {
    Context& context = current();
    require(size > 0, INVALID_VALUE);
    size_t free = gpu(context.device).memory - context.used;
    require(size <= free && footprint(size) <= free, OUT_OF_MEMORY);
    size_t index = allocations.size();
    std::string name = format("allocation %zu (%zu bytes)", index, size);
    allocations.push_back(std::make_unique<Region>(name, size, &context));
    context.used += footprint(size);
    *address = (index << allocation_shift) + allocation_start;
  });
}

EXPORT int cuMemFree_v2(u64 address) {
  return entry("cuMemFree", [&] {
    Context& context = current();
    finish_all_streams(context);
    Place place = find_device_memory(address, 1, context);
    if (!place.region || place.offset) {
      report("bad free: " + (place.region ? "the middle of " + place.region->name : place.problem));
      throw Failure{INVALID_VALUE};
    }
    context.used -= footprint(place.region->size);
    allocations[address >> allocation_shift].reset();
  });
}

}  // namespace standin
