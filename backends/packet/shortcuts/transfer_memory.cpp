#include "backends/packet/shortcuts/transfer_memory.hpp"

#include <utility>

namespace astra::backends {

TransferMemory::TransferMemory(DataPlane& plane, const PacketTransport& transport,
                               const TransferRoutes& routes)
    : plane_{plane}, transport_{transport}, routes_{routes}, tenancies_(plane.ports.size()) {}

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
  if (slot >= guests_.size()) guests_.resize(slot + 1);
  Guest& guest = guests_[slot];
  guest.key = {transfer.footprint, transfer.size, transfer.rate_cap};
  guest.is_lottery = plane_.graph.forwarding == Forwarding::by_flow && ports_.size() > on_one_path;
  guest.is_alone = true;
  guest.ports.clear();
  guest.before.clear();

  transport_.add_coupled_ports(ports_);
  std::vector<std::uint32_t> met;
  for (const std::uint32_t port : ports_) {
    Tenancy& tenancy = tenancies_[port];
    if (tenancy.latest == slot) continue;
    if (tenancy.users++ > 0) guest.is_alone = false;
    if (tenancy.latest != kNone && std::exchange(guests_[tenancy.latest].is_alone, false)) {
      met.push_back(tenancy.latest);
    }
    tenancy.latest = slot;
    guest.ports.push_back(port);
  }
  if (guest.is_alone && !guest.is_lottery) {
    for (const std::uint32_t port : guest.ports) guest.before.push_back(plane_.counts_of(port));
  }
  return met;
}

const TransferMemory::Play* TransferMemory::recall(std::uint32_t slot) const {
  if (!is_alone(slot)) return nullptr;
  const auto found = plays_.find(guests_[slot].key);
  return found != plays_.end() && found->second.is_confirmed ? &found->second : nullptr;
}

void TransferMemory::remember(std::uint32_t slot, Play play) {
  constexpr std::int64_t kAgreement = 400;  // To one part in so many.
  const Guest& guest = guests_[slot];
  if (guest.is_lottery) return;
  for (std::size_t index = 0; index < guest.ports.size(); ++index) {
    play.ports.push_back(plane_.counts_of(guest.ports[index]).since(guest.before[index]));
  }
  // Two plays that met congestion may agree by chance.
  bool is_calm = true;
  for (const PortCounts& counts : play.ports) {
    is_calm = is_calm && counts.tally.signals() == 0;
  }
  const auto [entry, is_new] = plays_.try_emplace(guest.key);
  Play& known = entry->second;
  play.is_confirmed =
      !is_new && is_calm &&
      std::chrono::abs(play.finished - known.finished) <= play.finished / kAgreement;
  known = std::move(play);
}

void TransferMemory::credit(std::uint32_t slot, const Play& play) {
  const Guest& guest = guests_[slot];
  for (std::size_t index = 0; index < guest.ports.size(); ++index) {
    plane_.credit(guest.ports[index], play.ports[index], 1);
  }
  for (const FlowRecord& flow : play.flows) {
    plane_.totals.skipped += plane_.sizes.packets_for(flow.size);
    plane_.totals.delivered.count += flow.size.count;
  }
}

void TransferMemory::leave(std::uint32_t slot) {
  for (const std::uint32_t port : guests_[slot].ports) {
    Tenancy& tenancy = tenancies_[port];
    --tenancy.users;
    if (tenancy.latest == slot) tenancy.latest = kNone;
  }
}

}  // namespace astra::backends
