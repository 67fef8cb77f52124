#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "simulation/settings/settings.hpp"
#include "validation/comparison.hpp"

// Times of one collective over its sizes, as nccl-tests measures them.

namespace astra::validation::curves {

/// One of the tests of nccl-tests.
struct Test {
  /// Empty for sendrecv, in which each rank sends to the next.
  std::optional<CollectiveKind> collective;
  friend auto operator<=>(const Test&, const Test&) = default;
};

/// Reads "all_reduce", "alltoall", "sendrecv" and so on.
[[nodiscard]] Test parse_test(const Field& field);
[[nodiscard]] std::string_view name_of_test(Test test);

/// One test's measured times over its sizes, and the cluster and NPUs that it ran on.
struct Curve {
  SampleSet measured;  ///< Its times are in seconds.
  Test test;
  simulation::Settings settings;
  std::vector<NpuId> npus;  ///< The NPU of each rank.
  Location where;           ///< The first row of a user's curve.
};

/// The first `per_node` NPUs of each of the first `nodes` nodes, where a node has `node_size` NPUs.
[[nodiscard]] std::vector<NpuId> npus_on(std::uint32_t nodes, std::uint32_t per_node,
                                         std::uint32_t node_size);

/// The seconds that the engine gives for the curve's test at these sizes, under other settings.
[[nodiscard]] std::vector<double> simulate_test(const Curve& curve,
                                                const simulation::Settings& settings,
                                                std::span<const Bytes> sizes);

/// The curve's samples, with what these settings predict.
[[nodiscard]] SampleSet predict(const Curve& curve, const simulation::Settings& settings);

/// The samples from 64 MiB up, where bandwidth decides.
[[nodiscard]] SampleSet large_sizes(SampleSet set);

}  // namespace astra::validation::curves
