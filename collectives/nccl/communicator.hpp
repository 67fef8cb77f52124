#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "topologies/topology.hpp"

namespace astra::collectives::nccl {

/// A list of members or nodes. Communicators that are alike share each such list.
using Places = std::shared_ptr<const std::vector<std::uint32_t>>;

/// What NCCL finds out when it sets a group up. A node is a group of the network's first dimension,
/// or of a graph's first side. Rates are nominal, in bytes a second, and latencies are those of the
/// links, in seconds.
struct Communicator {
  std::uint32_t members = 0;
  Places first_members;  ///< The first member of each node, and then the member count.
  Places node_of;        ///< The node of each member.
  std::uint32_t largest_node = 0;
  std::uint32_t smallest_node = 0;
  /// For each channel, the members in the order of its ring. Each node's stay together, and the
  /// channels enter a node at as many members as the smallest node has, each with its own NIC.
  std::vector<Places> channels;
  bool switch_reduces = false;

  /// The rate at which a GPU sends on all the rings; infinite for one GPU a node.
  double nvlink_rate = 0;
  /// The rate at which the rings enter the smallest node; infinite for one node.
  double network_rate = 0;
  double nvlink_latency = 0;
  double mean_network_latency = 0;  ///< The mean latency from a node to the next.
  double longest_network_latency = 0;

  [[nodiscard]] std::uint32_t nodes() const { return size32(*first_members) - 1; }
};

/// Surveys a group as NCCL does. `npus` are at least two, with those of each node together.
[[nodiscard]] Communicator set_up(const topologies::Topology& topology,
                                  std::span<const NpuId> npus);

}  // namespace astra::collectives::nccl
