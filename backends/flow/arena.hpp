#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "backends/flow/id_map.hpp"
#include "backends/flow/shared_flows.hpp"

namespace astra::backends {

/// One copy of a fabric's resources. Transfers that meet on it go to a solver; the rest, which are
/// most, cost next to nothing.
///
/// Each resource remembers the last footprint that claimed it. A footprint that still has all its
/// claims can have met no other, so it is used again without a look at its loads.
class Arena {
 public:
  explicit Arena(const Fabric& fabric)
      : fabric_{fabric},
        claim_of_footprint_{fabric.footprint_count()},
        claim_of_resource_{size32(fabric.resources())},
        shared_{fabric.resources()} {}

  /// If the transfer is alone on its resources, gives its claim. If not, gives `kNone`, and appends
  /// to `met` the transfers there that were alone until now. The caller adds all to `shared()`.
  [[nodiscard]] std::uint32_t enter(std::uint32_t transfer, FootprintId footprint,
                                    std::vector<std::uint32_t>& met) {
    std::uint32_t& id = claim_of_footprint_[index_of(footprint)];
    if (id == kNone) {
      id = size32(claims_);
      claims_.push_back({.footprint = footprint});
    }
    Claim& claim = claims_[id];
    if ((!claim.is_whole || claim.transfer != kNone) && !renew(id, met)) return kNone;
    claim.transfer = transfer;
    return id;
  }

  void leave_alone(std::uint32_t claim) { claims_[claim].transfer = kNone; }
  [[nodiscard]] SharedFlows& shared() { return shared_; }

  /// A measure of its memory, in table entries.
  [[nodiscard]] std::size_t size() const {
    constexpr std::size_t kEntriesOfALink = 16;
    return claim_of_footprint_.capacity() + claim_of_resource_.capacity() +
           (kEntriesOfALink * shared_.resources_met());
  }

 private:
  struct Claim {
    FootprintId footprint{};
    std::uint32_t transfer = kNone;  ///< The one that is alone on the footprint now.
    bool is_whole = false;  ///< No other transfer has been on its resources since it took them.
    /// Its last transfer went to the solver. If not, the solver has none on what it still holds.
    bool has_met = false;
  };

  /// Claims the footprint's resources, and says whether they were all idle.
  bool renew(std::uint32_t id, std::vector<std::uint32_t>& met);

  const Fabric& fabric_;
  IdMap claim_of_footprint_;
  IdMap claim_of_resource_;
  std::vector<Claim> claims_;
  SharedFlows shared_;
};

}  // namespace astra::backends
