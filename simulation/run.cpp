#include "simulation/run.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "simulation/analysis/counted.hpp"
#include "simulation/analysis/explain.hpp"
#include "simulation/analysis/recorded.hpp"
#include "simulation/analysis/stall.hpp"
#include "simulation/analysis/timeline.hpp"
#include "simulation/lowering/tasks.hpp"
#include "simulation/reduce.hpp"
#include "simulation/run_limits.hpp"
#include "workloads/loops.hpp"

namespace astra::simulation {

using topologies::Topology;

namespace {

std::vector<AxisUse> traffic_of(const Settings& settings, const Topology& topology,
                                std::span<const PlacedJob> jobs, std::span<const LinkUse> links) {
  std::vector<AxisUse> axes = axis_use(topology, links);
  if (settings.cluster.network.routing == topologies::Routing::ecmp) {
    const auto sprayed = topologies::build_sprayed(settings.cluster.network);
    Warnings repeated;
    const Lowered even = lower(settings, *sprayed, jobs, repeated);
    count_collisions(
        links, axis_use(*sprayed, link_use(*sprayed, even.graph.fabric, even.links, even.bytes)),
        axes);
  }
  return axes;
}

JobResult result_of(const PlacedJob& placed, std::uint32_t first_rank, const Playback& playback) {
  const auto times_of = [&](Rank rank) { return playback.times_of(first_rank + rank); };
  const workloads::Workload& workload = *placed.workload;
  JobResult job{.name = placed.job->name, .programs = size32(workload.programs)};
  std::vector<Time> host_waits;
  std::vector<std::int64_t> nodes;
  for (const auto& program : workload.programs) {
    Time& waits = host_waits.emplace_back();
    for (std::uint32_t node = 0; node < program->ops.size() && !program->fusions.empty(); ++node) {
      waits +=
          program->dependencies.runs(node) * host_wait(*program, program->ops[node], *placed.job);
    }
    nodes.push_back(workloads::op_count(*program));
  }
  job.ranks.reserve(placed.npus.size());
  for (Rank rank = 0; rank < placed.npus.size(); ++rank) {
    const RankTimes times = times_of(rank);
    const Time exposed = std::accumulate(times.exposed.begin(), times.exposed.end(), Time{});
    // The engine books a fused node whole to the device.
    const double slowness = playback.lowered.graph.ranks[first_rank + rank].slowness;
    const Time host =
        std::min(scaled(host_waits[workload.ranks[rank].program], slowness), times.compute);
    job.ranks.push_back({.finish = times.finish,
                         .compute = times.compute - host,
                         .exposed_communication = exposed,
                         .idle = times.finish - times.compute - exposed - times.host,
                         .in_calls = times.in_calls,
                         .computing_in_calls = times.computing_in_calls,
                         .host = host + times.host});
    if (times.finish > job.time()) job.last_rank = rank;
    job.ops += nodes[workload.ranks[rank].program];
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

/// Message by message, a collective with a root need not wait for its last member. It has, only if
/// its bytes had the time to cross its busiest link since.
void set_least_waits(Lowered& lowered) {
  ExecutionGraph& graph = lowered.graph;
  LinkLoad load{graph.fabric};
  for (std::uint32_t index = 0; index < lowered.use_of.size(); ++index) {
    if (graph.schedule_of(index).joint ||
        !has_root(lowered.collectives[lowered.use_of[index]].kind)) {
      continue;
    }
    Collective& collective = graph.collectives[index];
    load.add(graph.routes_of(index), lowered.route_bytes[collective.schedule]);
    collective.least_wait = from_seconds(load.take_busiest()) - 1ns;
  }
}

}  // namespace

PreparedRun::PreparedRun(const Settings& settings, const Topology& topology,
                         std::span<const PlacedJob> jobs)
    : settings_{settings},
      topology_{topology},
      jobs_{jobs},
      known_{.backend = settings.backend, .grain = played_grain(settings)} {
  refuse_too_large(jobs);
  lowered_ = lower(settings, topology, jobs, known_.warnings);
  known_.npus = size32(lowered_.graph.ranks);
  known_.idle_npus = topology.npu_count() - known_.npus;
  known_.collectives = lowered_.collectives;
  std::ranges::stable_sort(known_.collectives, std::greater{}, &CollectiveUse::bytes);
  links_ =
      link_use(topology, lowered_.graph.fabric, lowered_.links, lowered_.bytes, lowered_.payload);
  known_.sent_bytes = lowered_.sent_bytes;
  known_.axes = traffic_of(settings, topology, jobs, links_);
  set_least_waits(lowered_);
  add_collective_shortcuts(settings, lowered_);
}

void PreparedRun::set_speeds(std::span<const double> speeds) {
  auto rank = lowered_.graph.ranks.begin();
  for (const PlacedJob& job : jobs_) {
    for (const NpuId npu : job.npus) rank++->slowness = 1 / speeds[index_of(npu)];
  }
}

Result PreparedRun::play(const Details* details, const OnProgress& progress) const {
  const ReducedRun run{settings_, lowered_.graph,
                       settings_.shortcuts ? Reduction::all : Reduction::none};
  refuse_too_long(settings_, lowered_, run);
  CollectiveTimes collective_times{run.graph()};
  PlayOptions options{.keeps_paths = details != nullptr};
  if (details != nullptr && details->collectives) options.observers.push_back(&collective_times);
  std::optional<RecordingWatch> watch;
  if (details != nullptr && jobs_[0].workload->recording) {
    options.observers.push_back(&watch.emplace(*jobs_[0].workload, run));
  }
  const auto [outcome, counters, detoured] = run.play(options, progress);
  if (!outcome.succeeded()) {
    // Without shortcuts, the failure names real ranks and their nodes.
    report_stall(jobs_,
                 ReducedRun{settings_, lowered_.graph, Reduction::none}.play({}, progress).outcome);
  }

  Result result = known_;
  result.counters = counters;
  result.not_folded_because = run.not_folded_because();
  result.simulated_ranks = size32(outcome.ranks);
  result.gang_size = run.graph().gangs.members;
  result.simulated_ops = outcome.tasks;
  result.transfers = outcome.transfers;
  result.remembered_collectives = outcome.remembered_collectives;
  std::vector<LinkUse> counted;
  if (counters) {
    counted = use_counters(*counters, result.axes);
  } else if (!detoured.empty()) {
    counted = links_;
    move_detoured(topology_, lowered_.graph.fabric, detoured, lowered_.bytes, lowered_.payload,
                  counted, result.axes);
  }
  const Playback playback{topology_, jobs_,  lowered_, links_, counted.empty() ? links_ : counted,
                          run,       outcome};
  std::uint32_t first_rank = 0;
  for (const PlacedJob& job : jobs_) {
    result.jobs.push_back(result_of(job, first_rank, playback));
    first_rank += size32(job.npus);
  }
  if (details != nullptr) {
    result.explanation = explain(playback, result, collective_times, *details);
    if (details->timeline) {
      result.explanation.timeline =
          make_timeline(settings_, playback, result.jobs[0], *details, progress);
    }
    if (watch) result.explanation.recorded = watch->compare(result.jobs[0].time());
  }
  return result;
}

Result run_jobs(const Settings& settings, const Topology& topology, std::span<const PlacedJob> jobs,
                const Details* details, const OnProgress& progress) {
  return PreparedRun{settings, topology, jobs}.play(details, progress);
}

}  // namespace astra::simulation
