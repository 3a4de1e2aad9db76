// Taking numpy arrays from a Python dictionary by name.
#pragma once

#include <string>

#include "binding/records.hpp"
#include "timing/arc_model.hpp"

namespace atlas::binding {

// The dictionary must outlive the spans, so nothing is converted on the way. An array that is missing or of
// another type is an error that names it.
struct NamedArrays {
  nanobind::dict arrays;
  std::string prefix = "";  // of the names that `fill` takes

  template <class T>
  std::span<T> get(const char* name) const {
    if (!arrays.contains(name)) throw nanobind::key_error(name);
    nanobind::ndarray<T, nanobind::c_contig, nanobind::device::cpu> array;
    if (!nanobind::try_cast(arrays[name], array, false))
      throw nanobind::type_error((std::string(name) + " has the wrong type, or is not contiguous").c_str());
    return {array.data(), array.size()};
  }

  template <class T>
  void operator()(const char* name, std::span<T>& span) const {
    span = get<T>(name);
  }

  // Takes FIELDS(...).
  template <class... Fields>
  void fill(Fields... fields) const {
    ((*this)((prefix + fields.first).c_str(), *fields.second), ...);
  }
};

// From `native_arrays` in atlas_cli/core/timing/problem/native.py.
inline ArcModel arc_model_from(const NamedArrays& take) {
  ArcModel model;
  take.fill(FIELDS(model, arc_start, arc_source, arc_class, wire_delay, wire_slew, class_edges, class_wire,
                   class_delay, class_slew, class_setup));
  model.tables = {
      take.get<const int32_t>("table_shape").data(), take.get<const int32_t>("table_argument").data(),
      take.get<const long long>("table_start").data(), take.get<const double>("table_data").data()};
  return model;
}

}  // namespace atlas::binding
