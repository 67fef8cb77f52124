#include "simulation/planning/timed_run.hpp"

#include <memory>
#include <stdexcept>
#include <utility>

#include "astra_core/engine/engine.hpp"
#include "simulation/lowering/wired_schedule.hpp"

namespace astra::simulation::parallelism {

RoleProgram::RoleProgram(workloads::StageProgram made, const Job& job, const Cluster& cluster)
    : groups{std::move(made.groups)},
      peers{std::move(made.peers)},
      lowered{lower_program(std::make_shared<const workloads::Program>(std::move(made.program)),
                            job, cluster)} {}

void TimedRun::add_rank(const RoleProgram& program, double slowness, const Seconds& seconds,
                        const Peers& peers) {
  graph_.ranks.push_back({.program = size32(graph_.programs),
                          .first_call = size32(graph_.calls),
                          .first_endpoint = size32(graph_.endpoints),
                          .slowness = slowness});
  graph_.programs.push_back(program.lowered.graph);
  tasks_ += static_cast<std::size_t>(program.lowered.graph.dependencies->total_runs());
  add_calls(program, seconds);
  add_endpoints(program, seconds, peers);
}

void TimedRun::add_calls(const RoleProgram& program, const Seconds& seconds) {
  const std::uint32_t first_group = size32(graph_.communicator_sizes);
  graph_.communicator_sizes.resize(first_group + program.groups.size(), 1);
  for (const LoweredProgram::CallSite& site : program.lowered.calls) {
    graph_.calls.push_back(
        {.communicator = first_group + site.group, .collective = size32(graph_.collectives)});
    graph_.collectives.push_back({.schedule = size32(graph_.schedules)});
    graph_.schedules.push_back(
        lower_delay(from_seconds(seconds(program.groups[site.group], site.request)))
            .lowered_schedule);
  }
}

void TimedRun::add_endpoints(const RoleProgram& program, const Seconds& seconds,
                             const Peers& peers) {
  if (graph_.fabric.footprint_count() == 0) graph_.fabric.add_footprint({}, {});
  const Rank rank = size32(graph_.ranks) - 1;
  for (const LoweredProgram::Endpoint& endpoint : program.lowered.endpoints) {
    const workloads::Role role = program.role_of(endpoint);
    if (endpoint.copy) {
      graph_.endpoints.push_back(size32(graph_.connections));
      graph_.connections.push_back(
          {.delay = from_seconds(seconds(role, {.size = endpoint.carried})), .is_sink = true});
      continue;
    }
    const auto [other, tag] = peers(role);
    const Rank receiver = endpoint.sends ? other : rank;
    const auto [entry, is_new] = connections_.try_emplace(
        {endpoint.sends ? rank : other, receiver, tag, endpoint.size}, size32(graph_.connections));
    if (is_new) graph_.connections.push_back({.receiver = receiver});
    if (endpoint.sends) {
      graph_.connections[entry->second].delay =
          from_seconds(seconds(role, {.size = endpoint.carried}));
    }
    graph_.endpoints.push_back(entry->second);
  }
}

std::vector<double> TimedRun::finishes() const {
  const Outcome outcome =
      play(graph_, *backends::make_network(backends::Backend::analytical, graph_.fabric));
  if (!outcome.succeeded()) throw std::logic_error{"a generated step stalls"};
  std::vector<double> seconds;
  seconds.reserve(outcome.ranks.size());
  for (const RankTimes& rank : outcome.ranks) seconds.push_back(to_seconds(rank.finish));
  return seconds;
}

}  // namespace astra::simulation::parallelism
