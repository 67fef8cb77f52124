#include "simulation/lowering/exchanges.hpp"

namespace astra {
namespace {

/// The network without its faults, if NCCL is to plan for it. Null if it has none.
std::shared_ptr<const Topology> build_healthy(const Settings& settings) {
  const Cluster& cluster = settings.cluster;
  if (cluster.network.faults.empty() || !nccl::runs_any(cluster.collectives)) return nullptr;
  return build_sprayed({cluster.network.dimensions});
}

}  // namespace

Exchanges::Exchanges(const Settings& settings, const Topology& topology, ExecutionGraph& graph,
                     Warnings& warnings)
    : sends_by_nccl_{nccl::runs(settings.cluster.collectives, CollectiveKind::all_to_all)},
      unhashed_{settings.cluster.network.routing == Routing::ecmp
                    ? build_sprayed(settings.cluster.network)
                    : nullptr},
      sprayed_{unhashed_ ? *unhashed_ : topology},
      healthy_{build_healthy(settings)},
      nccl_{healthy_ ? *healthy_ : sprayed_, settings.cluster.collectives,
            settings.cluster.npu.name},
      router_{topology, traits_of(settings.backend).whole_messages, graph.fabric},
      table_{topology,
             sprayed_,
             settings.cluster.collectives,
             played_grain(settings),
             settings.seed,
             nccl_,
             router_,
             graph,
             warnings} {}

Mailbox Exchanges::mailbox(NpuId src, NpuId dst, Bytes size, std::uint32_t ranks) {
  const nccl::Send send = sends_by_nccl_ ? nccl_.send(src, dst, size, ranks) : nccl::Send{size};
  return {router_.between(src, dst), send.size, kNone, send.delay, send.rate_cap};
}

}  // namespace astra
