#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <tuple>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// Makes the groups that follow from the numbering of ranks, each one once. Each function returns
/// an index in the list of groups.
class GridGroups {
 public:
  /// Appends to `groups`, which must outlive this. `sides` are as in RankGrid.
  GridGroups(std::vector<Group>& groups, std::uint32_t ranks, std::vector<std::uint32_t> sides);

  /// The grid's sides. There is at least one, and together they hold all ranks.
  [[nodiscard]] const std::vector<std::uint32_t>& sides() const { return sides_; }

  /// The group of all ranks.
  [[nodiscard]] std::uint32_t all();
  /// The ranks that differ from `rank` only in the sides whose bit is set.
  [[nodiscard]] std::uint32_t along(Rank rank, std::uint32_t side_bits);
  /// `size` ranks at `stride` that include `rank`, within a block of `size` x `stride` ranks.
  /// Groups of different labels are different communicators, even if their ranks are equal.
  [[nodiscard]] std::uint32_t strided(Rank rank, std::uint32_t size, std::uint32_t stride,
                                      std::string_view label);

 private:
  std::vector<Group>* groups_;
  std::uint32_t ranks_;
  std::vector<std::uint32_t> sides_;
  std::uint32_t all_ = kNone;
  std::map<std::pair<std::uint32_t, Rank>, std::uint32_t> by_sides_;
  std::map<std::tuple<Rank, std::uint32_t, std::uint32_t, std::string>, std::uint32_t> by_stride_;
};

}  // namespace astra::workloads
