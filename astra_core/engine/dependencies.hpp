#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/ids.hpp"

namespace astra {

/// Which nodes of a graph wait for which, in flat arrays.
class Dependencies {
 public:
  struct Edge {
    std::uint32_t before;
    std::uint32_t after;
  };

  Dependencies() = default;
  /// An edge may repeat; it then counts twice on both sides.
  Dependencies(std::uint32_t node_count, std::span<const Edge> edges);

  [[nodiscard]] std::span<const std::uint32_t> successors(std::uint32_t node) const {
    return {successors_.data() + first_[node], successors_.data() + first_[node + 1]};
  }
  /// For each node, how many it waits for.
  [[nodiscard]] std::span<const std::uint32_t> waits() const { return waits_; }

  /// The nodes, each after all that it waits for. Those that a cycle holds up are left out.
  [[nodiscard]] std::vector<std::uint32_t> order() const;
  /// The nodes of one cycle, each waiting for the one before it, or nothing if there is none.
  [[nodiscard]] std::vector<std::uint32_t> find_cycle() const;

  friend bool operator==(const Dependencies&, const Dependencies&) = default;

 private:
  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> successors_;
  std::vector<std::uint32_t> waits_;
};

}  // namespace astra
