#pragma once

#include <string_view>

#include "simulation/settings/sections/sections.hpp"

// The keys of running a cluster: its power, its faults, and a forecast of a long run.

namespace astra::simulation {

[[nodiscard]] const Section<Fleet>& fleet_section();
[[nodiscard]] const Section<ForecastOptions>& forecast_section();

/// A value such as "1300 USD per 400 Gb/s", cut at "per". The bandwidth is zero if there is none,
/// and its number may be omitted, as in "per GB/s".
struct AmountPer {
  Field amount;
  Bandwidth per;
};
[[nodiscard]] AmountPer split_at_per(const Field& field, std::string_view hint);

}  // namespace astra::simulation
