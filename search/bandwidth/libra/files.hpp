#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/warnings.hpp"
#include "search/bandwidth/problem/problem.hpp"
#include "topologies/network_spec.hpp"

// LIBRA's four kinds of file.

namespace astra::search::bandwidth {

/// Forward, input gradient and weight gradient.
constexpr std::size_t kPasses = 3;

struct LibraNetwork {
  /// A cluster of that shape, as YAML in braces. Its dimensions are named B1, B2 and so on.
  std::string cluster;
  std::vector<std::string> cost_names;  ///< By dimension; none if the file has none.
};

/// Nothing if it is another kind of network file.
[[nodiscard]] std::optional<LibraNetwork> read_libra_network(const std::string& path,
                                                             Warnings& warnings);

/// `names` are the dimensions' entries in the file.
[[nodiscard]] Linear read_cost_model(const std::string& path,
                                     const topologies::NetworkSpec& network,
                                     std::span<const std::string> names);

/// By pass: the size of its groups in each dimension, which is 1 where it has none.
using Communicator = std::array<std::vector<std::uint32_t>, kPasses>;

/// Refuses one that does not fit the network.
[[nodiscard]] Communicator read_communicator(const std::string& path,
                                             const topologies::NetworkSpec& network,
                                             Warnings& warnings);

struct LayerPass {
  double compute = 0;  ///< In ns.
  std::optional<CollectiveKind> collective;
  double bytes = 0;  ///< That one NPU holds at the start: of an all-gather, its own shard.
};
using LayerPasses = std::array<LayerPass, kPasses>;

/// At least one layer.
[[nodiscard]] std::vector<LayerPasses> read_layers(const std::string& path);

/// Whether `read_layers` takes it.
[[nodiscard]] bool is_libra_workload(const std::string& path);

}  // namespace astra::search::bandwidth
