#include "simulation/lowering/lockstep.hpp"

#include <algorithm>
#include <map>
#include <optional>
#include <tuple>
#include <unordered_map>

#include "simulation/lowering/fingerprint.hpp"

namespace astra::simulation {
namespace {

/// A schedule for one member, and for each of its routes the members' routes that it stands for.
struct Lockstep {
  std::shared_ptr<const LoweredSchedule> schedule;
  std::vector<std::vector<std::uint32_t>> routes;
};

/// Appends step `offset` of all members as one step, if they are alike and exchange only in it.
bool merge_step(const LoweredSchedule& schedule, const LoweredSchedule::Phase& phase,
                std::uint32_t offset, LoweredSchedule::Phase& merged, Lockstep& lockstep) {
  const LoweredSchedule::Step& model = phase.steps[offset];
  const std::uint32_t length = phase.first_step[1];
  std::vector<std::uint32_t> routes;
  for (std::uint32_t member = 0; member < schedule.members; ++member) {
    const LoweredSchedule::Step& step = phase.steps[phase.first_step[member] + offset];
    if (std::tie(step.delay, step.send_count, step.arrivals, step.repeat) !=
        std::tie(model.delay, model.send_count, model.send_count, model.repeat)) {
      return false;
    }
    for (const LoweredSchedule::Send& send :
         std::span{phase.sends}.subspan(step.first_send, step.send_count)) {
      const LoweredSchedule::Send& like = phase.sends[model.first_send];
      if (send.step % length != offset || send.acknowledged != kNone ||
          std::tie(send.size, send.rate_cap, send.delay) !=
              std::tie(like.size, like.rate_cap, like.delay)) {
        return false;
      }
      routes.push_back(send.route);
    }
  }
  const std::uint32_t sends = routes.empty() ? 0 : 1;
  merged.steps.push_back({.delay = model.delay,
                          .first_send = size32(merged.sends),
                          .send_count = sends,
                          .arrivals = sends,
                          .repeat = model.repeat});
  if (!routes.empty()) {
    LoweredSchedule::Send& send = merged.sends.emplace_back(phase.sends[model.first_send]);
    send.route = size32(lockstep.routes);
    send.step = offset;
    lockstep.routes.push_back(std::move(routes));
  }
  return true;
}

/// Merges all members into one, if they take like steps. Only the built-in patterns have steps
/// without acknowledgements, and there a member's steps follow one another, so the merged ones do
/// too.
std::optional<Lockstep> merge_members(const LoweredSchedule& schedule) {
  if (schedule.joint) return std::nullopt;
  Lockstep lockstep;
  LoweredSchedule one{.joint = true,
                      .members = 1,
                      .queues = schedule.queues,
                      .active = schedule.active,
                      .lane_phases = schedule.lane_phases};
  for (const LoweredSchedule::Phase& phase : schedule.phases) {
    const std::uint32_t length = phase.first_step[1];
    for (std::uint32_t member = 0; member < schedule.members; ++member) {
      if (phase.first_step[member + 1] - phase.first_step[member] != length) return std::nullopt;
    }
    LoweredSchedule::Phase merged{
        .first_step = {0, length}, .queue = phase.queue, .priority = phase.priority};
    std::vector<Dependencies::Edge> chain;
    for (std::uint32_t offset = 0; offset < length; ++offset) {
      if (!merge_step(schedule, phase, offset, merged, lockstep)) return std::nullopt;
      if (offset > 0) chain.push_back({offset - 1, offset});
    }
    merged.order = {length, chain};
    one.phases.push_back(std::move(merged));
  }
  one.routes = size32(lockstep.routes);
  lockstep.schedule = std::make_shared<const LoweredSchedule>(std::move(one));
  return lockstep;
}

/// A footprint for each route of the equivalent, on one link of each kind; none if they differ.
std::optional<std::vector<FootprintId>> merge_routes(const Lockstep& lockstep,
                                                     std::span<const FootprintId> routes,
                                                     Fabric& fabric) {
  std::vector<std::map<ResourceId, double>> totals(lockstep.routes.size());
  std::unordered_map<ResourceId, std::uint64_t> kinds;
  for (std::size_t step = 0; step < totals.size(); ++step) {
    for (const std::uint32_t route : lockstep.routes[step]) {
      for (const Load& load : fabric.loads(routes[route]))
        totals[step][load.resource] += load.weight;
    }
    for (const auto& [resource, weight] : totals[step]) {
      std::uint64_t& kind =
          kinds.try_emplace(resource, fingerprint(fabric.resource(resource))).first->second;
      kind = mix_weight(mix(kind, step), weight);
    }
  }
  const auto likeness = [&](std::uint32_t route) {
    std::uint64_t sum = mix_count(0, fabric.latency(routes[route]).count());
    for (const Load& load : fabric.loads(routes[route])) {
      sum += mix_weight(kinds.at(load.resource), load.weight);
    }
    return sum;
  };
  for (const std::vector<std::uint32_t>& step : lockstep.routes) {
    const std::uint64_t first = likeness(step[0]);
    for (const std::uint32_t route : step) {
      if (likeness(route) != first) return std::nullopt;
    }
  }

  std::unordered_map<std::uint64_t, ResourceId> representatives;
  std::vector<FootprintId> footprints;
  for (std::size_t step = 0; step < totals.size(); ++step) {
    std::vector<Load> loads;
    for (const auto& [resource, weight] : totals[step]) {
      if (representatives.try_emplace(kinds.at(resource), resource).first->second == resource) {
        loads.push_back({resource, weight});
      }
    }
    footprints.push_back(
        fabric.add_footprint(loads, fabric.latency(routes[lockstep.routes[step][0]])));
  }
  return footprints;
}

}  // namespace

void add_lockstep_equivalents(ExecutionGraph& graph) {
  std::vector<std::vector<std::uint32_t>> users(graph.schedules.size());
  for (std::uint32_t index = 0; index < graph.collectives.size(); ++index) {
    users[graph.collectives[index].schedule].push_back(index);
  }
  for (std::size_t schedule = 0; schedule < users.size(); ++schedule) {
    // Fixed rounds with few repetitions take no longer to work out than an equivalent does to find.
    std::erase_if(users[schedule], [&](std::uint32_t index) {
      const std::uint32_t rounds = graph.collectives[index].rounds;
      return rounds != kNone &&
             std::ranges::all_of(graph.rounds[rounds].rounds,
                                 [](const FixedRounds::Round& round) { return round.repeat < 32; });
    });
    if (users[schedule].empty()) continue;
    const std::optional<Lockstep> lockstep = merge_members(*graph.schedules[schedule]);
    if (!lockstep) continue;
    graph.schedules.push_back(lockstep->schedule);
    for (const std::uint32_t index : users[schedule]) {
      const auto routes = merge_routes(*lockstep, graph.routes_of(index), graph.fabric);
      if (!routes) continue;
      graph.collectives[index].lockstep = size32(graph.collectives);
      graph.collectives.push_back(
          {.schedule = size32(graph.schedules) - 1, .first_route = size32(graph.routes)});
      graph.routes.insert(graph.routes.end(), routes->begin(), routes->end());
    }
  }
}

}  // namespace astra::simulation
