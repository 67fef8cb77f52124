#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <utility>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "backends/flow/dense_flows.hpp"
#include "backends/flow/id_map.hpp"
#include "backends/flow/shared_flows.hpp"
#include "backends/flow/small_components.hpp"

namespace astra::backends {

/// One copy of a fabric's resources, and the transfers that share them. It finds out which
/// transfers meet, and gives each to the cheapest thing that can time it:
///
/// - a transfer that meets no other stays with the caller;
/// - a few wide ones that meet only each other go to `SmallComponents`;
/// - the rest go to a solver: `DenseFlows` in a dense part of the fabric, and else `SharedFlows`.
///
/// Each resource remembers the last footprint that claimed it. A footprint that still has all its
/// claims can have met no other, so it is used again without a look at its loads.
class Arena {
 public:
  using Flow = SmallComponents::Flow;
  /// Where a transfer goes. With neither of the two, it goes to the solver.
  struct Entry {
    std::uint32_t claim = kNone;  ///< If it is alone on its resources.
    std::uint32_t component = kNone;
  };

  /// If all its transfers will lie in one of the fabric's dense parts, `part` is its number.
  Arena(const Fabric& fabric, const DenseParts& dense, std::uint32_t part);

  /// If the transfer is not alone, appends to `met` the transfers that were until it came. The
  /// caller then adds it and those to the entry's component.
  [[nodiscard]] Entry enter(std::uint32_t transfer, FootprintId footprint, Time now,
                            std::vector<std::uint32_t>& met) {
    std::uint32_t& id = claim_of_footprint_[index_of(footprint)];
    if (id == kNone) {
      id = size32(claims_);
      claims_.push_back({.footprint = footprint});
    }
    Claim& claim = claims_[id];
    if ((!claim.is_whole || claim.transfer != kNone) && !renew(id)) {
      return {.component = meet(id, now, met)};
    }
    claim.transfer = transfer;
    return {.claim = id};
  }
  void leave_alone(std::uint32_t claim) { claims_[claim].transfer = kNone; }
  /// To the solver, if `component` is `kNone`.
  void add(std::uint32_t component, const Flow& flow, Time now);

  /// Sets the rates from `now` on, and gives the next finish, if there is a flow.
  [[nodiscard]] std::optional<Time> update(Time now);
  /// Ends the flows that are due at that finish, and appends their tags.
  void end_due(Time now, std::vector<std::uint32_t>& tags);
  /// Takes out the flows whose tags are chosen. None may have been added since the last update.
  [[nodiscard]] std::vector<FlowInProgress> withdraw(
      Time now, const std::function<bool(std::uint32_t)>& is_chosen);

  /// A measure of its memory, in table entries.
  [[nodiscard]] std::size_t size() const {
    constexpr std::size_t kEntriesOfALink = 16;
    return claim_of_footprint_.capacity() + claim_of_resource_.capacity() +
           (kEntriesOfALink * sparse_.resources_met()) + small_.size() +
           (dense_ ? dense_->size() : 0);
  }

 private:
  struct Claim {
    FootprintId footprint{};
    std::uint32_t transfer = kNone;  ///< The one that is alone on the footprint now.
    /// The small component that it has joined. Its flows may be on whatever the claim still holds.
    std::uint32_t component = kNone;
    bool is_whole = false;  ///< No other transfer has been on its resources since it took them.
    /// Its last transfer went to the solver. If not, the solver has none on what it still holds.
    bool has_met = false;
  };
  /// The claims that have joined a small component, and how many loads they have in all.
  struct JoinedClaims {
    std::vector<std::uint32_t> claims;
    std::size_t loads = 0;
  };

  /// Claims the footprint's resources, and says whether they were all idle.
  bool renew(std::uint32_t id);
  /// Brings together what the renewal has met. Gives their component, or `kNone` for the solver.
  std::uint32_t meet(std::uint32_t id, Time now, std::vector<std::uint32_t>& met);
  [[nodiscard]] bool fits_small_component(std::uint32_t id) const;
  void assign(std::uint32_t claim, std::uint32_t component);
  /// Closes a component, and moves its flows and claims to another, or to the solver.
  void merge(std::uint32_t component, std::uint32_t into, Time now);

  const Fabric& fabric_;
  const DenseParts& parts_;
  IdMap claim_of_footprint_;
  IdMap claim_of_resource_;
  std::vector<Claim> claims_;
  SmallComponents small_;
  std::vector<JoinedClaims> joined_;  ///< By component.
  SharedFlows sparse_;
  std::optional<DenseFlows> dense_;  ///< In a dense part, it takes the place of both.

  // What the last renewal has met.
  std::vector<std::pair<std::uint32_t, std::uint32_t>> met_alone_;  ///< Claims and their transfers.
  std::vector<std::uint32_t> met_components_;
  bool met_solver_ = false;

  std::vector<std::uint32_t> to_close_;
  std::vector<Flow> moving_;
};

}  // namespace astra::backends
