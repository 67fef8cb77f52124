#include "backends/flow/changing_network.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include "backends/no_route.hpp"

namespace astra::backends {
namespace {

/// The lane phase in the id under which the inner network knows a tracked transfer. The message in
/// that id is then the transfer's slot.
constexpr std::uint32_t kTrackedPhase = kNone - 1;

std::set<Time> times_of_change(const Fabric& fabric, const FabricChanges& changes,
                               FootprintId footprint) {
  std::set<Time> times;
  std::set<FootprintId> routes{footprint};
  if (const auto found = changes.routes.find(footprint); found != changes.routes.end()) {
    for (const auto& [time, route] : found->second) {
      times.insert(time);
      routes.insert(route);
    }
  }
  for (const FootprintId route : routes) {
    for (const Load& load : fabric.loads(route)) {
      const auto found = changes.capacities.find(load.resource);
      if (found == changes.capacities.end()) continue;
      for (const Since<Bandwidth>& change : found->second) times.insert(change.time);
    }
  }
  return times;
}

}  // namespace

ChangingFlowNetwork::ChangingFlowNetwork(const Fabric& fabric, const FabricChanges& changes,
                                         FlowNetwork::Sharing sharing)
    : fabric_{fabric}, states_(fabric.footprint_count()), network_{add_states(changes), sharing} {}

const Fabric& ChangingFlowNetwork::add_states(const FabricChanges& changes) {
  for (std::uint32_t index = 0; index < states_.size(); ++index) {
    const FootprintId footprint{index};
    if (!changes.touch(fabric_, footprint)) continue;
    State last{.route = footprint, .played = footprint};
    states_[index] = last;
    for (const Time time : times_of_change(fabric_, changes, footprint)) {
      const State state = state_at(changes, footprint, time);
      if (std::exchange(last, state) != state)
        changes_.push_back({.time = time, .footprint = footprint, .state = state});
    }
  }
  std::ranges::stable_sort(changes_, {}, &Change::time);
  return fabric_;
}

ChangingFlowNetwork::State ChangingFlowNetwork::state_at(const FabricChanges& changes,
                                                         FootprintId footprint, Time time) {
  const auto detours = changes.routes.find(footprint);
  const FootprintId route =
      detours == changes.routes.end() ? footprint : value_at(detours->second, time, footprint);
  std::vector<Load> loads{fabric_.loads(route).begin(), fabric_.loads(route).end()};
  std::vector<ResourceId> slowed;
  for (Load& load : loads) {
    const auto found = changes.capacities.find(load.resource);
    if (found == changes.capacities.end() || load.weight == 0) continue;
    const Resource usual = fabric_.resource(load.resource);
    const Bandwidth capacity = value_at(found->second, time, usual.capacity);
    if (capacity == Bandwidth{}) return {.route = route};
    if (capacity == usual.capacity) continue;
    const auto [entry, is_new] = slowed_resources_.try_emplace({load.resource, capacity});
    if (is_new)
      entry->second = fabric_.add_resource({.capacity = capacity, .latency = usual.latency});
    load.resource = slowed.emplace_back(entry->second);
  }
  if (slowed.empty()) return {.route = route, .played = route};
  const auto [entry, is_new] = slowed_footprints_.try_emplace({route, std::move(slowed)});
  if (is_new) entry->second = fabric_.add_footprint(loads, fabric_.latency(route));
  return {.route = route, .played = entry->second};
}

void ChangingFlowNetwork::start(Time now, const Transfer& transfer) {
  apply_changes(now);
  if (!states_[index_of(transfer.footprint)]) {
    network_.start(now, transfer);
    return;
  }
  const std::uint32_t slot = tracked_.acquire();
  tracked_[slot].transfer = transfer;
  ++tracked_count_;
  launch(now, slot);
}

void ChangingFlowNetwork::launch(Time now, std::uint32_t slot) {
  Tracked& tracked = tracked_[slot];
  const State state = states_[index_of(tracked.transfer.footprint)].value_or(State{});
  tracked.route = state.route;
  if (!state.played && tracked.transfer.size > Bytes{}) {
    waiting_.push_back(slot);
    return;
  }
  Transfer leg = tracked.transfer;
  leg.id = {.owner = leg.id.owner, .lane_phase = kTrackedPhase, .message = slot};
  leg.footprint = state.played.value_or(state.route);
  network_.start(now, leg);
}

void ChangingFlowNetwork::apply_changes(Time now) {
  now_ = now;
  if (next_change_ == changes_.size() || changes_[next_change_].time > now) return;
  std::set<FootprintId> changed;
  for (; next_change_ < changes_.size() && changes_[next_change_].time <= now; ++next_change_) {
    const Change& change = changes_[next_change_];
    states_[index_of(change.footprint)] = change.state;
    changed.insert(change.footprint);
  }
  if (tracked_count_ == 0) return;
  std::vector<std::uint32_t> moving = std::exchange(waiting_, {});
  const auto is_changed = [&](TransferId id) {
    return id.lane_phase == kTrackedPhase &&
           changed.contains(tracked_[id.message].transfer.footprint);
  };
  for (const auto& [id, left] : network_.withdraw(now, is_changed)) {
    Tracked& tracked = tracked_[id.message];
    count(tracked, {tracked.transfer.size.count - left.count});
    tracked.transfer.size = left;
    moving.push_back(id.message);
  }
  for (const std::uint32_t slot : moving) launch(now, slot);
}

Time ChangingFlowNetwork::next_event() {
  const Time next = network_.next_event();
  if (tracked_count_ > 0 && next_change_ < changes_.size()) {
    return std::min(next, changes_[next_change_].time);
  }
  if (!waiting_.empty()) refuse_lost_route(now_);
  return next;
}

NetworkEvents ChangingFlowNetwork::advance_to(Time now) {
  sent_.clear();
  arrivals_.clear();
  if (network_.next_event() == now) {
    // A fluid's arrival is certain just when its last byte is sent.
    for (auto [id, time] : network_.advance_to(now).arrivals) {
      if (id.lane_phase == kTrackedPhase) {
        const Tracked& tracked = tracked_[id.message];
        count(tracked, tracked.transfer.size);
        tracked_.release(id.message);
        --tracked_count_;
        id = tracked.transfer.id;
      }
      sent_.push_back(id);
      arrivals_.push_back({.id = id, .time = time});
    }
  }
  apply_changes(now);
  return {.sent = sent_, .arrivals = arrivals_};
}

void ChangingFlowNetwork::count(const Tracked& tracked, Bytes moved) {
  const FootprintId usual = tracked.transfer.footprint;
  detours_.add({.footprint = usual,
                .from = usual,
                .to = tracked.route,
                .bytes = static_cast<double>(moved.count)});
}

}  // namespace astra::backends
