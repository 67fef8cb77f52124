#include "simulation/run.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "astra_core/engine/engine.hpp"
#include "simulation/analysis/link_use.hpp"
#include "simulation/analysis/stall.hpp"
#include "simulation/lowering/fold.hpp"
#include "simulation/lowering/lockstep.hpp"

namespace astra {
namespace {

/// About an hour's work.
constexpr double kMaxTransfers = 3e10;

Outcome play_on(const ExecutionGraph& graph, Backend backend, bool remember) {
  const auto network = make_network(backend, graph.fabric);
  const auto spare = remember ? make_network(backend, graph.fabric) : nullptr;
  return play(graph, *network, spare.get());
}

/// Notes in `result` which shortcuts were taken. A folded run that fails is played again in full,
/// so that the failure names real ranks.
Outcome play_with_shortcuts(const Settings& settings, Lowered& lowered, Result& result) {
  const bool remember = settings.shortcuts && settings.backend == Backend::analytical;
  if (!settings.shortcuts) {
    result.not_folded_because = "shortcuts are off";
  } else if (result.grain == Grain::messages) {
    result.not_folded_because = "the grain is messages";
  } else if (const auto folding = fold(lowered.graph, settings.backend == Backend::flow);
             const auto* folded = std::get_if<Folded>(&folding)) {
    Outcome outcome = play_on(folded->graph, settings.backend, remember);
    if (outcome.succeeded()) {
      result.simulated_ranks = size32(outcome.ranks);
      const std::vector<RankTimes> kept = std::exchange(outcome.ranks, {});
      outcome.ranks.reserve(folded->rank_of.size());
      for (const std::uint32_t rank : folded->rank_of) outcome.ranks.push_back(kept[rank]);
      return outcome;
    }
  } else {
    result.not_folded_because = std::get<std::string_view>(folding);
  }

  if (remember) {
    add_stand_ins(lowered.graph);
  } else if (lowered.transfers > kMaxTransfers) {
    throw InputError{{},
                     fmt::format("this run has {:.2g} transfers, and the limit is {:.0g}",
                                 lowered.transfers, kMaxTransfers),
                     "use --grain phases on the flow or the analytical backend, or fewer chunks"};
  }
  result.simulated_ranks = size32(lowered.graph.ranks);
  return play_on(lowered.graph, settings.backend, remember);
}

std::vector<AxisUse> traffic_of(const Settings& settings, const Topology& topology,
                                std::span<const PlacedJob> jobs, const Lowered& lowered) {
  const std::vector<LinkUse> links = link_use(lowered.graph.fabric, lowered.links, lowered.bytes);
  std::vector<AxisUse> axes = axis_use(topology, links);
  if (settings.cluster.network.routing == Routing::ecmp) {
    const auto sprayed = build_sprayed(settings);
    Warnings repeated;
    const Lowered even = lower(settings, *sprayed, jobs, repeated);
    count_collisions(topology, links,
                     axis_use(*sprayed, link_use(even.graph.fabric, even.links, even.bytes)), axes);
  }
  return axes;
}

JobResult result_of(const PlacedJob& placed, std::span<const RankTimes> ranks) {
  const Workload& workload = *placed.workload;
  JobResult job{.name = placed.job->name, .programs = size32(workload.programs)};
  job.ranks.reserve(ranks.size());
  for (Rank rank = 0; rank < ranks.size(); ++rank) {
    const RankTimes& times = ranks[rank];
    const Time exposed = std::accumulate(times.exposed.begin(), times.exposed.end(), Time{});
    job.ranks.push_back(
        {times.finish, times.compute, exposed, times.finish - times.compute - exposed});
    if (times.finish > job.time()) job.last_rank = rank;
    job.nodes += std::ssize(workload.programs[workload.ranks[rank].program]->nodes);
  }
  job.exposed = ranks[job.last_rank].exposed;
  job.hidden = ranks[job.last_rank].hidden;
  return job;
}

}  // namespace

std::shared_ptr<const Topology> build_sprayed(const Settings& settings) {
  NetworkSpec network = settings.cluster.network;
  network.routing = Routing::spray;
  return build_topology(network, settings.seed);
}

Result run_jobs(const Settings& settings, const Topology& topology, std::span<const PlacedJob> jobs,
                const Details&) {
  Result result{.backend = settings.backend, .grain = played_grain(settings)};
  Lowered lowered = lower(settings, topology, jobs, result.warnings);
  result.npus = size32(lowered.graph.ranks);
  result.idle_npus = topology.npu_count() - result.npus;
  result.collectives = std::move(lowered.collectives);
  result.axes = traffic_of(settings, topology, jobs, lowered);

  const Outcome outcome = play_with_shortcuts(settings, lowered, result);
  if (!outcome.succeeded()) report_stall(jobs, outcome);
  result.transfers = outcome.transfers;
  result.remembered_collectives = outcome.remembered_collectives;
  std::span ranks = outcome.ranks;
  for (const PlacedJob& job : jobs) {
    result.jobs.push_back(result_of(job, ranks.first(job.npus.size())));
    ranks = ranks.subspan(job.npus.size());
  }
  return result;
}

}  // namespace astra
