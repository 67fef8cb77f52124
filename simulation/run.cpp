#include "simulation/run.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "astra_core/engine/engine.hpp"
#include "simulation/analysis/counted.hpp"
#include "simulation/analysis/explain.hpp"
#include "simulation/analysis/link_use.hpp"
#include "simulation/analysis/stall.hpp"
#include "simulation/lowering/fold.hpp"
#include "simulation/lowering/lockstep.hpp"
#include "simulation/lowering/tasks.hpp"

namespace astra {
namespace {

/// About an hour's work.
constexpr double kMaxTransfers = 3e10;
/// About 10 GB of the engine's records.
constexpr std::int64_t kMaxTasks = 400'000'000;

bool remembers(const Settings& settings) {
  return settings.shortcuts && !traits_of(settings.backend).shares_links;
}

Outcome play_graph(const Settings& settings, const ExecutionGraph& graph, Result& result,
                   const OnProgress& progress) {
  std::int64_t tasks = 0;
  for (const RankSetup& rank : graph.ranks) tasks += std::ssize(graph.programs[rank.program].tasks);
  if (tasks > kMaxTasks) {
    throw InputError{
        {},
        fmt::format("this run has {} nodes to play, and the limit is {}", format_count(tasks),
                    format_count(kMaxTasks)),
        "give a model a smaller --global-batch; or let ranks that are alike be folded: "
        "use --grain phases on the flow or the analytical backend, without "
        "--no-shortcuts or --speed-spread"};
  }
  const auto network = make_network(settings.backend, graph.fabric);
  const auto spare = remembers(settings) ? make_network(settings.backend, graph.fabric) : nullptr;
  Outcome outcome = play(graph, *network, spare.get(), progress);
  result.counters = network->counters();
  return outcome;
}

/// The folded graph, if shortcuts are on and it can be folded. Otherwise notes in `result` why not.
std::optional<Folded> try_folding(const Settings& settings, const ExecutionGraph& graph,
                                  Result& result) {
  if (!settings.shortcuts) {
    result.not_folded_because = "shortcuts are off";
  } else if (result.grain == Grain::messages) {
    result.not_folded_because = "the grain is messages";
  } else if (!traits_of(settings.backend).folds) {
    result.not_folded_because = "on this backend, ranks that are alike take different times";
  } else {
    auto folding = fold(graph, traits_of(settings.backend).shares_links);
    if (auto* folded = std::get_if<Folded>(&folding)) return std::move(*folded);
    result.not_folded_because = std::get<std::string_view>(folding);
  }
  return std::nullopt;
}

Outcome play_in_full(const Settings& settings, Lowered& lowered, Result& result,
                     const OnProgress& progress) {
  double transfers = lowered.transfers;
  if (remembers(settings)) {
    // At the least, each collective that has no stand-in is played once.
    const std::size_t collectives = lowered.graph.collectives.size();
    add_stand_ins(lowered.graph);
    transfers = 0;
    for (const Collective& collective : std::span{lowered.graph.collectives}.first(collectives)) {
      if (collective.stand_in == kNone) transfers += lowered.plan_transfers[collective.plan];
    }
  }
  if (transfers > kMaxTransfers) {
    throw InputError{{},
                     fmt::format("this run has {:.2g} transfers, and the limit is {:.0g}",
                                 transfers, kMaxTransfers),
                     "use --grain phases on the flow or the analytical backend, or fewer chunks"};
  }
  return play_graph(settings, lowered.graph, result, progress);
}

std::vector<AxisUse> traffic_of(const Settings& settings, const Topology& topology,
                                std::span<const PlacedJob> jobs, std::span<const LinkUse> links) {
  std::vector<AxisUse> axes = axis_use(topology, links);
  if (settings.cluster.network.routing == Routing::ecmp) {
    const auto sprayed = build_sprayed(settings.cluster.network);
    Warnings repeated;
    const Lowered even = lower(settings, *sprayed, jobs, repeated);
    count_collisions(
        links, axis_use(*sprayed, link_use(*sprayed, even.graph.fabric, even.links, even.bytes)),
        axes);
  }
  return axes;
}

JobResult result_of(const PlacedJob& placed, std::uint32_t first_rank, const Playback& playback) {
  const auto times_of = [&](Rank rank) -> const RankTimes& {
    return playback.outcome.ranks[playback.played_rank(first_rank + rank)];
  };
  const Workload& workload = *placed.workload;
  JobResult job{.name = placed.job->name, .programs = size32(workload.programs)};
  std::vector<Time> host_waits(workload.programs.size());
  for (std::size_t index = 0; index < host_waits.size(); ++index) {
    const Program& program = *workload.programs[index];
    for (const Node& node : program.nodes)
      host_waits[index] += host_wait(program, node, *placed.job);
  }
  job.ranks.reserve(placed.npus.size());
  for (Rank rank = 0; rank < placed.npus.size(); ++rank) {
    const RankTimes& times = times_of(rank);
    const Time exposed = std::accumulate(times.exposed.begin(), times.exposed.end(), Time{});
    // The engine books a fused node whole to the device.
    const double slowness = playback.lowered.graph.ranks[first_rank + rank].slowness;
    const Time host =
        std::min(scaled(host_waits[workload.ranks[rank].program], slowness), times.compute);
    job.ranks.push_back({.finish = times.finish,
                         .compute = times.compute - host,
                         .exposed_communication = exposed,
                         .idle = times.finish - times.compute - exposed,
                         .in_calls = times.in_calls,
                         .computing_in_calls = times.computing_in_calls,
                         .host = host});
    if (times.finish > job.time()) job.last_rank = rank;
    job.nodes += std::ssize(workload.programs[workload.ranks[rank].program]->nodes);
  }
  const auto busy = [](const RankResult& rank) { return rank.finish - rank.idle; };
  const auto busiest = std::ranges::max_element(job.ranks, {}, busy);
  job.busiest_rank = busy(*busiest) - busy(job.ranks[job.last_rank]) > job.time() / 20
                         ? static_cast<Rank>(busiest - job.ranks.begin())
                         : job.last_rank;
  job.last = {times_of(job.last_rank).exposed, times_of(job.last_rank).hidden};
  job.busiest = {times_of(job.busiest_rank).exposed, times_of(job.busiest_rank).hidden};
  return job;
}

}  // namespace

Result run_jobs(const Settings& settings, const Topology& topology, std::span<const PlacedJob> jobs,
                const Details* details, const OnProgress& progress) {
  Result result{.backend = settings.backend, .grain = played_grain(settings)};
  Lowered lowered = lower(settings, topology, jobs, result.warnings);
  result.npus = size32(lowered.graph.ranks);
  result.idle_npus = topology.npu_count() - result.npus;
  result.collectives = lowered.collectives;
  std::ranges::stable_sort(result.collectives, std::greater{}, &CollectiveUse::bytes);
  const std::vector<LinkUse> links =
      link_use(topology, lowered.graph.fabric, lowered.links, lowered.bytes, lowered.payload);
  result.sent_bytes = lowered.sent_bytes;
  result.axes = traffic_of(settings, topology, jobs, links);

  std::optional<Folded> folded = try_folding(settings, lowered.graph, result);
  Outcome outcome = folded ? play_graph(settings, folded->graph, result, progress)
                           : play_in_full(settings, lowered, result, progress);
  if (folded && !outcome.succeeded()) {
    folded.reset();  // So that the failure names real ranks.
    outcome = play_in_full(settings, lowered, result, progress);
  }
  if (!outcome.succeeded()) report_stall(jobs, outcome);
  result.simulated_ranks = size32(outcome.ranks);
  result.transfers = outcome.transfers;
  result.remembered_collectives = outcome.remembered_collectives;

  const Playback playback{topology, jobs, lowered, links, folded ? &*folded : nullptr, outcome};
  std::uint32_t first_rank = 0;
  for (const PlacedJob& job : jobs) {
    result.jobs.push_back(result_of(job, first_rank, playback));
    first_rank += size32(job.npus);
  }
  if (details != nullptr) result.explanation = explain(playback, result, *details);
  use_counters(result);
  return result;
}

}  // namespace astra
