#pragma once

#include <numeric>
#include <set>

#include "astra_core/random.hpp"
#include "collectives/synthesis/synthesize.hpp"

namespace astra::collectives::synthesis::testing {

using namespace topologies;

/// A topology, and a group of all its NPUs or of some.
struct Bench {
  explicit Bench(const NetworkSpec& spec, const std::vector<NpuId>& some = {})
      : topology{build_topology(spec, 1)},
        sockets{LinkChart{*topology}},
        peers{sockets, some.empty() ? everyone(topology->npu_count()) : some} {}

  static std::vector<NpuId> everyone(std::uint32_t count) {
    std::vector<NpuId> npus(count);
    for (std::uint32_t npu = 0; npu < count; ++npu) npus[npu] = NpuId{npu};
    return npus;
  }

  /// With chunks of 1 MB, which take 1 ms at 1 GB/s.
  [[nodiscard]] Synthesized make(CollectiveKind kind, std::uint32_t chunks,
                                 const SearchOptions& search = {Effort::fast},
                                 std::uint32_t root = 0) const {
    const Bytes size = 1_MB * Task{kind, peers.members(), chunks}.blocks();
    return synthesize(peers, {kind, size, root, chunks, 0, search});
  }

  std::shared_ptr<const Topology> topology;
  Sockets sockets;
  Peers peers;
};

inline NetworkSpec graph_network(LinkGraph graph) {
  DimensionSpec dimension{.shape = Shape::graph, .size = graph.npus};
  dimension.graph = std::make_shared<const LinkGraph>(std::move(graph));
  return {{dimension}};
}

inline DimensionSpec plain(Shape shape, std::uint32_t size, std::vector<std::uint32_t> sides = {}) {
  return {"", shape, size, std::move(sides), 1_GBps, BandwidthOf::link, Time{}};
}

inline NetworkSpec one_way_ring(std::uint32_t npus, Time latency = {}) {
  LinkGraph graph{npus};
  for (std::uint32_t npu = 0; npu < npus; ++npu) {
    graph.edges.push_back({npu, (npu + 1) % npus, 1_GBps, latency});
  }
  return graph_network(std::move(graph));
}

/// A one-way ring in a random order, and `extra` tries at more links. All are uneven.
inline NetworkSpec random_graph(Random& random, std::uint32_t npus, std::uint32_t extra) {
  std::vector<std::uint32_t> order(npus);
  std::iota(order.begin(), order.end(), 0U);
  random.shuffle(order);
  std::set<std::pair<std::uint32_t, std::uint32_t>> pairs;
  for (std::uint32_t at = 0; at < npus; ++at) pairs.emplace(order[at], order[(at + 1) % npus]);
  for (std::uint32_t count = 0; count < extra; ++count) {
    const std::uint32_t src = random.below(npus);
    pairs.emplace(src, (src + 1 + random.below(npus - 1)) % npus);
  }
  LinkGraph graph{npus};
  for (const auto& [src, dst] : pairs) {
    const Bandwidth rate{std::int64_t{1'000'000'000} << random.below(3)};
    graph.edges.push_back({src, dst, rate, 300us * random.below(3)});
  }
  return graph_network(std::move(graph));
}

}  // namespace astra::collectives::synthesis::testing
