#include "backends/packet/shortcuts/transfer_memory.hpp"

#include <utility>

namespace astra::backends {

TransferMemory::TransferMemory(DataPlane& plane, const PacketTransport& transport,
                               const TransferRoutes& routes)
    : plane_{plane}, transport_{transport}, routes_{routes}, users_(plane.ports.size()) {}

std::vector<std::uint32_t> TransferMemory::enter(std::uint32_t slot, const Transfer& transfer) {
  const std::vector<PacketStream>& streams =
      routes_.footprints[index_of(transfer.footprint)].streams;
  ports_.clear();
  std::size_t on_one_path = 0;
  for (const PacketStream& stream : streams) {
    for (const NextHops hops : {stream.route.out, stream.route.back}) {
      plane_.routes.add_ports(hops, ports_);
      for (NextHops at = hops; at.count > 0; at = plane_.routes[at.first].onward) ++on_one_path;
    }
  }
  if (slot >= transfers_.size()) transfers_.resize(slot + 1);
  Active& active = transfers_[slot];
  active.key = {transfer.footprint, transfer.size, transfer.rate_cap};
  active.is_hashed = plane_.graph.forwarding == Forwarding::by_flow && ports_.size() > on_one_path;
  active.is_alone = true;
  active.ports.clear();
  active.before.clear();

  transport_.add_coupled_ports(ports_);
  std::vector<std::uint32_t> met;
  for (const std::uint32_t port : ports_) {
    PortUsers& users = users_[port];
    if (users.latest == slot) continue;
    if (users.count++ > 0) active.is_alone = false;
    if (users.latest != kNone && std::exchange(transfers_[users.latest].is_alone, false)) {
      met.push_back(users.latest);
    }
    users.latest = slot;
    active.ports.push_back(port);
  }
  if (active.is_alone && !active.is_hashed) {
    for (const std::uint32_t port : active.ports) active.before.push_back(plane_.counts_of(port));
  }
  return met;
}

const TransferMemory::Play* TransferMemory::recall(std::uint32_t slot) const {
  if (!is_alone(slot)) return nullptr;
  const auto found = plays_.find(transfers_[slot].key);
  return found != plays_.end() && found->second.is_confirmed ? &found->second : nullptr;
}

void TransferMemory::remember(std::uint32_t slot, Play play) {
  constexpr std::int64_t kAgreement = 400;  // To one part in so many.
  const Active& active = transfers_[slot];
  if (active.is_hashed) return;
  for (std::size_t index = 0; index < active.ports.size(); ++index) {
    play.ports.push_back(plane_.counts_of(active.ports[index]).since(active.before[index]));
  }
  // Two plays that met congestion may agree by chance.
  bool is_calm = true;
  for (const PortCounts& counts : play.ports) {
    is_calm = is_calm && counts.tally.signals() == 0;
  }
  const auto [entry, is_new] = plays_.try_emplace(active.key);
  Play& known = entry->second;
  play.is_confirmed =
      !is_new && is_calm &&
      std::chrono::abs(play.finished - known.finished) <= play.finished / kAgreement;
  known = std::move(play);
}

void TransferMemory::credit(std::uint32_t slot, const Play& play) {
  const Active& active = transfers_[slot];
  for (std::size_t index = 0; index < active.ports.size(); ++index) {
    plane_.credit(active.ports[index], play.ports[index], 1);
  }
  for (const FlowRecord& flow : play.flows) {
    plane_.totals.skipped += plane_.sizes.packets_for(flow.size);
    plane_.totals.delivered.count += flow.size.count;
  }
}

void TransferMemory::leave(std::uint32_t slot) {
  for (const std::uint32_t port : transfers_[slot].ports) {
    PortUsers& users = users_[port];
    --users.count;
    if (users.latest == slot) users.latest = kNone;
  }
}

}  // namespace astra::backends
