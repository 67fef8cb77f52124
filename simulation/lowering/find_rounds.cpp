#include "simulation/lowering/find_rounds.hpp"

#include <algorithm>
#include <cmath>
#include <optional>
#include <utility>

#include "astra_core/hash.hpp"
#include "backends/sending_time.hpp"

namespace astra::simulation {
namespace {

using LoweredPhase = LoweredSchedule::Phase;

std::span<const LoweredSchedule::Send> sends_of(const LoweredPhase& phase,
                                                const LoweredSchedule::Step& step) {
  return std::span{phase.sends}.subspan(step.first_send, step.send_count);
}

/// Whether the n-th steps of all members form a round: each follows the one before, and they send
/// only to each other. Multiplies `reach` by the most members that can so hear of one.
bool has_rounds(const LoweredPhase& phase, std::uint32_t members, double& reach) {
  const std::uint32_t length = phase.step_count(0);
  for (std::uint32_t member = 0; member < members; ++member) {
    if (phase.step_count(member) != length) return false;
  }
  for (std::uint32_t index = 0; index < phase.steps.size(); ++index) {
    const LoweredSchedule::Step& step = phase.steps[index];
    const std::uint32_t offset = index % length;
    const auto next = phase.order.successors(index);
    const bool chained =
        offset + 1 == length ? next.empty() : next.size() == 1 && next[0] == index + 1;
    // A repetition counts its arrivals, so with two senders it might take two from the same one.
    if (!chained || step.repeat != phase.steps[offset].repeat ||
        step.arrivals != phase.steps[offset].arrivals || (step.repeat > 1 && step.arrivals > 1)) {
      return false;
    }
    for (const LoweredSchedule::Send& send : sends_of(phase, step)) {
      if (send.step % length != offset || send.acknowledged != kNone) return false;
    }
    if (index < length) reach *= std::pow(1.0 + step.arrivals, step.repeat);
  }
  return true;
}

/// Whether every phase has rounds, through which each member hears of all. The routes that one step
/// uses must also always be used together, so that they fall free together.
bool has_rounds(const LoweredSchedule& schedule) {
  if (schedule.joint || schedule.lanes() > 1) return false;
  double reach = 1;
  std::vector<std::uint64_t> company(schedule.routes);
  for (const LoweredSchedule::LanePhase& lane_phase : schedule.lane_phases) {
    const LoweredPhase& phase = schedule.phases[lane_phase.phase];
    if (!has_rounds(phase, schedule.members, reach)) return false;
    for (const LoweredSchedule::Step& step : phase.steps) {
      std::uint64_t routes = 1;
      for (const auto& send : sends_of(phase, step)) routes += mix(1, send.route);
      for (const auto& send : sends_of(phase, step)) {
        const std::uint64_t before = std::exchange(company[send.route], routes);
        if (before != 0 && before != routes) return false;
      }
    }
  }
  return reach >= schedule.members;
}

class RoundTimer {
 public:
  explicit RoundTimer(const Fabric& fabric)
      : fabric_{fabric}, all_(fabric.resources().size()), together_(all_.size()) {}

  std::optional<FixedRounds> time(const LoweredSchedule& schedule,
                                  std::span<const FootprintId> routes) {
    routes_ = routes;
    for (const FootprintId route : routes) add(route, all_);
    FixedRounds fixed{.routes = schedule.routes};
    const bool are_fixed = std::ranges::all_of(
        schedule.lane_phases, [&](const LoweredSchedule::LanePhase& lane_phase) {
          return add_rounds(schedule.phases[lane_phase.phase], schedule.members, fixed);
        });
    for (const FootprintId route : routes) clear(route, all_);
    return are_fixed ? std::optional{std::move(fixed)} : std::nullopt;
  }

 private:
  void add(FootprintId route, std::vector<double>& weights) const {
    for (const Load& load : fabric_.loads(route)) weights[index_of(load.resource)] += load.weight;
  }
  void clear(FootprintId route, std::vector<double>& weights) const {
    for (const Load& load : fabric_.loads(route)) weights[index_of(load.resource)] = 0;
  }

