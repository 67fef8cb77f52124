#include "backends/packet/packet_network.hpp"

#include <algorithm>
#include <optional>
#include <stdexcept>
#include <utility>
#include <vector>

#include "backends/backend.hpp"
#include "backends/packet/connections.hpp"
#include "backends/packet/link_changes.hpp"
#include "backends/packet/monitor.hpp"
#include "backends/packet/nscc/nscc.hpp"
#include "backends/packet/roce/roce.hpp"
#include "backends/packet/shortcuts/steady_skipper.hpp"
#include "backends/packet/shortcuts/transfer_memory.hpp"

namespace astra::backends {
namespace {

class PacketNetwork final : public Network {
 public:
  explicit PacketNetwork(const Fabric& fabric)
      : routes_{fabric},
        plane_{*fabric.ports(), routes_.table},
        transport_{
            (plane_.graph.transport.kind == TransportKind::roce ? make_roce : make_nscc)(plane_)},
        fluid_{make_network(Backend::flow, routes_.fluid, routes_.fluid_changes)},
        changes_{plane_},
        monitor_{plane_},
        fluid_sizes_(routes_.footprints.size()),
        look_interval_{std::max<Time>(plane_.network_round_trip / 4, 100ns)} {
    if (!plane_.graph.shortcuts) return;
    skipper_.emplace(plane_, *transport_);
    if (plane_.graph.changes.empty()) memory_.emplace(plane_, *transport_, routes_);
  }

  void start(Time now, const Transfer& transfer) override {
    check_packet_time(now);
    plane_.now = now;
    const SplitFootprint& footprint = routes_.footprints[index_of(transfer.footprint)];
    const bool has_packets = !footprint.streams.empty();
    const bool has_fluid =
        !has_packets || footprint.fluid_seconds > 0 || transfer.rate_cap != Bandwidth{};
    const std::uint32_t slot = transfers_.acquire();
    transfers_[slot] = {.transfer = transfer,
                        .start = now,
                        .serial = transfers_[slot].serial + 1,
                        .fluid_unsent = has_fluid,
                        .fluid_unarrived = has_fluid};
    if (has_fluid) {
      fluid_->start(now, {.id = {.owner = slot},
                          .footprint = transfer.footprint,
                          .size = transfer.size,
                          .rate_cap = transfer.rate_cap});
      fluid_sizes_[index_of(transfer.footprint)] += static_cast<double>(transfer.size.count);
    }
    if (!has_packets) return;
    if (open_flows_ == 0) monitor_.resume();
    next_look_ = std::min(next_look_, now + look_interval_);
    if (memory_) {
      for (const std::uint32_t met : memory_->enter(slot, transfer)) {
        if (transfers_[met].recalled != nullptr) catch_up(met);
      }
      if (const TransferMemory::Play* play = memory_->recall(slot)) {
        recall(slot, *play);
        return;
      }
    }
    open_flows(slot);
  }

  void run_ahead(Time until) override {
    if (plane_.events.next() == EventLanes::kNever) return;
    until = std::min(until, fluid_->next_event());
    while (!has_news() && next_packet_event() < until) play_to(until);
  }

  [[nodiscard]] Time next_event() override {
    if (has_news()) return plane_.now;
    const Time next = std::min(next_packet_event(), fluid_->next_event());
    if (next != Time::max()) return next;
    if (open_flows_ == 0) return kNoEvent;
    transport_->explain_stall();
    throw std::logic_error{"flows are open, and no packet moves"};
  }

  [[nodiscard]] NetworkEvents advance_to(Time now) override {
    while (next_packet_event() <= now) play_to(now + Time{1});
    plane_.now = now;
    if (fluid_->next_event() == now) take_fluid(fluid_->advance_to(now));
    std::swap(news_, told_);
    news_.sent.clear();
    news_.arrivals.clear();
    for (Arrival& arrival : told_.arrivals) arrival.time = std::max(arrival.time, now);
    return {.sent = told_.sent, .arrivals = told_.arrivals};
  }

  [[nodiscard]] std::shared_ptr<const NetworkCounters> counters() override {
    std::vector<double> fluid_bytes(plane_.ports.size());
    for (std::uint32_t footprint = 0; footprint < fluid_sizes_.size(); ++footprint) {
      for (const Load& load : routes_.fluid.loads(FootprintId{footprint})) {
        const std::uint32_t port = routes_.fluid_ports[index_of(load.resource)];
        if (port != kNone) fluid_bytes[port] += load.weight * fluid_sizes_[footprint];
      }
    }
    return std::make_shared<const NetworkCounters>(monitor_.finish(fluid_bytes));
  }

