#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/warnings.hpp"
#include "search/bandwidth/problem/problem.hpp"
#include "topologies/network_spec.hpp"

// Readers of LIBRA's four kinds of file: network, cost model, communicator and workload.

namespace astra::search::bandwidth {

/// A layer's passes: forward, input gradient and weight gradient.
constexpr std::size_t kPasses = 3;

struct LibraNetwork {
  /// A cluster of that shape, as YAML in braces. Its dimensions are named B1, B2 and so on.
  std::string cluster;
  std::vector<std::string> cost_names;  ///< By dimension; none if the file has none.
};

/// Reads LIBRA's network file. Returns nothing for another kind of network file.
[[nodiscard]] std::optional<LibraNetwork> read_libra_network(const std::string& path,
                                                             Warnings& warnings);

/// Reads the network's cost as a function of its split. `names` are the dimensions' entries in the
/// file.
[[nodiscard]] Linear read_cost_model(const std::string& path,
                                     const topologies::NetworkSpec& network,
                                     std::span<const std::string> names);

/// LIBRA's communicator file. For each pass, it has the size of that pass's groups in each
/// dimension, which is 1 in a dimension that the pass does not use.
using Communicator = std::array<std::vector<std::uint32_t>, kPasses>;

/// Reads a communicator file, and refuses one that does not fit the network.
[[nodiscard]] Communicator read_communicator(const std::string& path,
                                             const topologies::NetworkSpec& network,
                                             Warnings& warnings);

/// One pass of one layer: its compute, and the collective that follows.
struct LayerPass {
  double compute = 0;  ///< In ns.
  std::optional<CollectiveKind> collective;
  /// The bytes that one NPU holds at the start. For an all-gather, that is its own shard.
  double bytes = 0;
};
using LayerPasses = std::array<LayerPass, kPasses>;

/// Reads a workload, and refuses one without layers.
[[nodiscard]] std::vector<LayerPasses> read_layers(const std::string& path);

/// Whether `read_layers` accepts the file.
[[nodiscard]] bool is_libra_workload(const std::string& path);

}  // namespace astra::search::bandwidth
