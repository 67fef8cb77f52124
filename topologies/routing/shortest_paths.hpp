#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <string>
#include <vector>

#include "topologies/shapes/wiring.hpp"

namespace astra {

/// Routes on any directed graph. The best paths have the fewest links, and among those the least
/// sum of 1 / bandwidth. A vertex divides its traffic evenly among the cables that lie on one.
/// Safe to share between threads. Routes are asked for only between vertices that are connected.
class ShortestPaths {
 public:
  struct Edge {
    std::uint64_t id = 0;  ///< What routes call it.
    Wire wire;
  };

  ShortestPaths(std::uint32_t vertices, std::span<const Edge> edges);
  ~ShortestPaths();

  void spray(std::uint32_t src, std::uint32_t dst, Trail trail) const;
  /// The turns after which `path` has loaded the links as `spray` does, within a limit.
  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const;
  void path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const;

  /// The links on a best path, plus a tiny fraction that grows with the sum of 1 / bandwidth.
  [[nodiscard]] double distance(std::uint32_t src, std::uint32_t dst) const;
  /// The links on the longest route among the first `endpoints` vertices.
  [[nodiscard]] std::uint32_t diameter(std::uint32_t endpoints) const;

  /// Takes the first `endpoints` vertices in runs of `block`, each of which should be strongly
  /// connected. Names the two sides of the first run that is not; empty if all are.
  [[nodiscard]] std::string find_split(
      std::uint32_t endpoints, std::uint32_t block,
      const std::function<std::string(std::uint32_t)>& name_of) const;

 private:
  class Search;
  std::unique_ptr<Search> search_;
};

}  // namespace astra
