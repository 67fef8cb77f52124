#pragma once

#include "search/overlay/delays.hpp"

namespace astra::search::overlay {

/// The most silos for which each of the costlier methods is used.
struct BoundMethods {
  Silo subsets = 14;       ///< For the lightest cycle through every set of silos. At least 2.
  Silo assignments = 160;  ///< For ruling out arcs by assignment problems.
};

/// A lower bound, in seconds, on the cycle time of any strongly connected overlay.
[[nodiscard]] double lower_bound(const DelayModel& model, BoundMethods methods = {});

/// Whether it can be proved that every overlay but a ring has a cycle time above this.
[[nodiscard]] bool only_rings_reach(const DelayModel& model, double time);

}  // namespace astra::search::overlay
