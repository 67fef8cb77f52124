#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <vector>

#include "collectives/patterns.hpp"
#include "collectives/step_graph.hpp"
#include "collectives/transport.hpp"

namespace astra::collectives {

struct SlicedStreams;

/// A collective's members as a grid, with side 0 varying fastest. A line is the members that
/// differ only along one side.
struct Grid {
  std::vector<std::uint32_t> sides;  ///< The length of each side, which is at least 2.

  [[nodiscard]] std::uint32_t members() const { return stride(size32(sides)); }
  [[nodiscard]] std::uint32_t stride(std::uint32_t side) const;
  [[nodiscard]] std::uint32_t coordinate(std::uint32_t member, std::uint32_t side) const {
    return member / stride(side) % sides[side];
  }
  friend auto operator<=>(const Grid&, const Grid&) = default;
};

/// One collective on every line along a side: a named pattern, described and not expanded, or an
/// explicit graph of steps.
struct Phase {
  std::uint32_t side = 0;
  PatternUse pattern;                      ///< If there are explicit steps, only its kind counts.
  std::shared_ptr<const StepGraph> steps;  ///< The explicit steps; null for a named pattern.
  Bytes size;                              ///< The size of the phase's whole buffer.
  std::uint32_t queue = 0;
  std::int64_t priority = 0;  ///< The phase with the lowest priority leaves its queue first.
  /// On a grid of one side: the member at each place of the pattern. Null if they are the same.
  std::shared_ptr<const std::vector<std::uint32_t>> order;
  friend auto operator<=>(const Phase&, const Phase&) = default;

  /// The distance from a line's first member to the member at a place of the pattern.
  [[nodiscard]] std::uint32_t offset(std::uint32_t stride, std::uint32_t place) const {
    return order ? (*order)[place] : place * stride;
  }
  /// The size of which its messages are shares, once a switch has merged them.
  [[nodiscard]] Bytes merged_size() const { return scaled_size(size, link_load(pattern)); }
};

/// A share of the buffer, and the phases that it goes through.
struct Lane {
  Bytes size;
  std::vector<std::uint32_t> phases;
  friend auto operator<=>(const Lane&, const Lane&) = default;
};

/// A collective as concurrent lanes. A member runs `active` phases at once from each queue, by
/// priority and then in the order in which they reached it.
struct Schedule {
  CollectiveKind kind = CollectiveKind::all_reduce;
  Bytes size;
  Grid grid;
  std::uint32_t root = 0;
  std::vector<Phase> phases;
  std::vector<Lane> lanes;
  std::uint32_t active = 1;
  Time endpoint_delay{};
  /// What NCCL or a stream of slices adds, if that is modelled.
  std::optional<Transport> transport;
  /// If set, these streams are all that the schedule sends, as one transfer under its transport.
  std::shared_ptr<const SlicedStreams> streams;
  // Without a transport, these two are what the NPU's own library adds.
  double load = 1;  ///< The link's time that a byte takes: 1 over its efficiency.
  Time launch{};    ///< A delay before each lane's first phase.
  friend auto operator<=>(const Schedule&, const Schedule&) = default;

  /// The first member of each line that runs the phase. Data to or from a root is only on the
  /// lines that share the root's place on the sides below.
  [[nodiscard]] std::vector<std::uint32_t> lines(const Phase& phase) const;
  /// `launch` if a lane begins with the phase of this number, and otherwise nothing.
  [[nodiscard]] Time launch_before(std::size_t phase) const;
  /// The time for a member to move `traffic` through a memory of this rate, where a rate of zero
  /// means that it is free. It is free too where a switch reduces, and where a transport's own
  /// times cover it.
  [[nodiscard]] Time reduction_time(const Phase& phase, Bytes traffic, Bandwidth memory) const;
};

/// What was decided for one collective, by the user or by `auto`.
struct Choice {
  struct Side {
    Algorithm algorithm;
    std::uint32_t segments = 1;
    /// A member's bandwidth along the side, in any unit. Themis needs it.
    double bandwidth = 1;
  };
  std::vector<Side> sides;
  std::uint32_t chunks = 1;
  std::uint32_t active = 1;
  Hierarchy hierarchy = Hierarchy::scatter;
  ChunkOrder chunk_order = ChunkOrder::arrival;
  bool alternate_directions = false;
  Time endpoint_delay{};
};

/// The schedule of built-in algorithms that a choice describes. `root` is a member of the grid.
[[nodiscard]] Schedule make_schedule(CollectiveKind kind, Bytes size, const Grid& grid,
                                     std::uint32_t root, const Choice& choice);

/// What a schedule does along one side, without its other phases.
[[nodiscard]] Schedule only_side(const Schedule& schedule, std::uint32_t side);

/// A schedule with one phase of explicit steps over all the members.
[[nodiscard]] Schedule make_schedule(CollectiveKind kind, Bytes size,
                                     std::shared_ptr<const StepGraph> steps);

}  // namespace astra::collectives
