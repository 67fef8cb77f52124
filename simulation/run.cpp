#include "simulation/run.hpp"

#include <algorithm>
#include <numeric>
#include <optional>
#include <utility>

#include "simulation/analysis/counted.hpp"
#include "simulation/analysis/explain.hpp"
#include "simulation/analysis/link_use.hpp"
#include "simulation/analysis/recorded.hpp"
#include "simulation/analysis/stall.hpp"
#include "simulation/analysis/timeline.hpp"
#include "simulation/lowering/lowered_link_use.hpp"
#include "simulation/lowering/placement.hpp"
#include "simulation/lowering/tasks.hpp"
#include "simulation/reduce.hpp"
#include "simulation/run_limits.hpp"
#include "workloads/loops.hpp"

namespace astra::simulation {

using topologies::Topology;

namespace {

/// Under ECMP, the jobs are routed again with spraying, to count the links that hashes made busier.
std::vector<AxisUse> traffic_of(const Settings& settings, const Topology& topology,
                                std::span<const PlacedJob> jobs, std::span<const LinkUse> links) {
  std::vector<AxisUse> axes = axis_use(topology, links);
  if (settings.cluster.network.routing == topologies::Routing::ecmp) {
    const auto sprayed = topologies::build_sprayed(settings.cluster.network);
    Warnings repeated;
    const Lowered even = lower(settings, *sprayed, jobs, repeated,
                               shifts_for(Slicing::alike, settings, *sprayed, jobs));
    count_collisions(links, axis_use(*sprayed, link_use_of(*sprayed, even)), axes);
  }
  return axes;
}

JobResult result_of(const PlacedJob& placed, std::uint32_t first_rank,
                    std::span<const double> speeds, const Playback& playback) {
  const auto times_of = [&](Rank rank) { return playback.times_of(first_rank + rank); };
  const workloads::Workload& workload = *placed.workload;
  JobResult job{.name = placed.job->name, .programs = size32(workload.programs)};
  std::vector<Time> host_waits;
  std::vector<std::int64_t> ops;
  for (const auto& program : workload.programs) {
    Time& waits = host_waits.emplace_back();
    for (std::uint32_t op = 0; op < program->ops.size() && !program->fusions.empty(); ++op) {
      waits += program->dependencies.runs(op) * host_wait(*program, program->ops[op], *placed.job);
    }
    ops.push_back(workloads::op_count(*program));
  }
  job.ranks.reserve(placed.npus.size());
  for (Rank rank = 0; rank < placed.npus.size(); ++rank) {
    const RankTimes times = times_of(rank);
    const Time exposed = std::accumulate(times.exposed.begin(), times.exposed.end(), Time{});
    // The engine books a fused operation to the device, with its waits for the host.
    const double slowness = 1 / speeds[index_of(placed.npus[rank])];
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
    job.ops += ops[workload.ranks[rank].program];
  }
  const auto busy = [](const RankResult& rank) { return rank.finish - rank.idle; };
  const auto busiest = std::ranges::max_element(job.ranks, {}, busy);
  job.busiest_rank = busy(*busiest) - busy(job.ranks[job.last_rank]) > job.time() / 20
                         ? static_cast<Rank>(busiest - job.ranks.begin())
                         : job.last_rank;
  job.last = {.exposed = times_of(job.last_rank).exposed, .hidden = times_of(job.last_rank).hidden};
  job.busiest = {.exposed = times_of(job.busiest_rank).exposed,
                 .hidden = times_of(job.busiest_rank).hidden};
  return job;
}

/// Message by message, a collective with a root need not wait for its last member. A member
/// counts as having waited only if the bytes had the time to cross the busiest link since then.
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

struct PreparedRun::Prepared {
  Result known;  ///< All of a result that does not depend on time.
  Lowered lowered;
  std::vector<LinkUse> links;
};

const std::shared_ptr<PreparedRun::Prepared>& PreparedRun::prepare(Slicing slicing) {
  std::shared_ptr<Prepared>& prepared = prepared_[index_of(slicing)];
  if (prepared) return prepared;
  std::vector<Shift> shifts = shifts_for(slicing, settings_, topology_, jobs_);
  if (shifts.empty() && slicing != Slicing::whole) return prepared = prepare(Slicing::whole);
  refuse_too_large(jobs_, orbit_size(shifts));
  Result known{.backend = settings_.backend, .grain = played_grain(settings_)};
  Lowered lowered = lower(settings_, topology_, jobs_, known.warnings, std::move(shifts));
  if (!can_play(slicing, lowered)) {
    lowered = {};
    return prepared = prepare(Slicing::whole);
  }

  for (const PlacedJob& job : jobs_) known.npus += size32(job.npus);
  known.idle_npus = topology_.npu_count() - known.npus;
  known.collectives = lowered.collectives;
  std::ranges::stable_sort(known.collectives, std::greater{}, &CollectiveUse::bytes);
  std::vector<LinkUse> links = link_use_of(topology_, lowered);
  known.sent_bytes = lowered.sent_bytes;
  known.axes = traffic_of(settings_, topology_, jobs_, links);
  set_least_waits(lowered);
  add_collective_shortcuts(settings_, lowered);
  prepared = std::make_shared<Prepared>(Prepared{
      .known = std::move(known), .lowered = std::move(lowered), .links = std::move(links)});
  if (!prepared->lowered.slice) prepared_[index_of(Slicing::whole)] = prepared;
  return prepared;
}

Result PreparedRun::play(std::span<const double> speeds, const Details* details,
                         const OnProgress& progress) {
  const std::shared_ptr<Prepared> prepared =
      prepare(slicing_for(settings_, jobs_, speeds, details));
  Lowered& lowered = prepared->lowered;
  const std::vector<LinkUse>& links = prepared->links;
  set_speeds(lowered, jobs_, speeds);
  const ReducedRun run{settings_, lowered.graph,
                       settings_.shortcuts ? Reduction::all : Reduction::none,
                       lowered.slice ? &*lowered.slice : nullptr};
  refuse_too_long(settings_, lowered, run);
  CollectiveTimes collective_times{run.graph()};
  PlayOptions options{.keeps_paths = details != nullptr};
  if (details != nullptr && details->collectives) options.observers.push_back(&collective_times);
  std::optional<RecordingWatch> watch;
  if (details != nullptr && jobs_[0].workload->recording) {
    options.observers.push_back(&watch.emplace(*jobs_[0].workload, run));
  }
  const auto [outcome, counters, detoured] = run.play(options, progress);
  if (!outcome.succeeded()) {
    // Without shortcuts, the failure names real ranks and their operations.
    Lowered& whole = prepare(Slicing::whole)->lowered;
    set_speeds(whole, jobs_, speeds);
    report_stall(jobs_,
                 ReducedRun{settings_, whole.graph, Reduction::none}.play({}, progress).outcome);
  }

  Result result = prepared->known;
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
    counted = links;
    move_detoured(topology_, lowered.graph.fabric, detoured, lowered.bytes, lowered.payload,
                  counted, result.axes);
  }
  const Playback playback{.topology = topology_,
                          .jobs = jobs_,
                          .lowered = lowered,
                          .links = links,
                          .carried = counted.empty() ? links : counted,
                          .run = run,
                          .outcome = outcome};
  std::uint32_t first_rank = 0;
  for (const PlacedJob& job : jobs_) {
    result.jobs.push_back(result_of(job, first_rank, speeds, playback));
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
  return PreparedRun{settings, topology, jobs}.play(npu_speeds(settings, topology.npu_count()),
                                                    details, progress);
}

}  // namespace astra::simulation
