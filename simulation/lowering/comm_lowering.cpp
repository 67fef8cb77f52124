#include "simulation/lowering/comm_lowering.hpp"

#include <cmath>

#include "simulation/lowering/ports.hpp"

namespace astra::simulation {

CommLowering::CommLowering(const Settings& settings, const topologies::Topology& topology,
                           ExecutionGraph& graph, Warnings& warnings)
    : sends_by_nccl_{collectives::nccl::runs(settings.cluster.collectives,
                                             CollectiveKind::all_to_all)},
      graph_{graph},
      view_{settings, settings.cluster, &topology, warnings},
      timeline_{settings.cluster.network},
      router_{topology, backends::traits_of(settings.backend).whole_messages, graph.fabric},
      copies_{settings.cluster, topology, router_},
      table_{settings, view_, router_, graph, warnings} {
  attach_ports(settings, graph.fabric);
  if (!backends::traits_of(settings.backend).forwards) router_.follow(timeline_);
}

Connection CommLowering::sink(NpuId npu, workloads::CopyPath path, Bytes size) {
  copies_.add(size32(graph_.connections), npu, path);
  payloads_.push_back(size);
  return {.size = size, .is_sink = true};
}

void CommLowering::finish() {
  graph_.changes = router_.changes();
  copies_.finish(graph_);
}

Connection CommLowering::connection(NpuId src, NpuId dst, Bytes size, std::uint32_t ranks) {
  const collectives::nccl::Send send =
      sends_by_nccl_ ? view_.nccl().send(src, dst, size, ranks) : view_.builder().send(size);
  payloads_.push_back(size);
  return {.footprint = router_.between(src, dst),
          .size = send.size,
          .delay = send.delay,
          .rate_cap = send.rate_cap};
}

void CommLowering::add_traffic(Lowered& lowered, std::span<const std::int64_t> sends) const {
  lowered.links = router_.links();
  lowered.bytes.resize(graph_.fabric.footprint_count());
  lowered.payload.resize(graph_.fabric.footprint_count());
  table_.add_traffic(lowered);
  table_.add_uses(lowered);
  for (std::size_t index = 0; index < sends.size(); ++index) {
    const Connection& connection = graph_.connections[index];
    const auto times = static_cast<double>(sends[index]);
    const double bytes = times * static_cast<double>(payloads_[index].count);
    lowered.bytes[index_of(connection.footprint)] +=
        times * static_cast<double>(connection.size.count);
    lowered.payload[index_of(connection.footprint)].within_node += bytes;
    lowered.payload[index_of(connection.footprint)].between_nodes += bytes;
    if (!connection.is_sink) lowered.sent_bytes += bytes;
    lowered.transfers += times;
  }
  lowered.sent_bytes = std::round(lowered.sent_bytes);
}

}  // namespace astra::simulation