  bool add_rounds(const LoweredPhase& phase, std::uint32_t members, FixedRounds& fixed) {
    for (std::uint32_t offset = 0; offset < phase.step_count(0); ++offset) {
      FixedRounds::Round round{.repeat = phase.steps[offset].repeat};
      round.messages.reserve(std::size_t{members} * phase.steps[offset].arrivals);
      for (std::uint32_t member = 0; member < members; ++member) {
        const LoweredSchedule::Step& step = phase.steps[phase.first_step[member] + offset];
        round.delays.push_back(step.delay);
        if (!add_messages(phase, step, round)) return false;
      }
      Time longest{};
      for (const FixedRounds::Message& message : round.messages) {
        longest = std::max(longest, checked_sum(message.sending, message.lag));
      }
      longest = checked_sum(longest, std::ranges::max(round.delays));
      fixed.longest = checked_sum(fixed.longest, checked_product(longest, round.repeat));
      fixed.rounds.push_back(std::move(round));
    }
    return true;
  }

  /// Adds a step's messages to a round. False if one's time depends on what else is in flight.
  bool add_messages(const LoweredPhase& phase, const LoweredSchedule::Step& step,
                    FixedRounds::Round& round) {
    const auto sends = sends_of(phase, step);
    for (const auto& send : sends) add(routes_[send.route], together_);
    bool each_alone = true;
    bool alike = true;
    for (const auto& send : sends) {
      const FootprintId route = routes_[send.route];
      double own = 0;  // Seconds a byte, as are the next two.
      double beside_step = 0;
      double beside_all = 0;
      const Load* narrowest = nullptr;
      for (const Load& load : fabric_.loads(route)) {
        const std::size_t link = index_of(load.resource);
        const double pace =
            1 / static_cast<double>(fabric_.resources()[link].capacity.bytes_per_second);
        own = std::max(own, load.weight * pace);
        beside_step = std::max(beside_step, together_[link] * pace);
        if (all_[link] * pace <= beside_all) continue;
        beside_all = all_[link] * pace;
        narrowest = &load;
      }
      Time sending = backends::capped_time(send.size, send.rate_cap);
      if (narrowest != nullptr) {
        sending = std::max(sending,
                           backends::sending_time(send.size, all_[index_of(narrowest->resource)],
                                                  fabric_.resource(narrowest->resource).capacity));
      }
      constexpr double kRounding = 1 + 1e-12;
      each_alone = each_alone && beside_all <= kRounding * own;
      alike = alike && beside_all <= kRounding * beside_step && send.size == sends[0].size &&
              (&send == sends.data() || sending == round.messages.back().sending);
      round.messages.push_back({sending, checked_sum(fabric_.latency(route), send.delay),
                                step.member, phase.steps[send.step].member, send.route});
    }
    for (const auto& send : sends) clear(routes_[send.route], together_);
    return each_alone || alike;
  }

  const Fabric& fabric_;
  std::span<const FootprintId> routes_;
  // By resource, and zero between uses: the weights of all routes, and of one step's.
  std::vector<double> all_;
  std::vector<double> together_;
};

}  // namespace

void add_fixed_rounds(Lowered& lowered) {
  ExecutionGraph& graph = lowered.graph;
  std::vector<bool> in_rounds;
  in_rounds.reserve(graph.schedules.size());
  for (const auto& schedule : graph.schedules) in_rounds.push_back(has_rounds(*schedule));
  if (std::find(in_rounds.begin(), in_rounds.end(), true) == in_rounds.end()) return;
  RoundTimer timer{graph.fabric};
  for (std::uint32_t index = 0; index < lowered.use_of.size(); ++index) {
    Collective& collective = graph.collectives[index];
    // Some members of a collective with a root need not wait for the others.
    if (!in_rounds[collective.schedule] ||
        has_root(lowered.collectives[lowered.use_of[index]].kind)) {
      continue;
    }
    auto rounds = timer.time(graph.schedule_of(index), graph.routes_of(index));
    if (!rounds) continue;
    collective.rounds = size32(graph.rounds);
    graph.rounds.push_back(std::move(*rounds));
  }
}

}  // namespace astra::simulation
