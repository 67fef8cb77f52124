#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/error.hpp"
#include "astra_core/names.hpp"
#include "astra_core/units.hpp"
#include "astra_core/warnings.hpp"

// A training job's data, the readers that fetch it, and the storage that it comes from.

namespace astra::simulation::storage {

constexpr std::uint32_t kMaxFiles = 1U << 26U;
constexpr std::uint32_t kMaxReadingNodes = 1U << 17U;
constexpr std::uint32_t kMaxTiers = 8;

enum class SizeDistribution : std::uint8_t { normal, lognormal };

constexpr auto kSizeDistributions = std::to_array<Named<SizeDistribution>>({
    {"normal", SizeDistribution::normal},
    {"lognormal", SizeDistribution::lognormal},
});

struct Dataset {
  std::uint32_t files = 100;
  Bytes file_size = 100_MB;  ///< The mean size.
  Bytes size_deviation;
  SizeDistribution size_distribution = SizeDistribution::normal;
  std::vector<Bytes> file_sizes;  ///< If not empty, this replaces the four members above.
  std::uint32_t samples_per_file = 1;
  bool indexed = false;  ///< A sample can be read without those before it, so readers share a file.

  [[nodiscard]] std::uint32_t file_count() const {
    return file_sizes.empty() ? files : static_cast<std::uint32_t>(file_sizes.size());
  }
};

enum class Shuffle : std::uint8_t {
  none,
  local,   ///< A node keeps its files, and reads them in a new order each epoch.
  global,  ///< The files are dealt to the nodes anew each epoch.
};

constexpr auto kShuffles = std::to_array<Named<Shuffle>>({
    {"none", Shuffle::none},
    {"local", Shuffle::local},
    {"global", Shuffle::global},
});

enum class Access : std::uint8_t { read, mmap };

constexpr auto kAccesses = std::to_array<Named<Access>>({
    {"read", Access::read},
    {"mmap", Access::mmap},
});

struct Reader {
  Bytes request_size;            ///< Zero for a whole file.
  std::uint32_t threads = 1;     ///< For each accelerator.
  std::uint32_t interleave = 0;  ///< Open files for each accelerator; zero for one a thread.
  std::uint32_t read_ahead = 0;  ///< In batches.
  Time preprocess_time{};        ///< The time for a sample, on the thread that has read it.
  Shuffle shuffle = Shuffle::none;
  Access access = Access::read;
};

/// The training loop. A count of zero is left open: it is 1 unless a simulated workload says
/// otherwise.
struct TrainingLoop {
  std::uint32_t epochs = 3;
  std::uint32_t max_steps = 0;  ///< The steps of an epoch; zero for all that the dataset has.
  std::uint32_t nodes = 0;
  std::uint32_t accelerators = 0;  ///< In each node.
  std::uint32_t batch = 0;         ///< Samples that each accelerator takes in a step.
  Time compute_per_batch{};
  double target_utilization = 0;
  /// A model's batch, which stands for `batch`: several accelerators may share a sample.
  std::uint32_t global_batch = 0;

  [[nodiscard]] std::uint32_t node_count() const { return nodes == 0 ? 1 : nodes; }
  [[nodiscard]] std::uint32_t node_accelerators() const {
    return accelerators == 0 ? 1 : accelerators;
  }
  /// The samples of one step, over all nodes.
  [[nodiscard]] std::int64_t step_samples() const {
    if (global_batch != 0) return global_batch;
    return std::int64_t{batch == 0 ? 1 : batch} * node_accelerators() * node_count();
  }
  /// What one node reads for so many steps. Its share of one step need not be a whole number.
  [[nodiscard]] std::int64_t node_samples(std::int64_t steps) const {
    return static_cast<std::int64_t>(((__int128_t{steps} * step_samples()) + node_count() - 1) /
                                     node_count());
  }
};

/// A storage tier. Each node has its own device of every tier but the last, which all nodes share.
/// A rate of zero is no limit.
struct Tier {
  std::string name;
  std::optional<Bytes> quota;
  Bandwidth read_bandwidth;  ///< Above zero once the scenario is complete, as is the next.
  Bandwidth write_bandwidth;
  Bandwidth node_bandwidth;    ///< The most that one node reads.
  Bandwidth stream_bandwidth;  ///< The most that one call moves.
  Time latency{};
  Time metadata_latency{};
  double iops = 0;
  double metadata_iops = 0;
  Bytes block_size{INT32_MAX};     ///< The largest call.
  std::uint32_t copy_threads = 0;  ///< Zero if it shares the scenario's.
  Location where;
};

enum class Policy : std::uint8_t { none, monarch, monarch_sharded, stage, lru };

constexpr auto kPolicies = std::to_array<Named<Policy>>({
    {"none", Policy::none},
    {"monarch", Policy::monarch},
    {"monarch-sharded", Policy::monarch_sharded},
    {"stage", Policy::stage},
    {"lru", Policy::lru},
});

struct PageCache {
  Bytes size;  ///< Each node's cache; zero for none.
  Bandwidth bandwidth = 10_GBps;
};

/// What other jobs take of the last tier, as shares of it.
struct OtherJobs {
  double load = 0;
  double deviation = 0;
  Time interval = 60s;  ///< The time between random draws of the load.
};

/// The input of a storage simulation.
struct Scenario {
  std::string name;  ///< The file's or the preset's.
  Dataset dataset;
  Reader reader;
  TrainingLoop training;
  std::vector<Tier> tiers;  ///< The last holds the dataset.
  Policy policy = Policy::monarch;
  std::uint32_t copy_threads = 6;  ///< In each node.
  PageCache page_cache;
  OtherJobs other_jobs;
  std::uint64_t seed = 1;
  std::uint32_t runs = 1;

  std::string step_source;          ///< "llama3-8b on dgx-h100", if the step was simulated.
  std::vector<std::string> inputs;  ///< The files that it was read from.
  Warnings warnings;

  /// The index of the last tier, the parallel file system. It is also the number of local tiers.
  [[nodiscard]] std::uint32_t pfs() const { return static_cast<std::uint32_t>(tiers.size()) - 1; }
  /// Without a local tier every policy is `none`.
  [[nodiscard]] Policy acting_policy() const { return pfs() == 0 ? Policy::none : policy; }
};

/// Fills in the speeds that are missing, with a warning, and refuses what makes no sense.
void complete(Scenario& scenario);

}  // namespace astra::simulation::storage
