// Primary contexts, and the tables of what has been made in them.
#pragma once

#include <memory>

#include "api.hpp"

namespace standin {

struct Context {
  int device;
  int references = 0;
  size_t used = 0;          // bytes of device memory
  Result sticky = SUCCESS;  // a kernel's fault, after which every call fails
};

// This thread's context. It throws if there is none, or if a kernel has faulted in it.
Context& current();

// Handles are never used twice, so a stale one is always noticed.
using Handle = uintptr_t;

template <class Object>
class Registry {
 public:
  explicit Registry(const char* kind) : kind_(kind) {}

  Handle add(Object object) {
    objects.emplace(++last_, std::make_shared<Object>(std::move(object)));
    return last_;
  }

  std::shared_ptr<Object> at(Handle handle) {
    Context& context = current();
    auto found = objects.find(handle);
    if (found == objects.end() || found->second->context != &context) {
      report(format("bad handle: a %s that is null, destroyed or of another context", kind_));
      throw Failure{INVALID_HANDLE};
    }
    return found->second;
  }

  void remove(Handle handle) {
    at(handle);
    objects.erase(handle);
  }

  void report_leaks() {
    for (auto& [handle, object] : objects) {
      if (!object->context->sticky) report(format("leak: one %s was never destroyed", kind_));
    }
  }

  std::map<Handle, std::shared_ptr<Object>> objects;

 private:
  const char* kind_;
  Handle last_ = 0x1000;
};

void report_memory_leaks();
void report_host_memory_leaks();
void report_stream_leaks();

}  // namespace standin
