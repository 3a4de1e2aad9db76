// The call log, fault injection, error names, and the look-up through which cuda-python finds every function.
#include "api.hpp"

#include <dlfcn.h>
#include <fcntl.h>
#include <unistd.h>

#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>

namespace standin {

std::mutex driver_lock;

std::string format(const char* pattern, ...) {
  char text[1024];
  va_list arguments;
  va_start(arguments, pattern);
  vsnprintf(text, sizeof text, pattern, arguments);
  va_end(arguments);
  return text;
}

std::vector<std::string> split(const std::string& text, char separator) {
  std::vector<std::string> parts;
  for (size_t start = 0; start < text.size();) {
    size_t end = std::min(text.find(separator, start), text.size());
    parts.push_back(text.substr(start, end - start));
    start = end + 1;
  }
  return parts;
}

std::string setting(const char* name, const char* otherwise) {
  const char* value = getenv(name);
  return value ? value : otherwise;
}

static int open_log(const char* variable) {
  return open(setting(variable, "/dev/null").c_str(), O_WRONLY | O_APPEND | O_CREAT | O_CLOEXEC, 0600);
}

void report(const std::string& finding) {
  static const int log = open_log("STANDIN_FINDINGS");
  dprintf(log, "%s\n", finding.c_str());
  fprintf(stderr, "stand-in driver: %s\n", finding.c_str());
}

// One rule of STANDIN_FAIL: "call,result,after,times".
struct Rule {
  static constexpr int hang = -1, crash = -2;
  std::string call;
  int result;
  long after, times;
};

static std::vector<Rule> read_rules() {
  std::vector<Rule> rules;
  for (const std::string& text : split(setting("STANDIN_FAIL"), ';')) {
    auto part = split(text, ',');
    rules.push_back({part.at(0), stoi(part.at(1)), stol(part.at(2)), stol(part.at(3))});
  }
  return rules;
}

static int log_and_match(const std::string& call) {
  static const int log = open_log("STANDIN_CALLS");
  static std::vector<Rule> rules = read_rules();
  static std::mutex lock;
  std::lock_guard guard(lock);
  dprintf(log, "%s\n", call.c_str());
  for (Rule& rule : rules) {
    if ((call + " ").starts_with(rule.call + " ") && rule.after-- <= 0 && rule.times-- > 0)
      return rule.result;
  }
  return SUCCESS;
}

Result injected(const std::string& call) {
  int result = log_and_match(call);
  while (result == Rule::hang) pause();
  if (result == Rule::crash) raise(SIGKILL);
  return Result(result);
}

static int describe(int result, const char** out, bool by_name) {
  if (!out) return INVALID_VALUE;
  *out = nullptr;
  if (result == SUCCESS) *out = by_name ? "CUDA_SUCCESS" : "no error";
#define DESCRIBE(name, code, text) \
  if (result == code) *out = by_name ? "CUDA_ERROR_" #name : text;
  RESULTS(DESCRIBE)
#undef DESCRIBE
  return *out ? SUCCESS : INVALID_VALUE;
}

EXPORT int cuGetErrorName(int result, const char** name) { return describe(result, name, true); }
EXPORT int cuGetErrorString(int result, const char** text) { return describe(result, text, false); }

// NVRTC opens the driver for its cache and crashes unless this is exported.
EXPORT int cuGetExportTable(const void**, const void*) { return NOT_SUPPORTED; }

// The CUDA version from which a name means its `_v2` function, which often has another signature.
static int second_version(const std::string& name) {
  static const std::map<std::string, int> since = {
      {"cuCtxGetDevice", 13000},     {"cuCtxPopCurrent", 4000},
      {"cuCtxPushCurrent", 4000},    {"cuCtxSynchronize", 13000},
      {"cuDeviceGetUuid", 11040},    {"cuDevicePrimaryCtxRelease", 11000},
      {"cuDeviceTotalMem", 3020},    {"cuEventDestroy", 4000},
      {"cuEventElapsedTime", 12080}, {"cuMemAlloc", 3020},
      {"cuMemFree", 3020},           {"cuMemGetInfo", 3020},
      {"cuMemcpyDtoDAsync", 3020},   {"cuMemcpyDtoHAsync", 3020},
      {"cuMemcpyHtoDAsync", 3020},   {"cuStreamBeginCapture", 10010},
      {"cuStreamDestroy", 4000},     {"cuGetProcAddress", 12000},
  };
  auto found = since.find(name);
  return found == since.end() ? INT32_MAX : found->second;
}

EXPORT int cuGetProcAddress_v2(const char* name, void** function, int version, uint64_t, int* status) {
  static void* const self = dlopen("libcuda.so.1", RTLD_LAZY | RTLD_NOLOAD);
  // A driver older than CUDA 12 lacks this very function, so cuda-python finds nothing in it.
  bool known = version <= driver_version() && driver_version() >= 12000;
  std::string symbol = version >= second_version(name) ? std::string(name) + "_v2" : name;
  *function = known ? dlsym(self, symbol.c_str()) : nullptr;
  if (status) *status = *function ? 0 : known ? 1 : 2;
  return SUCCESS;
}

}  // namespace standin
