#pragma once

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/quantity.hpp"

namespace astra::backends {

/// Refuses a run in which a transfer waits for a link that will never come back.
[[noreturn]] inline void refuse_lost_route(Time since) {
  throw InputError{
      {"--fail-link"},
      fmt::format("a link has failed for good, and at {} a transfer has no route round it",
                  format_time(since)),
      "give the fault an end, as in @2ms..4ms, or leave a path between the two sides"};
}

}  // namespace astra::backends
