#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <utility>
#include <vector>

#include "topologies/routing/faults.hpp"
#include "topologies/routing/hierarchy.hpp"
#include "topologies/routing/shortest_paths.hpp"

namespace astra::topologies {

/// A hierarchy with its faults. A route that meets no failed link stays as it was. One that does
/// keeps to those of its paths that survive, and if none does, takes the shortest that are left. If
/// none is left, it stays as it was.
///
/// A new route is never better than the healthy one. Its latency is no lower, and it also loads the
/// limits of the links that it replaces, each of which has its link's nominal bandwidth. The limit
/// of a link is numbered `first_limit` higher than the link.
class LiveHierarchy {
 public:
  LiveHierarchy(LayerHierarchy hierarchy, std::span<const LinkFault> faults);

  [[nodiscard]] const LayerHierarchy& healthy() const { return hierarchy_; }
  [[nodiscard]] const FaultyLinks& faults() const { return faults_; }
  /// Refuses failures that leave some endpoints without a route between them.
  void require_connected() const;

  /// The link at its present speed. A failed link is a gap in the numbering.
  [[nodiscard]] std::optional<Wire> wire(LinkId id) const;
  [[nodiscard]] Bandwidth injection(std::uint32_t endpoint) const;

  [[nodiscard]] bool meets_fault(std::span<const Hop> hops) const;
  [[nodiscard]] bool meets_failure(std::span<const Hop> hops) const;

  void spray(std::uint32_t src, std::uint32_t dst, std::uint64_t first_limit, Route& route) const;
  /// If the sprayed hops from `first_hop` on meet a slow link, divides the message anew among their
  /// paths, by what each can carry at present speeds.
  void adapt(std::size_t first_hop, std::uint64_t first_limit, Route& route) const;
  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const;
  void path(std::uint32_t src, std::uint32_t dst, Pick pick, std::uint64_t first_limit,
            Route& route) const;

 private:
  [[nodiscard]] bool has_failed(LinkId id) const;
  void reroute(std::uint64_t first_limit, Route& route, const auto& add_usual,
               const auto& add_other) const;
  [[nodiscard]] std::pair<Hop, double> tightest(std::span<const Hop> hops) const;
  bool spray_survivors(std::span<const Hop> hops, Trail trail) const;
  bool find_survivor(std::uint32_t src, std::uint32_t dst, Pick pick, Route& route) const;
  [[nodiscard]] const ShortestPaths& detours() const;
  [[nodiscard]] bool is_cut_off(std::uint32_t src, std::uint32_t dst) const;

  LayerHierarchy hierarchy_;
  FaultyLinks faults_;
  std::vector<LinkId> failed_;  ///< In ascending order.
  mutable std::once_flag detours_built_;
  mutable std::unique_ptr<const ShortestPaths> detours_;
  mutable std::vector<std::uint32_t>
      components_;  ///< By vertex: its strong component among the detours.
};

}  // namespace astra::topologies
