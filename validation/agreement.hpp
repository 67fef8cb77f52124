#pragma once

#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/units.hpp"

// astra's times beside those that other simulators, the peers, gave for the same inputs.

namespace astra::validation {

/// One time that a peer gave, and astra's. Neither is a measurement.
struct PeerFigure {
  std::string name;    ///< Of the case, which may have several figures.
  std::string figure;  ///< What was timed, such as "last finish".
  Time recorded{};     ///< The peer's time, which is above zero.
  Time simulated{};
  std::optional<Time> limit;  ///< The largest difference that counts as agreement.
  std::optional<Time> fluid;  ///< The flow backend's time, for a case that is played as packets.

  /// By what share `time` is longer than the recorded time.
  [[nodiscard]] double relative_difference(Time time) const {
    return (to_seconds(time) / to_seconds(recorded)) - 1;
  }
  [[nodiscard]] Time distance() const { return std::chrono::abs(simulated - recorded); }
  [[nodiscard]] bool holds() const { return !limit || distance() <= *limit; }
};

/// The figures of one peer on cases of one kind. Each figure must keep to its own limit.
struct Agreement {
  std::string key;  ///< Names it in the JSON: "astra_sim", "simgrid".
  std::string title;
  std::string remark;     ///< The peer's version, the method, and the reason for the limits.
  std::string peer;       ///< The other simulator's name.
  bool absolute = false;  ///< Differences and limits are stated as times, and not as shares.
  std::size_t cases = 0;
  std::vector<PeerFigure> figures;

  [[nodiscard]] bool has_limits() const {
    return std::ranges::any_of(figures, [](const auto& one) { return one.limit.has_value(); });
  }
  [[nodiscard]] bool holds() const { return std::ranges::all_of(figures, &PeerFigure::holds); }
};

}  // namespace astra::validation
