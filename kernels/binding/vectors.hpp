// Passing vectors and name tables between C++ and numpy without a copy.
#pragma once

#include <nanobind/nanobind.h>
#include <nanobind/ndarray.h>
#include <nanobind/stl/pair.h>

#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "names/names.hpp"

namespace atlas::binding {

template <class T>
using VectorIn = nanobind::ndarray<const T, nanobind::ndim<1>, nanobind::c_contig, nanobind::device::cpu>;
template <class T>
using VectorOut = nanobind::ndarray<nanobind::numpy, T, nanobind::ndim<1>>;
using NamesOut = std::pair<VectorOut<uint8_t>, VectorOut<int64_t>>;

template <class T>
std::span<const T> span_of(const VectorIn<T>& array) {
  return {array.data(), array.size()};
}

template <class T>
VectorOut<T> to_numpy(std::vector<T>&& values) {
  auto kept = std::make_unique<std::vector<T>>(std::move(values));
  kept->reserve(1);  // an empty array still needs an address
  nanobind::capsule owner(kept.get(), [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  std::vector<T>& vector = *kept.release();
  return VectorOut<T>(vector.data(), {vector.size()}, owner);
}

inline NamesOut to_numpy(Names&& names) {
  return {to_numpy(std::move(names.blob)), to_numpy(std::move(names.start))};
}

}  // namespace atlas::binding
