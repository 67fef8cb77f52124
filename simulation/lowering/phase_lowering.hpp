#pragma once

#include <map>
#include <set>
#include <span>
#include <tuple>
#include <vector>

#include "simulation/lowering/router.hpp"
#include "simulation/lowering/wired_schedule.hpp"

namespace astra::simulation {

/// Streams that move as one transfer, the same on parallel lines of a grid. Their ends are offsets
/// from a line's first member, and their weights count payload.
struct Bundle {
  /// A stream between each two of a line's members, which are not listed.
  struct AllPairs {
    std::uint32_t members = 0;
    std::uint32_t stride = 1;
    double weight = 1;
    friend auto operator<=>(const AllPairs&, const AllPairs&) = default;
  };

  std::vector<std::uint32_t> lines;
  std::vector<Stream> streams;
  AllPairs all_pairs;
  /// The time that a byte takes on a link within a node and on any other: 1 over its efficiency.
  double load_within = 1;
  double load_between = 1;
  /// If set, the pinned streams of this move with the bundle too.
  std::shared_ptr<const collectives::SlicedStreams> sliced;
  friend auto operator<=>(const Bundle&, const Bundle&) = default;

  /// The sum of the weights of all its streams on all its lines.
  [[nodiscard]] double total_weight() const;
};

/// Adds the streams of one line, whose first member is the first of `npus`, to the router's next
/// footprint.
void add_line(const Bundle& bundle, std::span<const NpuId> npus, Router& router);
/// Adds the bundle's streams among `npus`, which are by member, to the router's next footprint.
void add_streams(const Bundle& bundle, std::span<const NpuId> npus, Router& router);

/// Lowers schedules at the granularity of phases, so that their members move jointly. Each round of
/// a pattern is one transfer with all its repetitions; a schedule with a transport is one transfer
/// in all. Each pattern is expanded once, for all sizes.
class PhaseLowering {
 public:
  explicit PhaseLowering(Bandwidth reduction_bandwidth)
      : reduction_bandwidth_{reduction_bandwidth} {}

  /// Lowers a schedule without explicit steps. Equal bundles have one address while this lives.
  [[nodiscard]] WiredSchedule lower(const collectives::Schedule& schedule);
  /// Lowers one phase of explicit steps, whose messages all start together, as one transfer.
  [[nodiscard]] WiredSchedule lower_at_once(const collectives::Schedule& schedule);

 private:
  /// A round of a pattern for any size of buffer: its sizes count the pattern's blocks.
  struct RoundOutline {
    const Bundle* bundle = nullptr;
    std::int64_t largest_message = 1;
    std::int64_t reduction_traffic = 0;
    std::uint32_t repeat = 1;
  };
  struct PhaseOutline {
    std::int64_t blocks = 1;
    std::vector<RoundOutline> rounds;
  };
  using Order = std::shared_ptr<const std::vector<std::uint32_t>>;

  [[nodiscard]] const Bundle* intern(Bundle bundle);
  /// The rounds of phases that differ only in their orders, and so move together.
  [[nodiscard]] PhaseOutline outline_of(const collectives::Schedule& schedule,
                                        std::span<const collectives::Phase> phases);
  [[nodiscard]] PhaseOutline expand_outline(const collectives::Schedule& schedule,
                                            std::span<const collectives::Phase> phases,
                                            const collectives::PatternUse& use);
  [[nodiscard]] WiredSchedule lower_pipeline(const collectives::Schedule& schedule);
  [[nodiscard]] WiredSchedule lower_sliced(const collectives::Schedule& schedule);

  Bandwidth reduction_bandwidth_;
  std::set<Bundle> bundles_;
  /// By grid, side, root, pattern and orders.
  std::map<std::tuple<collectives::Grid, std::uint32_t, std::uint32_t, collectives::PatternUse,
                      std::vector<Order>>,
           PhaseOutline>
      outlines_;
  /// By the lanes' patterns, the nodes, and the two loads.
  std::map<
      std::tuple<std::vector<std::pair<collectives::PatternUse, Order>>, Order, double, double>,
      const Bundle*>
      pipelines_;
};

}  // namespace astra::simulation
