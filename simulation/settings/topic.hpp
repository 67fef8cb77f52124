#pragma once

#include <cstdint>

#include "astra_core/keys/key.hpp"

namespace astra {

/// What a setting's flag is about. A command takes the flags of the topics that bear on it. A flag
/// that names no topic has the first.
enum class Topic : std::uint8_t {
  simulation,
  workload,
  trace,
  plan,
  run,
  cluster,
  collectives,
  forecast
};

}  // namespace astra
