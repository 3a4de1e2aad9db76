// Each block is mapped twice. The program's view loses its access rights while a download is pending, so
// that a fault shows who looked too early; the driver writes through the other.
#include "host_memory.hpp"

#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <csignal>
#include <utility>

#include "stream.hpp"

namespace standin {

struct Pinned {
  Context* context;
  size_t size;
  u8 *program_view, *driver_view;                    // null once freed
  std::vector<std::pair<size_t, size_t>> downloads;  // pending ones: start and end
};

static std::vector<std::shared_ptr<Pinned>> pinned;
static std::mutex pinned_lock;  // for the fault handler, which may run while the driver is busy
static struct sigaction earlier_handler;

static void protect(const Pinned& block, size_t start, size_t end, int rights) {
  start -= start % getpagesize();
  mprotect(block.program_view + start, end - start, rights);
}

static void on_fault(int, siginfo_t* fault, void*) {
  std::lock_guard guard(pinned_lock);
  for (auto& block : pinned) {
    size_t offset = uintptr_t(fault->si_addr) - uintptr_t(block->program_view);
    if (offset >= block->size) continue;
    auto covers = [&](auto download) { return download.first <= offset && offset < download.second; };
    if (std::ranges::any_of(block->downloads, covers)) {
      report(
          format("not synchronised: the host touched byte %zu of a download that is still queued", offset));
      protect(*block, 0, block->size, PROT_READ | PROT_WRITE);
    }
    protect(*block, offset, offset + 1, PROT_READ | PROT_WRITE);
    return;
  }
  sigaction(SIGSEGV, &earlier_handler, nullptr);  // not ours: the access is tried again, and goes there
}

static void watch_faults() {
  struct sigaction handler = {};
  handler.sa_sigaction = on_fault;
  handler.sa_flags = SA_SIGINFO;
  sigaction(SIGSEGV, &handler, &earlier_handler);
}

u8* HostRange::bytes() const {
  if (!block->driver_view) {
    report("use after free: a graph copies page-locked memory that has been freed");
    throw Failure{ILLEGAL_ADDRESS};
  }
  return block->driver_view + offset;
}

void HostRange::begin_download() const {
  bytes();
  std::lock_guard guard(pinned_lock);
  block->downloads.emplace_back(offset, offset + size);
  protect(*block, offset, offset + size, PROT_NONE);
}

void HostRange::end_download() const {
  std::lock_guard guard(pinned_lock);
  block->downloads.erase(std::ranges::find(block->downloads, std::pair(offset, offset + size)));
  protect(*block, offset, offset + size, PROT_READ | PROT_WRITE);
  for (auto [start, end] : block->downloads) protect(*block, start, end, PROT_NONE);
}

bool HostRange::awaits_download() const {
  auto overlaps = [&](auto download) { return download.first < offset + size && offset < download.second; };
  return std::ranges::any_of(block->downloads, overlaps);
}

HostRange find_host_memory(const void* address, size_t size) {
  for (auto& block : pinned) {
    size_t offset = uintptr_t(address) - uintptr_t(block->program_view);
    if (offset >= block->size) continue;
    if (size > block->size - offset) {
      report(format("out of bounds: %zu bytes at %zu of %zu page-locked bytes", size, offset, block->size));
      throw Failure{INVALID_VALUE};
    }
    return {block, offset, size};
  }
  return {nullptr, 0, size};
}

void report_host_memory_leaks() {
  for (auto& block : pinned) {
    if (!block->context->sticky) report(format("leak: %zu page-locked bytes were never freed", block->size));
  }
}

EXPORT int cuMemHostAlloc(void** address, size_t size, unsigned flags) {
  return entry(format("cuMemHostAlloc %zu flags=%u", size, flags), [&] {
    Context& context = current();
    require(size > 0 && flags < 8, INVALID_VALUE);
    static std::once_flag watching;
    std::call_once(watching, watch_faults);
    int file = memfd_create("page-locked", MFD_CLOEXEC);
    bool sized = file >= 0 && ftruncate(file, size) == 0;
    auto map = [&] {
      return static_cast<u8*>(mmap(nullptr, size, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0));
    };
    Pinned block{&context, size, map(), map(), {}};
    close(file);
    require(sized && block.program_view != MAP_FAILED && block.driver_view != MAP_FAILED, OUT_OF_MEMORY);
    std::fill_n(block.driver_view, size, 0xcd);  // nothing promises zeros
    std::lock_guard guard(pinned_lock);
    pinned.push_back(std::make_shared<Pinned>(block));
    *address = block.program_view;
  });
}

EXPORT int cuMemFreeHost(void* address) {
  return entry("cuMemFreeHost", [&] {
    finish_all_streams(current());
    HostRange range = find_host_memory(address, 1);
    if (!range.block || range.offset) {
      report("bad free: this is not the start of page-locked memory");
      throw Failure{INVALID_VALUE};
    }
    std::lock_guard guard(pinned_lock);
    munmap(std::exchange(range.block->program_view, nullptr), range.block->size);
    munmap(std::exchange(range.block->driver_view, nullptr), range.block->size);
    std::erase(pinned, range.block);
  });
}

}  // namespace standin
