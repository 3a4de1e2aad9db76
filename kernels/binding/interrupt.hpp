#pragma once

#include <nanobind/nanobind.h>

namespace atlas::binding {

// For jobs that take many seconds on a large design, which Ctrl-C should not wait for.
inline void raise_if_interrupted() {
  const nanobind::gil_scoped_acquire lock;
  if (PyErr_CheckSignals() != 0) throw nanobind::python_error();
}

}  // namespace atlas::binding
