#include "simulation/local_steps.hpp"

#include <algorithm>
#include <set>
#include <utility>

#include <fmt/core.h>

#include "simulation/later_steps.hpp"
#include "simulation/run.hpp"
#include "workloads/local_round.hpp"
#include "workloads/transformer/generate.hpp"
#include "workloads/transformer/step/rank_layout.hpp"

namespace astra::simulation {

using topologies::Axis;
using topologies::Topology;
using workloads::Partner;
using workloads::Plan;

namespace {

/// The first axis of the outermost dimension.
const Axis& axis_of_sites(const Topology& topology) {
  return *std::ranges::find(topology.axes(), topology.axes().back().dimension, &Axis::dimension);
}

}  // namespace

std::optional<std::uint32_t> count_sites(const Topology& topology, const Placer& placer,
                                         const Job& job, Plan plan) {
  if (plan.local_steps == 1) return 1;
  Warnings repeated;  // Placing the job gives these again.
  const std::vector<NpuId> npus = Placer{placer}.place(job, plan, repeated);
  const std::uint32_t site_size = axis_of_sites(topology).stride;
  const auto site_of = [&](Rank rank) { return index_of(npus[rank]) / site_size; };
  std::set<std::uint32_t> sites;
  for (Rank rank = 0; rank < npus.size(); ++rank) sites.insert(site_of(rank));
  plan.sites = size32(sites);
  if (plan.dp % plan.sites != 0 || plan.expert_replicas() % plan.sites != 0 ||
      plan.replicas() / plan.sites % plan.shards() != 0) {
    return std::nullopt;
  }
  const workloads::RankLayout layout{plan};
  for (Rank rank = 0; rank < npus.size(); ++rank) {
    for (const Rank partner :
         {layout.in_stage(rank, 0), layout.leader(rank, Partner::tensor_group),
          layout.leader(rank, Partner::context_group), layout.leader(rank, Partner::expert_group),
          layout.leader(rank, Partner::replica_group)}) {
      if (site_of(partner) != site_of(rank)) return std::nullopt;
    }
  }
  return plan.sites;
}

void locate_plan(const Topology& topology, const Placer& placer, const Job& job, Plan& plan) {
  placer.locate(job, plan);
  const std::optional<std::uint32_t> sites = count_sites(topology, placer, job, plan);
  if (!sites) {
    const Axis& axis = axis_of_sites(topology);
    throw InputError{
        {},
        fmt::format("local steps need as many whole replicas at each site, and this plan does not "
                    "divide so among the members of {}, which have {} NPUs each",
                    axis.name, format_count(axis.stride)),
        "put dp last in plan.order, and let TP x CP x PP, the expert groups and --shard-size "
        "divide a site; or describe the sites as the network's last dimension"};
  }
  plan.sites = *sites;
}

void OuterExchange::add_traffic_to(Result& result) const {
  result.sent_bytes += sent_bytes;
  for (std::size_t index = 0; index < axes.size(); ++index) {
    AxisUse& use = result.axes[index];
    use.bytes += axes[index].bytes;
    if (axes[index].busiest_link_time <= use.busiest_link_time) continue;
    use.busiest_link = axes[index].busiest_link;
    use.busiest_link_time = axes[index].busiest_link_time;
  }
}

std::string OuterExchange::describe(const Plan& plan) const {
  const std::string what =
      plan.outer_fragments == 1
          ? std::string{"the model"}
          : fmt::format("each of {} fragments of the model", plan.outer_fragments);
  return fmt::format(
      "The step is the mean of a round of {}. In a round the {} sites exchange {} in {}, which "
      "takes {} and adds {} to the mean step.",
      format_count(plan.local_steps), format_count(plan.sites), what,
      name_of(plan.outer_precision, workloads::kOuterPrecisions), format_time(of_a_fragment),
      format_time(wait));
}

MeanStep generate_mean_step(const Settings& settings, const Job& job, const Topology& topology,
                            std::span<const NpuId> npus, const workloads::Model& model,
                            const Plan& plan) {
  const workloads::Npu& npu = settings.cluster.npu;
  if (plan.sites == 1) return {workloads::generate_step(model, plan, npu)};
  // Timed faults meet the simulated step, and not the exchange at the end of its round as well.
  const Settings later = for_later_steps(settings);
  const auto rebuilt = settings.cluster.network.timed_faults.empty()
                           ? nullptr
                           : topologies::build_topology(later.cluster.network, later.seed);
  const auto run_alone = [&](const workloads::Workload& workload) {
    const PlacedJob placed{&job, &workload, {npus.begin(), npus.end()}};
    return run_jobs(later, rebuilt ? *rebuilt : topology, {&placed, 1});
  };
  Result exchange = run_alone(workloads::generate_outer_exchange(model, plan, npu));
  const workloads::LocalRound round{.local_steps = plan.local_steps,
                                    .fragments = plan.outer_fragments,
                                    .overlap = plan.outer_overlap};
  const Time step = round.overlap > 0
                        ? run_alone(workloads::generate_step(model, plan, npu)).jobs.front().time()
                        : Time{};
  const Time of_a_fragment = exchange.jobs.front().time();
  const double wait = round.wait(to_seconds(step), to_seconds(of_a_fragment)) / round.local_steps;
  const double share = 1.0 * round.fragments / round.local_steps;
  for (AxisUse& use : exchange.axes) {
    use.bytes *= share;
    use.busiest_link_time = scaled(use.busiest_link_time, share);
  }
  // The run will multiply this wait by the job's `communication_scale`, which it already includes.
  const double unscaled = job.communication_scale > 0 ? wait / job.communication_scale : 0;
  return {workloads::generate_step(model, plan, npu, from_seconds(unscaled)),
          OuterExchange{.of_a_fragment = of_a_fragment,
                        .wait = from_seconds(wait),
                        .sent_bytes = share * exchange.sent_bytes,
                        .axes = std::move(exchange.axes)}};
}

}  // namespace astra::simulation
