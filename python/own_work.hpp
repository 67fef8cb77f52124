#pragma once

#include <pybind11/pybind11.h>

namespace astra::python {

/// Adds what astra.Workload and astra.Schedule need: quantities, the writer and the verifier.
void define_own_work(pybind11::module_& module);

}  // namespace astra::python
