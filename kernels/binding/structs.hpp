// Structs that Python fills itself, because it gives the same bytes to CUDA kernels. It finds their fields by
// name in structs.cpp.
#pragma once

#include <nanobind/nanobind.h>

#include <cstring>
#include <stdexcept>

namespace atlas::binding {

template <class Struct>
Struct struct_from(const nanobind::bytes& bytes) {
  if (bytes.size() != sizeof(Struct)) throw std::invalid_argument("the struct has another size");
  Struct result;
  std::memcpy(&result, bytes.data(), sizeof result);
  return result;
}

}  // namespace atlas::binding
