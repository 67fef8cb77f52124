#pragma once

#include "astra_core/random.hpp"
#include "search/overlay/best/neighbours.hpp"

namespace astra::search::overlay {

/// A tour that is no heavier, from 2-opt and Or-opt after each of `kicks` random changes.
[[nodiscard]] std::vector<Silo> improve_tour(const Neighbourhood& near, std::vector<Silo> tour,
                                             std::uint32_t kicks, Random& random);

}  // namespace astra::search::overlay
