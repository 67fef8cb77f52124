#pragma once

#include <array>
#include <cstdint>

#include "astra_core/names.hpp"
#include "astra_core/parallel.hpp"

namespace astra {

/// How much a search may do. A search counts its effort in work, never in seconds, so that its
/// result does not depend on the machine.
enum class Effort : std::uint8_t { fast, normal, high };

constexpr auto kEfforts = std::to_array<Named<Effort>>({
    {"fast", Effort::fast},
    {"normal", Effort::normal},
    {"high", Effort::high},
});

struct SearchOptions {
  Effort effort = Effort::normal;
  std::uint64_t seed = 1;
  unsigned threads = 1;  ///< The number of threads changes no result.
  OnProgress progress = no_progress;
};

}  // namespace astra
