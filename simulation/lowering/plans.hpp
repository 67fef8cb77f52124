#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/collective_plan.hpp"
#include "collectives/schedule.hpp"

// A schedule at each of the two grains.

namespace astra {

struct Stream {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  double weight = 1;  ///< Its size, as a share of that of the transfer that it moves with.
  friend auto operator<=>(const Stream&, const Stream&) = default;
};

/// The same streams on parallel lines of a grid. Their ends are offsets from a line's first member.
struct Bundle {
  std::vector<std::uint32_t> lines;
  std::vector<Stream> streams;
  friend auto operator<=>(const Bundle&, const Bundle&) = default;
};

/// Every step of every member. Appends to `routes` the two members that each route joins.
[[nodiscard]] CollectivePlan plan_messages(const Schedule& schedule, Bandwidth reduction_bandwidth,
                                           std::vector<Stream>& routes);

/// A joint plan, in which each round of a pattern is one transfer with all its repetitions; or the
/// whole schedule is, if it has a transport.
/// Appends to `routes` what each route carries. The schedule has no explicit steps.
[[nodiscard]] CollectivePlan plan_phases(const Schedule& schedule, Bandwidth reduction_bandwidth,
                                         std::vector<Bundle>& routes);

/// For a group of one: takes no time.
[[nodiscard]] CollectivePlan plan_nothing();

/// A joint plan that sends nothing, and ends `time` after its last member has come.
[[nodiscard]] CollectivePlan plan_delay(Time time);

}  // namespace astra
