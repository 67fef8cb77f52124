#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

// The rates at which flows that share links can be taken to go on, given what each achieved in two
// periods in a row. There are none if they have not settled.

namespace astra::backends {

/// The rates of flows that each keep their own.
[[nodiscard]] std::optional<std::vector<double>> steady_rates(std::span<const double> earlier,
                                                              std::span<const double> later);

/// The rates of flows that wander at random about their kind's rate, as NSCC's do on a full link.
/// `kinds` are equal for flows that the network treats alike. Over a skip of `stretch` times the
/// two periods, chance partly evens out, so each flow keeps only that part of its luck.
[[nodiscard]] std::optional<std::vector<double>> wandering_rates(
    std::span<const double> earlier, std::span<const double> later,
    std::span<const std::uint64_t> kinds, double stretch);

}  // namespace astra::backends
