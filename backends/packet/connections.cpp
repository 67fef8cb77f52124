#include "backends/packet/connections.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/quantity.hpp"

namespace astra::backends {
namespace {

constexpr std::int64_t kMostPackets = 4'000'000'000;

/// A flow's ideal time, as ns-3 has it: a round trip without queues, and the wire bytes at the
/// least rate of the path.
Time time_alone(const DataPlane& plane, const Connection& flow, Bytes size) {
  const std::vector<std::uint32_t> path = plane.path_of(flow);
  Time time = 2 * latency_of(plane.graph, path);
  Bandwidth least = plane.class_of(flow.port).rate;
  for (const std::uint32_t port : path) {
    least = std::min(least, plane.class_of(port).rate);
    time += Bytes{plane.sizes.payload} / plane.class_of(port).rate;
  }
  return checked_sum(time, (size + (Bytes{plane.sizes.header} * flow.packets)) / least);
}

Bytes bytes_of(const PacketStream& stream, Bytes size) {
  if (stream.weight == 1) return size;
  const double bytes = std::round(static_cast<double>(size.count) * stream.weight);
  if (!(bytes < 0x1p63)) throw_size_overflow();
  return {static_cast<std::int64_t>(bytes)};
}

}  // namespace

std::vector<NewConnection> connections_for(const DataPlane& plane, const SplitFootprint& footprint,
                                           const Transfer& transfer, std::uint32_t& serial) {
  const PortGraph& graph = plane.graph;
  const bool is_hashed = graph.forwarding == Forwarding::by_flow;
  // The streams are fed no faster than the cap allows, or than the fluid links can bring the bytes.
  const auto size = static_cast<double>(transfer.size.count);
  double least_seconds = size * footprint.fluid_seconds;
  if (transfer.rate_cap != Bandwidth{}) {
    least_seconds = std::max(least_seconds, to_seconds(transfer.size / transfer.rate_cap));
  }

  std::vector<NewConnection> all;
  for (const PacketStream& stream : footprint.streams) {
    const Bytes bytes = bytes_of(stream, transfer.size);
    const NextHops out = stream.route.out;
    const std::uint32_t ways = is_hashed ? graph.queue_pairs : out.count;
    const std::uint32_t parts = plane.sizes.packets_for(bytes) >= ways ? ways : 1;
    for (std::uint32_t part = 0; part < parts; ++part) {
      const Bytes share{share_of(bytes, part + 1, parts).count -
                        share_of(bytes, part, parts).count};
      const std::int64_t packets = plane.sizes.packets_for(share);
      if (packets > kMostPackets) {
        throw InputError{
            {},
            fmt::format("a message of {} has more than {} packets", format_size(share),
                        format_count(kMostPackets)),
            "check its size, raise transport.packet_payload_size, or use --backend flow"};
      }
      const auto hash = static_cast<std::uint32_t>(mix(mix(0, graph.seed), ++serial));
      const NextHop& first =
          plane.routes[is_hashed || parts == 1 ? out.hashed(hash) : out.first + part];
      Connection flow{.port = first.port,
                      .onward = first.onward,
                      .back = stream.route.back,
                      .hash = hash,
                      .packets = static_cast<std::uint32_t>(packets),
                      .last_payload = static_cast<std::uint32_t>(
                          share.count - ((packets - 1) * plane.sizes.payload)),
                      .holders = 1,
                      .serial = serial,
                      .traffic_class = transfer.traffic_class,
                      .paced_until = plane.now};
      if (packets > 1) {
        flow.pace =
            from_seconds(least_seconds * plane.sizes.payload / static_cast<double>(share.count));
        check_packet_time(checked_product(flow.pace, 8));
      }
      FlowRecord record{.src = stream.src, .dst = stream.dst, .size = share, .start = plane.now};
      if (!graph.transport.fct_output_file.empty()) record.alone = time_alone(plane, flow, share);
      all.push_back(
          {.connection = flow, .record = record, .fluid_latency = stream.route.fluid_latency});
    }
  }
  return all;
}

}  // namespace astra::backends
