// What the readers take and return: a text in, and a dictionary of named arrays out.
#pragma once

#include <nanobind/typing.h>

#include "binding/fields.hpp"
#include "binding/vectors.hpp"

namespace atlas::binding {

using Text = VectorIn<uint8_t>;
using Record = nanobind::typed<nanobind::dict, nanobind::str, nanobind::any>;

inline std::string_view view_of(Text text) {
  return {reinterpret_cast<const char*>(text.data()), text.size()};
}

inline nanobind::object to_str(std::string_view text) {
  PyObject* decoded = PyUnicode_DecodeUTF8(text.data(), text.size(), "replace");
  if (decoded == nullptr) throw nanobind::python_error();
  return nanobind::steal(decoded);
}

template <class Values>
void put(Record& record, const char* name, Values&& values) {
  record[name] = nanobind::cast(to_numpy(std::forward<Values>(values)));
}

// Takes FIELDS(...), and moves their values.
template <class... Fields>
Record record_of(Fields... fields) {
  Record record;
  (put(record, fields.first, std::move(*fields.second)), ...);
  return record;
}

// Runs `work` while other Python threads go on.
template <class Work>
auto unlocked(Work work) {
  nanobind::gil_scoped_release unlock;
  return work();
}

}  // namespace atlas::binding
