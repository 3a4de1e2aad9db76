// Initialisation and the queries that need no context.
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include "api.hpp"

namespace standin {

static bool initialized = false;
static std::vector<Gpu> visible;

// One GPU of STANDIN_GPUS: "name,uuid,memory,attribute=value,...".
static Gpu read_gpu(const std::string& text) {
  auto part = split(text, ',');
  Gpu gpu{part.at(0), part.at(1), stoull(part.at(2)), {}};
  for (size_t i = 3; i < part.size(); ++i) {
    auto pair = split(part[i], '=');
    gpu.attributes[stoi(pair.at(0))] = stoi(pair.at(1));
  }
  return gpu;
}

// The GPU that an entry of CUDA_VISIBLE_DEVICES means, by index or by the start of its UUID.
static const Gpu* selected(const std::vector<Gpu>& installed, std::string entry) {
  bool by_uuid = entry.starts_with("GPU-");
  if (by_uuid) std::erase(entry, '-');
  for (size_t i = 0; i < installed.size(); ++i) {
    if (by_uuid ? ("GPU" + installed[i].uuid).starts_with(entry) : entry == std::to_string(i)) {
      return &installed[i];
    }
  }
  return nullptr;
}

static std::vector<Gpu> read_visible() {
  std::vector<Gpu> installed, chosen;
  for (const std::string& text : split(setting("STANDIN_GPUS"), ';')) installed.push_back(read_gpu(text));
  if (!getenv("CUDA_VISIBLE_DEVICES")) return installed;
  for (const std::string& entry : split(setting("CUDA_VISIBLE_DEVICES"), ',')) {
    const Gpu* gpu = selected(installed, entry);
    if (!gpu) break;  // an invalid entry hides all that follow it
    chosen.push_back(*gpu);
  }
  return chosen;
}

int driver_version() {
  static const int version = stoi(setting("STANDIN_VERSION", "13000"));
  return version;
}

void require_initialized() { require(initialized, NOT_INITIALIZED); }

const Gpu& gpu(int ordinal) {
  require_initialized();
  require(ordinal >= 0 && size_t(ordinal) < visible.size(), INVALID_DEVICE);
  return visible[ordinal];
}

EXPORT int cuInit(unsigned flags) {
  return entry("cuInit", [&] {
    require(flags == 0, INVALID_VALUE);
    if (!initialized) visible = read_visible();
    require(!visible.empty(), NO_DEVICE);
    initialized = true;
  });
}

EXPORT int cuDriverGetVersion(int* version) {
  return entry("cuDriverGetVersion", [&] {
    require(version, INVALID_VALUE);
    *version = driver_version();
  });
}

EXPORT int cuDeviceGetCount(int* count) {
  return entry("cuDeviceGetCount", [&] {
    require_initialized();
    *count = int(visible.size());
  });
}

EXPORT int cuDeviceGet(int* device, int ordinal) {
  return entry(format("cuDeviceGet %d", ordinal), [&] {
    gpu(ordinal);
    *device = ordinal;
  });
}

EXPORT int cuDeviceGetName(char* name, int length, int device) {
  return entry(format("cuDeviceGetName %d", device), [&] {
    require(name && length > 0, INVALID_VALUE);
    snprintf(name, length, "%s", gpu(device).name.c_str());
  });
}

EXPORT int cuDeviceGetUuid_v2(unsigned char* uuid, int device) {
  return entry(format("cuDeviceGetUuid %d", device), [&] {
    for (int i = 0; i < 16; ++i) uuid[i] = stoi(gpu(device).uuid.substr(2 * i, 2), nullptr, 16);
  });
}

EXPORT int cuDeviceGetUuid(unsigned char* uuid, int device) { return cuDeviceGetUuid_v2(uuid, device); }

EXPORT int cuDeviceGetPCIBusId(char* id, int length, int device) {
  return entry(format("cuDeviceGetPCIBusId %d", device), [&] {
    constexpr int bus = 33;
    snprintf(id, length, "0000:%02X:00.0", gpu(device).attributes.at(bus));
  });
}

EXPORT int cuDeviceTotalMem_v2(size_t* bytes, int device) {
  return entry(format("cuDeviceTotalMem %d", device), [&] { *bytes = gpu(device).memory; });
}

EXPORT int cuDeviceGetAttribute(int* value, int attribute, int device) {
  return entry(format("cuDeviceGetAttribute %d %d", attribute, device), [&] {
    const auto& attributes = gpu(device).attributes;
    require(attributes.contains(attribute), INVALID_VALUE);
    *value = attributes.at(attribute);
  });
}

}  // namespace standin
