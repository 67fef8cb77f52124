#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/random.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// The size of each file, which is at least a byte.
[[nodiscard]] std::vector<Bytes> draw_file_sizes(const Dataset& dataset, Random random);

/// Which files each node reads in an epoch, and in what order. Shares differ by at most one file.
class FileAssignment {
 public:
  FileAssignment(const Scenario& scenario, Random random);

  /// Assigns the files for the next epoch. The constructor assigns them for the first.
  void shuffle();

  [[nodiscard]] std::span<const std::uint32_t> share(std::uint32_t node) const {
    return std::span{order_}.subspan(first_of(node), first_of(node + 1) - first_of(node));
  }

 private:
  [[nodiscard]] std::size_t first_of(std::uint32_t node) const {
    return order_.size() * node / nodes_;
  }

  std::uint32_t nodes_;
  Shuffle shuffle_;
  Random random_;
  std::vector<std::uint32_t> order_;
};

}  // namespace astra::simulation::storage
