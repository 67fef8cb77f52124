#pragma once

#include <cstdint>

namespace astra::simulation {

struct Settings;

namespace forecast {

/// The spare NPUs to buy with a cluster that one job fills, in whole nodes or racks.
///
/// A number in the settings is rounded down to whole units. Without one, under the policy `swap`,
/// it is the count that gives the most work for each NPU bought, which is none if failures are
/// rare. "Enough" is the count with which the job almost never waits for a repair.
[[nodiscard]] std::uint32_t spare_npus_to_keep(const Settings& settings);

}  // namespace forecast
}  // namespace astra::simulation