 private:
  /// A transfer, from its start until its last connection has closed.
  struct Active {
    Transfer transfer;
    Time start{};
    Time arrival{};  ///< The latest so far, of its flows and its fluid part.
    std::uint32_t serial = 0;
    // Counts of its flows. A transfer that is recalled from memory counts as one flow.
    std::uint32_t unsent = 0;
    std::uint32_t unfinished = 0;
    std::uint32_t open = 0;
    bool fluid_unsent = false;
    bool fluid_unarrived = false;
    bool told_sent = false;
    bool told_arrival = false;
    const TransferMemory::Play* recalled = nullptr;
    TransferMemory::Play play;  ///< How it has gone so far, which is remembered if it stays alone.
  };
  struct OpenFlow {
    std::uint32_t slot = 0;
    FlowRecord record;
    Time fluid_latency{};
  };
  /// What the engine is to be told.
  struct News {
    std::vector<TransferId> sent;
    std::vector<Arrival> arrivals;
  };

  [[nodiscard]] bool has_news() const { return !news_.sent.empty() || !news_.arrivals.empty(); }

  [[nodiscard]] Time next_packet_event() const {
    const EventLanes::Key key = plane_.events.next();
    if (key == EventLanes::kNever) return Time::max();
    check_packet_time(EventLanes::time_of(key));
    return EventLanes::time_of(key);
  }

  /// Plays some of the events before `until`, of which there is one at least.
  void play_to(Time until) {
    const Time next = next_packet_event();
    if (next >= next_look_) {
      plane_.now = next;
      next_look_ = next + look_interval_;
      monitor_.sample(size32(flows_));
      if (skipper_) skipper_->look();
    }
    transport_->play(std::min(until, next_look_));
    take_reports();
  }

  void open_flows(std::uint32_t slot) {
    Active& active = transfers_[slot];
    const std::vector<NewConnection> fresh = connections_for(
        plane_, routes_.footprints[index_of(active.transfer.footprint)], active.transfer, serial_);
    active.unsent = active.unfinished = active.open = size32(fresh);
    open_flows_ += std::ssize(fresh);
    for (const auto& [connection, record, fluid_latency] : fresh) {
      const std::uint32_t id = plane_.connections.acquire();
      plane_.connections[id] = connection;
      if (id >= flows_.size()) flows_.resize(id + 1);
      flows_[id] = {.slot = slot, .record = record, .fluid_latency = fluid_latency};
      if (skipper_) skipper_->note_open(id);
      transport_->open(id);
    }
  }

  void take_reports() {
    using Kind = PlaneReport::Kind;
    for (const auto& [kind, subject, detail] : plane_.reports) {
      if (kind == Kind::skip_end) {
        skipper_->end_skip(subject, detail);
      } else if (kind == Kind::link_change) {
        if (skipper_) skipper_->dissolve_all();
        changes_.apply(subject);
      } else if (kind == Kind::recalled) {
        if (transfers_[subject].serial == detail) go_on_recalling(subject);
      } else {
        take_flow_report(kind, subject);
      }
    }
    plane_.reports.clear();
  }

  void take_flow_report(PlaneReport::Kind kind, std::uint32_t connection) {
    using Kind = PlaneReport::Kind;
    OpenFlow& flow = flows_[connection];
    Active& active = transfers_[flow.slot];
    const Time now = plane_.now;
    if (kind == Kind::sent) {
      --active.unsent;
      active.play.sent = now - active.start;
    } else if (kind == Kind::finished) {
      --active.unfinished;
      flow.record.finish = now;
      active.play.finished = now - active.start;
      active.play.arrived =
          std::max(active.play.arrived, active.play.finished + flow.fluid_latency);
      active.arrival = std::max(active.arrival, active.start + active.play.arrived);
    } else if (kind == Kind::acknowledged) {
      flow.record.acknowledged = now;
      monitor_.add_flow(flow.record, active.transfer.traffic_class);
      if (memory_ && memory_->is_alone(flow.slot)) {
        active.play.flows.push_back(moved(flow.record, -active.start));
      }
    } else {
      if (skipper_) skipper_->note_close(connection);
      plane_.connections.release(connection);
      --open_flows_;
      if (--active.open == 0 && memory_) {
        if (memory_->is_alone(flow.slot)) memory_->remember(flow.slot, std::move(active.play));
        memory_->leave(flow.slot);
      }
    }
    tell(flow.slot);
  }

