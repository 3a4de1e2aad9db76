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

// A bound function takes a one-dimensional array as a span, which is valid until the function returns.
template <class T>
struct nanobind::detail::type_caster<std::span<T>> {
  using ArrayCaster = make_caster<ndarray<T, ndim<1>, c_contig, device::cpu>>;
  NB_TYPE_CASTER(std::span<T>, ArrayCaster::Name)
  ArrayCaster array;

  bool from_python(handle source, uint32_t flags, cleanup_list* cleanup) noexcept {
    if (!array.from_python(source, flags, cleanup)) return false;
    value = {array.value.data(), array.value.size()};
    return true;
  }
};

namespace atlas::binding {

template <class T>
using VectorIn = std::span<const T>;
template <class T>
using VectorOut = nanobind::ndarray<nanobind::numpy, T, nanobind::ndim<1>>;

template <class T>
std::vector<T> copy_of(std::span<const T> values) {
  return {values.begin(), values.end()};
}

// A struct crosses as several of `Number`, which is a byte unless it is given.
template <class Number = uint8_t, class T>
auto to_numpy(std::vector<T>&& values) {
  using Element = std::conditional_t<std::is_arithmetic_v<T>, T, Number>;
  const size_t size = values.size() * sizeof(T) / sizeof(Element);
  auto kept = std::make_unique<std::vector<T>>(std::move(values));
  kept->reserve(1);  // an empty array still needs an address
  nanobind::capsule owner(kept.get(), [](void* p) noexcept { delete static_cast<std::vector<T>*>(p); });
  return VectorOut<Element>(kept.release()->data(), {size}, owner);
}

inline auto to_numpy(Names&& names) {
  return std::pair(to_numpy(std::move(names.blob)), to_numpy(std::move(names.start)));
}

// The other way: an array of numbers as the structs that they make up.
template <class Struct, class Array>
std::span<Struct> as_structs(const Array& numbers) {
  return {reinterpret_cast<Struct*>(numbers.data()),
          numbers.size() * sizeof(*numbers.data()) / sizeof(Struct)};
}

}  // namespace atlas::binding
