#pragma once

#include <vector>

#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay {

/// The share of `src`'s model in `dst`'s next one. A silo's own share has both ends there.
struct MixingWeight {
  Arc arc;
  double weight = 0;
};

/// The mixing weights of an overlay. They add up to 1 at each receiver and at each sender, so that
/// mixing keeps the silos' average. An overlay with every arc in both directions gets Metropolis
/// weights. Any other gets the weights with the largest product, which are as near to equal as they
/// can be.
[[nodiscard]] std::vector<MixingWeight> mixing_weights(Silo silos, const Overlay& arcs);

/// The weights of a star's two phases: the hub takes 1/N of every model, and then the others take
/// all of the hub's.
[[nodiscard]] std::vector<MixingWeight> mixing_weights(Silo silos, Star star);

/// The share of the silos' disagreement that a round of an overlay's weights leaves, at worst.
/// It is taken over 16 rounds, since a directed overlay can pass a difference on for a while
/// before it shrinks. For symmetric weights and for rings it is the second largest eigenvalue.
[[nodiscard]] double mixing_rate(Silo silos, std::span<const MixingWeight> weights);

}  // namespace astra::search::overlay
