#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "astra_core/engine/fabric_changes.hpp"
#include "backends/detour_tally.hpp"
#include "backends/flow/flow_network.hpp"

namespace astra::backends {

/// The flow network for a fabric whose capacities and routes change.
///
/// Each capacity that a link ever has is a resource of its own, and each state of a footprint is a
/// footprint on those. A change then moves the bytes that are left from one footprint to the next,
/// and the solver sees only constant capacities.
class ChangingFlowNetwork final : public Network {
 public:
  /// Copies what it needs of the fabric and the changes.
  ChangingFlowNetwork(const Fabric& fabric, const FabricChanges& changes,
                      FlowNetwork::Sharing sharing);

  void start(Time now, const Transfer& transfer) override;
  [[nodiscard]] Time next_event() override;
  [[nodiscard]] NetworkEvents advance_to(Time now) override;
  [[nodiscard]] std::vector<DetouredBytes> detoured_bytes() const override {
    return detours_.totals();
  }

 private:
  /// Where the transfers of a footprint go, between two changes.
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
  /// Notes that so many of the transfer's bytes took its present route.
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
  std::vector<std::uint32_t> waiting_;  ///< Tracked transfers that have no route now.
  DetourTally detours_;
  std::vector<TransferId> sent_;
  std::vector<Arrival> arrivals_;
};

}  // namespace astra::backends
