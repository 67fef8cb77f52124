#pragma once

#include <array>
#include <cstdint>

#include "astra_core/names.hpp"

namespace astra {

/// How much a search may do. Each counts that in work, never in seconds.
enum class Effort : std::uint8_t { fast, normal, high };

constexpr auto kEfforts = std::to_array<Named<Effort>>({
    {"fast", Effort::fast},
    {"normal", Effort::normal},
    {"high", Effort::high},
});

}  // namespace astra
