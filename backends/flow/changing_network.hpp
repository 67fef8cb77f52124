#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"
#include "backends/flow/flow_network.hpp"

namespace astra::backends {

/// Fluids on a fabric whose capacities and routes change.
///
/// Each capacity that a link ever has is a resource of its own, and each state of a footprint is a
/// footprint on those. A change then moves the bytes that are left from one footprint to the next,
/// and the solver sees only constant capacities.
class ChangingFlowNetwork final : public Network {
 public:
  /// It copies what it needs of both.
  ChangingFlowNetwork(const Fabric& fabric, const FabricChanges& changes,
                      FlowNetwork::Sharing sharing);

  void start(Time now, const Transfer& transfer) override;
  [[nodiscard]] Time next_event() override;
  [[nodiscard]] NetworkEvents advance_to(Time now) override;
  [[nodiscard]] std::vector<DetouredBytes> detoured_bytes() const override;

 private:
  struct State {
    FootprintId route{};                ///< In the given fabric.
    std::optional<FootprintId> played;  ///< Nothing while a link of the route is down.
    friend bool operator==(const State&, const State&) = default;
  };
  struct Change {
    Time time{};
    FootprintId footprint{};
    State state;
  };
  /// A transfer on a footprint that changes. Its size is what was left at its last move.
  struct Tracked {
    Transfer transfer;
    FootprintId route{};
  };

  [[nodiscard]] const Fabric& add_states(const FabricChanges& changes);
  [[nodiscard]] State state_at(const FabricChanges& changes, FootprintId footprint, Time time);
  void apply_changes(Time now);
  void launch(Time now, std::uint32_t slot);
  void count(const Tracked& tracked, Bytes moved);

  Fabric fabric_;
  std::map<std::pair<ResourceId, Bandwidth>, ResourceId> slowed_resources_;
  std::map<std::pair<FootprintId, std::vector<ResourceId>>, FootprintId> slowed_footprints_;
  std::vector<Change> changes_;               ///< In order of time.
  std::vector<std::optional<State>> states_;  ///< By footprint; nothing if it never changes.
  FlowNetwork network_;
  std::size_t next_change_ = 0;
  Time now_{};

  Pool<Tracked> tracked_;
  std::uint32_t tracked_count_ = 0;
  std::vector<std::uint32_t> waiting_;  ///< For a route.
  std::map<std::pair<FootprintId, FootprintId>, double> detoured_;
  std::vector<TransferId> sent_;
  std::vector<Arrival> arrivals_;
};

}  // namespace astra::backends
