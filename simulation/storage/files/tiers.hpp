#pragma once

#include <vector>

#include "simulation/settings/section.hpp"
#include "simulation/storage/scenario.hpp"

// The keys of a tier.

namespace astra::simulation::storage {

constexpr std::uint32_t kMaxThreads = 4096;  ///< The most reader threads, or copy threads.

[[nodiscard]] Bytes parse_positive_size(const Value& value);
/// Parses a size, or "max".
[[nodiscard]] Bytes parse_block_size(const Value& value);

[[nodiscard]] const Section<Tier>& tier_section();

/// A tier with only a name and a place for each entry of `list`. Refuses too many.
[[nodiscard]] std::vector<Tier> blank_tiers(const Value& list);

/// Reads the key `tiers`. A list replaces the tiers. A map changes those that it names, or makes
/// them if there are none.
void read_tiers(std::vector<Tier>& tiers, const Value& value, Reading& reading);

}  // namespace astra::simulation::storage
