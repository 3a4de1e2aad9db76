// What every entry point of the stand-in shares: one lock, the call log, injected faults and findings.
#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <mutex>
#include <string>
#include <vector>

#define EXPORT extern "C" __attribute__((visibility("default")))

namespace standin {

// The values of CUresult in cuda.h.
#define RESULTS(X)                                                                                       \
  X(INVALID_VALUE, 1, "invalid argument")                                                                \
  X(OUT_OF_MEMORY, 2, "out of memory")                                                                   \
  X(NOT_INITIALIZED, 3, "initialization error")                                                          \
  X(STUB_LIBRARY, 34, "CUDA driver is a stub library")                                                   \
  X(DEVICE_UNAVAILABLE, 46, "CUDA-capable device(s) is/are busy or unavailable")                         \
  X(NO_DEVICE, 100, "no CUDA-capable device is detected")                                                \
  X(INVALID_DEVICE, 101, "invalid device ordinal")                                                       \
  X(INVALID_IMAGE, 200, "device kernel image is invalid")                                                \
  X(INVALID_CONTEXT, 201, "invalid device context")                                                      \
  X(NO_BINARY_FOR_GPU, 209, "no kernel image is available for execution on the device")                  \
  X(ECC_UNCORRECTABLE, 214, "uncorrectable ECC error encountered")                                       \
  X(INVALID_PTX, 218, "a PTX JIT compilation failed")                                                    \
  X(UNSUPPORTED_PTX_VERSION, 222, "the provided PTX was compiled with an unsupported toolchain.")        \
  X(OPERATING_SYSTEM, 304, "OS call failed or operation not supported on this OS")                       \
  X(INVALID_HANDLE, 400, "invalid resource handle")                                                      \
  X(ILLEGAL_STATE, 401, "the operation cannot be performed in the present state")                        \
  X(NOT_FOUND, 500, "named symbol not found")                                                            \
  X(NOT_READY, 600, "device not ready")                                                                  \
  X(ILLEGAL_ADDRESS, 700, "an illegal memory access was encountered")                                    \
  X(LAUNCH_OUT_OF_RESOURCES, 701, "too many resources requested for launch")                             \
  X(LAUNCH_TIMEOUT, 702, "the launch timed out and was terminated")                                      \
  X(CONTEXT_IS_DESTROYED, 709, "context is destroyed")                                                   \
  X(MISALIGNED_ADDRESS, 716, "misaligned address")                                                       \
  X(LAUNCH_FAILED, 719, "unspecified launch failure")                                                    \
  X(NOT_SUPPORTED, 801, "operation not supported")                                                       \
  X(SYSTEM_NOT_READY, 802, "system not yet initialized")                                                 \
  X(SYSTEM_DRIVER_MISMATCH, 803, "system has unsupported display driver / cuda driver combination")      \
  X(COMPAT_NOT_SUPPORTED_ON_DEVICE, 804, "forward compatibility was attempted on non supported HW")      \
  X(STREAM_CAPTURE_UNSUPPORTED, 900, "operation not permitted when stream is capturing")                 \
  X(STREAM_CAPTURE_INVALIDATED, 901, "operation failed due to a previous error during capture")          \
  X(CAPTURED_EVENT, 907, "operation not permitted on an event last recorded in a capturing stream")      \
  X(STREAM_CAPTURE_WRONG_THREAD, 908, "attempt to terminate a thread-local capture from another thread") \
  X(UNKNOWN, 999, "unknown error")

enum Result : int {
  SUCCESS = 0,
#define ENUMERATOR(name, code, text) name = code,
  RESULTS(ENUMERATOR)
#undef ENUMERATOR
};

// Thrown anywhere inside an entry point to make it return `result`.
struct Failure {
  Result result;
};

inline void require(bool condition, Result otherwise) {
  if (!condition) throw Failure{otherwise};
}

std::string format(const char* pattern, ...) __attribute__((format(printf, 1, 2)));
std::vector<std::string> split(const std::string& text, char separator);
std::string setting(const char* name, const char* otherwise = "");

// Records a bug in the caller, which a real driver may or may not have noticed.
void report(const std::string& finding);

// Logs the call and returns the result that STANDIN_FAIL gives it, or SUCCESS.
Result injected(const std::string& call);

// An injected result with which a kernel seems to run, and writes nothing.
constexpr int do_nothing = -3;

extern std::mutex driver_lock;

// `call` is the function's name followed by the arguments that a test may select it by.
template <class Body>
int entry(const std::string& call, Body body) {
  if (Result result = injected(call)) return result;
  std::lock_guard guard(driver_lock);
  try {
    body();
    return SUCCESS;
  } catch (const Failure& failure) {
    return failure.result;
  }
}

struct Gpu {
  std::string name;
  std::string uuid;  // 32 hex digits
  size_t memory;
  std::map<int, int> attributes;  // by CUdevice_attribute
};

int driver_version();
void require_initialized();
const Gpu& gpu(int ordinal);

}  // namespace standin
