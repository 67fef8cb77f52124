#pragma once

#include <vector>

#include "astra_core/random.hpp"
#include "collectives/synthesis/search/link_model.hpp"

namespace astra::synthesis {

/// One pass at an all-to-all. Each chunk takes the cheapest path at prices that rise with the load
/// of a link, and is routed again `rounds` times. Links then serve first the chunks that have
/// farthest to go.
[[nodiscard]] std::vector<Move> exchange(const LinkModel& model, const Task& task,
                                         std::uint32_t rounds, Random random);

/// The most that a link is ever priced at.
constexpr double kTopPrice = 0x1p20;

}  // namespace astra::synthesis
