#pragma once

#include <cstdint>
#include <vector>

#include "astra_core/parallel.hpp"
#include "search/parallelism/space.hpp"
#include "simulation/result.hpp"
#include "workloads/transformer/planning/choice.hpp"

// The fastest ways to train a model that fit in memory.

namespace astra::parallelism {

struct SearchOptions {
  std::uint32_t wanted = 5;  ///< Plans to return.
  double usable_memory = kUsableMemory;
  /// A plan has no open value for ZeRO, as it has for the other choices.
  bool hold_zero = false;
};

/// A plan that was simulated.
struct Trial {
  Choices choices;
  Time time{};
  Time lower_bound{};
  Bytes peak_memory;
  RankResult last_rank;
  Throughput throughput;
  RunEstimate run;
  std::string bottleneck;
  Warnings warnings;
};

struct Found {
  Model model;
  Machine machine;
  Bytes usable_memory;  ///< Zero if the NPU's is unknown.
  /// Fastest first: the best plan of each of the best splits. Where the request leaves fewer splits
  /// than plans are wanted, simply the best plans.
  std::vector<std::pair<Plan, Trial>> best;
  /// All that fit and that no bound rules out, fastest first.
  std::vector<Trial> contenders;
  std::int64_t plans = 0;  ///< In the space.
  Warnings warnings;
};

/// Branch and bound over the plans of `Space`, on `settings.threads` threads, which change nothing
/// in what is found. Throws an InputError if no plan fits.
[[nodiscard]] Found find_plans(const Settings& settings, const SearchOptions& options,
                               const OnProgress& progress = no_progress);

}  // namespace astra::parallelism