  void take_fluid(const NetworkEvents& progress) {
    for (const TransferId id : progress.sent) {
      transfers_[id.owner].fluid_unsent = false;
      tell(id.owner);
    }
    for (const auto& [id, time] : progress.arrivals) {
      Active& active = transfers_[id.owner];
      active.fluid_unarrived = false;
      active.arrival = std::max(active.arrival, time);
      tell(id.owner);
    }
  }

  /// Adds to the news what has become true of a transfer, and forgets it when nothing is left.
  void tell(std::uint32_t slot) {
    Active& active = transfers_[slot];
    if (active.unsent > 0 || active.fluid_unsent) return;
    if (!std::exchange(active.told_sent, true)) news_.sent.push_back(active.transfer.id);
    if (active.unfinished > 0 || active.fluid_unarrived) return;
    if (!std::exchange(active.told_arrival, true)) {
      news_.arrivals.push_back(
          {.id = active.transfer.id, .time = checked_sum(active.arrival, active.transfer.delay)});
    }
    if (active.open == 0) transfers_.release(slot);
  }

  [[nodiscard]] static FlowRecord moved(FlowRecord flow, Time time) {
    flow.start += time;
    flow.finish += time;
    flow.acknowledged += time;
    return flow;
  }

  void recall(std::uint32_t slot, const TransferMemory::Play& play) {
    Active& active = transfers_[slot];
    active.recalled = &play;
    active.unsent = active.unfinished = active.open = 1;
    for (const Time after : {play.sent, play.finished}) {
      plane_.schedule(active.start + after, PacketEventKind::recalled, slot, active.serial);
    }
  }

  void go_on_recalling(std::uint32_t slot) {
    Active& active = transfers_[slot];
    if (std::exchange(active.unsent, 0) == 0) {
      const TransferMemory::Play& play = *std::exchange(active.recalled, nullptr);
      active.unfinished = active.open = 0;
      active.arrival = std::max(active.arrival, active.start + play.arrived);
      for (const FlowRecord& flow : play.flows) {
        monitor_.add_flow(moved(flow, active.start), active.transfer.traffic_class);
      }
      memory_->credit(slot, play);
      memory_->leave(slot);
    }
    tell(slot);
  }

  /// A transfer that was being recalled is about to meet another. It has been alone so far, so it
  /// can be played from its start until now on a clock of its own.
  void catch_up(std::uint32_t slot) {
    Active& active = transfers_[slot];
    active.recalled = nullptr;
    ++active.serial;
    const Time now = std::exchange(plane_.now, active.start);
    EventLanes others = std::exchange(plane_.events, EventLanes{plane_.events.delays()});
    open_flows(slot);
    while (next_packet_event() < now) {
      transport_->play(now);
      take_reports();
    }
    others.insert(plane_.events.extract([](const auto&) { return true; }), {});
    plane_.events = std::move(others);
    plane_.now = now;
  }

  TransferRoutes routes_;
  DataPlane plane_;
  std::unique_ptr<PacketTransport> transport_;
  std::unique_ptr<Network> fluid_;
  LinkChanges changes_;
  PacketMonitor monitor_;
  std::optional<SteadySkipper> skipper_;
  std::optional<TransferMemory> memory_;
  std::vector<double> fluid_sizes_;  ///< By footprint: the sum of its transfers' sizes.
  Pool<Active> transfers_;
  std::vector<OpenFlow> flows_;  ///< By connection.
  std::int64_t open_flows_ = 0;
  std::uint32_t serial_ = 0;
  Time look_interval_;
  Time next_look_ = Time::max();  ///< When the monitor and the skipper next see the network.
  News news_;
  News told_;
};

}  // namespace

std::unique_ptr<Network> make_packet_network(const Fabric& fabric) {
  if (fabric.ports() == nullptr) throw std::logic_error{"a packet network needs a port graph"};
  return std::make_unique<PacketNetwork>(fabric);
}

}  // namespace astra::backends
