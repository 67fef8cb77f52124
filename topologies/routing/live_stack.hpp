#pragma once

#include <memory>
#include <mutex>
#include <span>
#include <vector>

#include "topologies/routing/faults.hpp"
#include "topologies/routing/shortest_paths.hpp"
#include "topologies/routing/stack.hpp"

namespace astra {

/// A stack with its faults. A route that meets no failed link stays as it was. One that does keeps
/// to those of its paths that survive, and if none does, takes the shortest that are left.
class LiveStack {
 public:
  LiveStack(LayerStack stack, std::span<const LinkFault> faults);

  [[nodiscard]] const LayerStack& healthy() const { return stack_; }
  [[nodiscard]] const FaultyLinks& faults() const { return faults_; }
  /// Refuses failures that leave some endpoints without a route between them.
  void require_connected() const;

  /// At its present speed. A failed link is a gap in the numbering.
  [[nodiscard]] std::optional<Wire> wire(LinkId id) const;
  [[nodiscard]] Bandwidth injection(std::uint32_t endpoint) const;

  void spray(std::uint32_t src, std::uint32_t dst, Route& route) const;
  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const;
  void path(std::uint32_t src, std::uint32_t dst, Pick pick, Route& route) const;

 private:
  [[nodiscard]] bool has_failed(LinkId id) const;
  [[nodiscard]] bool meets_failure(std::span<const Hop> hops) const;
  bool spray_survivors(std::span<const Hop> hops, Trail trail) const;
  bool find_survivor(std::uint32_t src, std::uint32_t dst, Pick pick, Route& route) const;
  [[nodiscard]] const ShortestPaths& detours() const;

  LayerStack stack_;
  FaultyLinks faults_;
  std::vector<LinkId> failed_;  ///< In ascending order.
  mutable std::once_flag detours_built_;
  mutable std::unique_ptr<const ShortestPaths> detours_;
};

}  // namespace astra
