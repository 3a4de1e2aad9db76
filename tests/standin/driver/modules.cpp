// Loading a module, which translates its PTX to host code, and launching its kernels.
#include <dlfcn.h>
#include <elf.h>
#include <unistd.h>

#include <cstdio>
#include <cstring>
#include <string_view>

#include "launch.hpp"
#include "stream.hpp"

namespace standin {

struct Module {
  Context* context;
  const KernelCode* kernels;
};

struct Function {
  Context* context;
  const KernelCode* code;
};

static Registry<Module> modules("module");
static Registry<Function> functions("function");

static bool is_cubin(const char* image) { return strncmp(image, ELFMAG, SELFMAG) == 0; }

// The caller gives no size: a cubin ends with one of its two tables, and PTX with a NUL.
static std::string_view whole_image(const char* image) {
  if (!is_cubin(image)) return image;
  Elf64_Ehdr elf;
  memcpy(&elf, image, sizeof elf);
  return {image,
          std::max(elf.e_shoff + elf.e_shnum * elf.e_shentsize, elf.e_phoff + elf.e_phnum * elf.e_phentsize)};
}

static std::string directive(std::string_view image, std::string_view name) {
  size_t start = image.find(name);
  if (start == image.npos && is_cubin(image.data())) report("unsupported: a cubin built without -lineinfo");
  require(start != image.npos, INVALID_IMAGE);
  return std::string(image.substr(start + name.size(), 8));
}

// Written apart from Atlas's own rules, which it is there to check. Tegra is not modelled.
static void require_loadable(std::string_view image, const Gpu& gpu) {
  int sm = 0, ptx_major = 0, ptx_minor = 0;
  char suffix = 0;
  sscanf(directive(image, ".target sm_").c_str(), "%d%c", &sm, &suffix);
  sscanf(directive(image, ".version ").c_str(), "%d.%d", &ptx_major, &ptx_minor);
  int device = 10 * gpu.attributes.at(75) + gpu.attributes.at(76);
  int cuda = 1000 * (ptx_major + 4) + 10 * ptx_minor;  // PTX 9.x comes from CUDA 13.x
  bool cubin = is_cubin(image.data());
  if (cubin) require(cuda / 1000 <= driver_version() / 1000, INVALID_IMAGE);
  if (!cubin) require(cuda <= driver_version(), UNSUPPORTED_PTX_VERSION);
  require(suffix == 'a' ? device == sm : device >= sm, NO_BINARY_FOR_GPU);
  if (cubin || suffix == 'f') require(device / 10 == sm / 10, NO_BINARY_FOR_GPU);
}

static void translate(std::string_view image, const std::string& library) {
  std::string command = setting("STANDIN_TRANSLATOR") + " " + library;
  FILE* input = popen(command.c_str(), "we");
  require(input, OPERATING_SYSTEM);
  fwrite(image.data(), 1, image.size(), input);
  // The translator records its own findings.
  require(pclose(input) == 0, INVALID_PTX);
}

static const KernelCode* host_code(std::string_view image) {
  std::string name = format("%016zx-%zu.so", std::hash<std::string_view>()(image), image.size());
  std::string path = setting("STANDIN_MODULES") + "/" + name;
  if (access(path.c_str(), R_OK) != 0) translate(image, name);
  void* library = dlopen(path.c_str(), RTLD_NOW);
  if (!library) report(format("unsupported: %s", dlerror()));
  require(library, INVALID_PTX);
  return static_cast<const KernelCode*>(dlsym(library, "kernels"));
}

static u32 parameter_count(const KernelCode& code) {
  u32 count = 0;
  while (count < code.variable_count && code.variables[count].space == Space::parameter) ++count;
  return count;
}

static void require_launchable(const Launch& launch) {
  const auto& limit = gpu(launch.context->device).attributes;
  constexpr int max_threads = 1, max_block = 2, max_grid = 5, max_shared = 8, max_registers = 12;
  u64 threads = 1, shared_bytes = launch.dynamic_shared_bytes;
  for (int axis = 0; axis < 3; ++axis) {
    require(launch.grid[axis] >= 1 && launch.grid[axis] <= u32(limit.at(max_grid + axis)), INVALID_VALUE);
    require(launch.block[axis] >= 1 && launch.block[axis] <= u32(limit.at(max_block + axis)), INVALID_VALUE);
    threads *= launch.block[axis];
  }
  const KernelCode& code = *launch.code;
  for (u32 i = 0; i < code.variable_count; ++i) {
    if (code.variables[i].space == Space::shared) shared_bytes += code.variables[i].size;
  }
  require(threads <= u64(limit.at(max_threads)) && shared_bytes <= u64(limit.at(max_shared)), INVALID_VALUE);
  require(!code.max_threads || threads <= code.max_threads, INVALID_VALUE);
  // Registers are dealt out to whole warps, eight to a thread at a time.
  u64 registers = (threads + 31) / 32 * 32 * ((code.registers + 7) / 8 * 8);
  require(registers <= u64(limit.at(max_registers)), LAUNCH_OUT_OF_RESOURCES);
}

static void run(const Launch& launch) {
  Result result = injected(format("run %s", launch.code->name));
  if (result == SUCCESS) execute(launch);
  require(result == SUCCESS || int(result) == do_nothing, result);
}

static std::string function_name(Handle function) {
  std::lock_guard guard(driver_lock);
  auto found = functions.objects.find(function);
  return found == functions.objects.end() ? "?" : found->second->code->name;
}

EXPORT int cuModuleLoadData(Handle* module, const char* image) {
  return entry(format("cuModuleLoadData %s", is_cubin(image) ? "cubin" : "ptx"), [&] {
    require_loadable(whole_image(image), gpu(current().device));
    *module = modules.add({&current(), host_code(whole_image(image))});
  });
}

EXPORT int cuModuleGetFunction(Handle* function, Handle module, const char* name) {
  return entry(format("cuModuleGetFunction %s", name), [&] {
    const KernelCode* code = modules.at(module)->kernels;
    while (code->name && strcmp(code->name, name) != 0) ++code;
    require(code->name, NOT_FOUND);
    *function = functions.add({&current(), code});
  });
}

EXPORT int cuFuncGetParamInfo(Handle function, size_t index, size_t* offset, size_t* size) {
  return entry("cuFuncGetParamInfo", [&] {
    const KernelCode& code = *functions.at(function)->code;
    require(index < parameter_count(code), INVALID_VALUE);
    *offset = 0;
    for (size_t i = 0; i <= index; ++i) {
      const Variable& parameter = code.variables[i];
      *offset = (*offset + parameter.alignment - 1) / parameter.alignment * parameter.alignment;
      if (i < index) *offset += parameter.size;
    }
    if (size) *size = code.variables[index].size;
  });
}

EXPORT int cuLaunchKernel(Handle function, u32 grid_x, u32 grid_y, u32 grid_z, u32 block_x, u32 block_y,
                          u32 block_z, u32 shared_bytes, Handle stream, const u8** arguments, void** extra) {
  return entry("cuLaunchKernel " + function_name(function), [&] {
    const KernelCode* code = functions.at(function)->code;
    Launch launch{&current(), code, {grid_x, grid_y, grid_z}, {block_x, block_y, block_z}, shared_bytes, {}};
    require_launchable(launch);
    require(!extra, NOT_SUPPORTED);
    for (u32 i = 0; i < parameter_count(*code); ++i) {
      require(arguments && arguments[i], INVALID_VALUE);
      launch.arguments.emplace_back(arguments[i], arguments[i] + code->variables[i].size);
    }
    find_stream(stream)->submit([launch]() -> Action { return [launch] { run(launch); }; });
  });
}

}  // namespace standin
