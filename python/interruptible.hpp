#pragma once

#include <functional>
#include <stop_token>

#include <pybind11/pybind11.h>

#include "astra_core/parallel.hpp"

namespace astra::python {

using InterruptibleWork = std::function<void(const std::stop_token&, const OnProgress&)>;

/// Does `work` without the GIL, on a thread of its own, while the calling thread looks out for
/// Ctrl-C. After a second, `on_wait` hears how far the work is. An exception from either asks the
/// work to stop, and is thrown once it has.
void run_interruptibly(const pybind11::object& on_wait, const InterruptibleWork& work);

}  // namespace astra::python
