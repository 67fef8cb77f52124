#include "simulation/forecast/step_states.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <memory>
#include <mutex>
#include <ranges>
#include <utility>
#include <vector>

#include "simulation/lowering/placement.hpp"
#include "topologies/hardware.hpp"
#include "workloads/transformer/planning/rules.hpp"

namespace astra::simulation::forecast {

using topologies::LinkId;
using workloads::Plan;

namespace {

bool is_in(SlowState state, SlowKind kind) { return ((state >> index_of(kind)) & 1U) != 0; }

Plan with_replicas(Plan plan, std::uint32_t dp) {
  plan.global_batch = plan.global_batch / plan.dp * dp;
  plan.dp = dp;
  return plan;
}

/// The steps of a job without some of its parts, for runs on several threads.
class ShrunkSteps {
 public:
  ShrunkSteps(PlacedStep& whole, std::uint32_t part_replicas, std::uint32_t most_dropped)
      : whole_{whole}, part_replicas_{part_replicas}, most_dropped_{most_dropped} {}

  double slowness(std::uint32_t dropped) {
    dropped = std::min(std::bit_ceil(dropped), most_dropped_);
    const std::scoped_lock lock{mutex_};
    if (const auto found = known_.find(dropped); found != known_.end()) return found->second;

    PlannedModel model = *whole_.model();
    Plan& plan = model.resolved.plan;
    plan = with_replicas(plan, plan.dp - (dropped * part_replicas_));
    Settings settings = whole_.settings();
    // A file of places is for the whole job.
    if (Job& job = settings.jobs.front(); job.placement != "spread") job.placement = "packed";
    PlacedStep shrunk{std::move(settings), &model, whole_.progress()};
    // A smaller job is not counted as a faster one, which would make a failure a gain.
    return known_[dropped] = std::max(shrunk.plain_seconds() / whole_.plain_seconds(), 1.0);
  }

 private:
  PlacedStep& whole_;
  std::uint32_t part_replicas_;
  std::uint32_t most_dropped_;
  std::mutex mutex_;
  std::map<std::uint32_t, double> known_;
};

}  // namespace

SlowSteps::SlowSteps(PlacedStep& step)
    : step_{step}, straggler_{step.npus()[step.npus().size() / 2]} {
  find_links();
}

void SlowSteps::find_links() {
  const Cluster& cluster = step_.settings().cluster;
  const topologies::Topology& topology = step_.topology();
  const topologies::Hardware hardware = topologies::count_hardware(cluster.network, {});
  const auto [lowest, highest] = std::ranges::minmax(step_.npus());
  const NpuId far =
      index_of(straggler_) - index_of(lowest) >= index_of(highest) - index_of(straggler_) ? lowest
                                                                                          : highest;
  topologies::Route route;
  if (far != straggler_) topology.path(straggler_, far, 0, route);

  std::vector<LinkId> at_npus;
  std::vector<LinkId> between_switches;
  for (const topologies::Hop& hop : route.hops) {
    if (topology.is_limit(hop.link)) continue;
    const std::uint32_t dimension = topology.axes()[topology.link(hop.link).axis].dimension;
    if (hardware.dimensions[dimension].cabling != topologies::Cabling::optical) continue;
    const auto [src, dst] = topology.link_vertices(hop.link);
    // The first optical link is the NPU's own, or the one that its group shares.
    const bool is_at_npu = at_npus.empty() || std::min(src, dst) < topology.npu_count();
    (is_at_npu ? at_npus : between_switches).push_back(hop.link);
  }
  const auto choose = [&](SlowKind kind, const std::vector<LinkId>& links) {
    if (links.empty()) return;
    const auto [first, second] = topology.link_ends(links.front());
    links_[index_of(kind)] = {first, second, fleet_of(cluster).flap.speed};
  };
  choose(SlowKind::npu_link, at_npus);
  choose(SlowKind::switch_link, between_switches);
}

bool SlowSteps::has(SlowKind kind) const {
  return kind == SlowKind::straggler || links_[index_of(kind)].has_value();
}

double SlowSteps::slowness(SlowState state) {
  if (known_[state]) return *known_[state];
  const double plain = step_.plain_seconds();
  const Settings& settings = step_.settings();
  std::vector<double> speeds = npu_speeds(settings, step_.topology().npu_count());
  if (is_in(state, SlowKind::straggler)) {
    speeds[index_of(straggler_)] *= fleet_of(settings.cluster).straggler.speed;
  }
  std::vector<topologies::LinkFault> links;
  for (const SlowKind kind : {SlowKind::npu_link, SlowKind::switch_link}) {
    if (is_in(state, kind)) links.push_back(*links_[index_of(kind)]);
  }
  known_[state] = std::max(step_.seconds_with(links, speeds) / plain, 1.0);
  return *known_[state];
}

ShrinkModel shrink_model(PlacedStep& step, double least_share) {
  const auto& [model, resolved, accuracy] = *step.model();
  const Plan& plan = resolved.plan;
  const workloads::Npu& npu = step.settings().cluster.npu;
  // Groups of experts, or of shards, may span several replicas, which then go together.
  std::uint32_t part = 1;
  while (part < plan.dp &&
         (plan.dp % part != 0 ||
          !workloads::is_possible(model, with_replicas(plan, plan.dp - part), plan.ranks()))) {
    ++part;
  }
  const std::uint32_t parts = plan.dp / part;
  const auto fewest = std::max(static_cast<std::uint32_t>(std::ceil(least_share * parts)), 1U);
  const auto counts = std::views::iota(1U, parts - fewest + 1);
  const auto end = std::ranges::partition_point(counts, [&](std::uint32_t dropped) {
    return !resolved.fits ||
           workloads::memory_use(model, with_replicas(plan, plan.dp - (dropped * part)), npu)
               .fits(npu);
  });
  const auto most = static_cast<std::uint32_t>(end - counts.begin());
  return {.parts = parts,
          .part_ranks = plan.ranks() / parts,
          .most_dropped = most,
          .slowness = [steps = std::make_shared<ShrunkSteps>(step, part, most)](
                          std::uint32_t dropped) { return steps->slowness(dropped); }};
}

}  // namespace astra::simulation::forecast
