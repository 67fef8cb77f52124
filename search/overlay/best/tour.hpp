#pragma once

#include "astra_core/random.hpp"
#include "search/overlay/best/neighbours.hpp"

namespace astra::search::overlay {

/// Improves a tour by iterated local search: 2-opt and Or-opt moves after each of `kicks` random
/// perturbations. The result is no heavier than `tour`.
[[nodiscard]] std::vector<Silo> improve_tour(const Neighbourhood& near, std::vector<Silo> tour,
                                             std::uint32_t kicks, Random& random);

}  // namespace astra::search::overlay
