#include "context.hpp"

#include <cstdlib>

namespace standin {

static std::map<int, Context> primary;
static thread_local std::vector<Context*> context_stack;

static Context& top() {
  require_initialized();
  require(!context_stack.empty(), INVALID_CONTEXT);
  require(context_stack.back()->references > 0, CONTEXT_IS_DESTROYED);
  return *context_stack.back();
}

Context& current() {
  Context& context = top();
  require(!context.sticky, context.sticky);
  return context;
}

// Runs at exit. A process that ends without its exit handlers may call it.
EXPORT void standin_report_leaks() {
  std::unique_lock guard(driver_lock, std::try_to_lock);
  if (!guard) return;  // another thread is still at work, as after Ctrl-C
  report_memory_leaks();
  report_host_memory_leaks();
  report_stream_leaks();
}

EXPORT int cuDevicePrimaryCtxRetain(Context** context, int device) {
  return entry(format("cuDevicePrimaryCtxRetain %d", device), [&] {
    constexpr int compute_mode = 20, prohibited = 2;
    require(gpu(device).attributes.at(compute_mode) != prohibited, DEVICE_UNAVAILABLE);
    if (primary.empty()) atexit(standin_report_leaks);
    *context = &primary.try_emplace(device, Context{device}).first->second;
    ++(*context)->references;
  });
}

EXPORT int cuDevicePrimaryCtxRelease_v2(int device) {
  return entry(format("cuDevicePrimaryCtxRelease %d", device), [&] {
    gpu(device);
    require(primary.contains(device) && primary.at(device).references > 0, INVALID_CONTEXT);
    --primary.at(device).references;
  });
}

EXPORT int cuCtxPushCurrent_v2(Context* context) {
  return entry("cuCtxPushCurrent", [&] {
    require_initialized();
    bool known = false;
    for (auto& [device, candidate] : primary) known |= &candidate == context;
    require(known, INVALID_CONTEXT);
    context_stack.push_back(context);
  });
}

EXPORT int cuCtxPopCurrent_v2(Context** context) {
  return entry("cuCtxPopCurrent", [&] {
    require_initialized();
    require(!context_stack.empty(), INVALID_CONTEXT);
    if (context) *context = context_stack.back();
    context_stack.pop_back();
  });
}

EXPORT int cuCtxGetCurrent(Context** context) {
  return entry("cuCtxGetCurrent", [&] {
    require_initialized();
    *context = context_stack.empty() ? nullptr : context_stack.back();
  });
}

EXPORT int cuCtxGetDevice(int* device) {
  return entry("cuCtxGetDevice", [&] { *device = top().device; });
}

}  // namespace standin
