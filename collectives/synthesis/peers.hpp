#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "collectives/synthesis/search/link_model.hpp"
#include "collectives/synthesis/sockets.hpp"

// From a topology to links between the members of a group.

namespace astra::collectives::synthesis {

/// A one-way link between two members, which is a cable or a share of a route through switches.
struct PeerLink {
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  Bandwidth bandwidth;
  Time latency{};
  friend auto operator<=>(const PeerLink&, const PeerLink&) = default;
};

/// Who in a group can send to whom. Members are positions in `npus`.
class Peers {
 public:
  Peers(const Sockets& sockets, std::span<const NpuId> npus);

  [[nodiscard]] std::uint32_t members() const { return size32(npus_); }
  /// The degree from which unwinding adds nothing; 0 if there is nothing to unwind.
  [[nodiscard]] std::uint32_t full_degree() const;
  /// Whether a link, or switches alone, lead from one to the other; or else a route that the group
  /// cannot do without.
  [[nodiscard]] bool joins(std::uint32_t src, std::uint32_t dst) const;

  /// Unwinds the switches, as TACOS does. The result has the cables among the members, and in place
  /// of each switch a link from each member on it to the next `degree`. Links whose routes overlap
  /// divide that bandwidth evenly.
  [[nodiscard]] std::vector<PeerLink> unwind(std::uint32_t degree) const;

 private:
  /// Members that reach each other without a cable of their own, in the order of a ring.
  struct Circle {
    std::vector<std::uint32_t> members;
    bool switched = false;
  };
  struct Cable {
    std::uint32_t src = 0;
    std::uint32_t dst = 0;
    topologies::LinkId link{};
    std::optional<topologies::LinkId> limit;
    friend auto operator<=>(const Cable&, const Cable&) = default;
  };

  [[nodiscard]] std::uint32_t member_at(NpuId npu) const;
  [[nodiscard]] bool has_cable(std::uint32_t src, std::uint32_t dst) const;
  /// Each member's strongly connected component, over the cables and circles so far.
  [[nodiscard]] std::vector<std::uint32_t> islands() const;
  void add_fabrics();
  void add_detours();
  void add_circle(std::vector<NpuId> npus, bool switched);

  const Sockets& sockets_;
  std::vector<NpuId> npus_;
  std::vector<std::pair<NpuId, std::uint32_t>> by_npu_;
  std::vector<Cable> cables_;  ///< Sorted.
  std::vector<Circle> circles_;
};

/// The links with the time for which a chunk holds each: its latency and the time of the bytes.
[[nodiscard]] LinkModel timed(std::uint32_t members, std::span<const PeerLink> links, Bytes chunk);

}  // namespace astra::collectives::synthesis
