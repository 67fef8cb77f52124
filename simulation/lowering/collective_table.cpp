#include "simulation/lowering/collective_table.hpp"

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "collectives/uneven.hpp"
#include "simulation/cost/link_load.hpp"
#include "simulation/lowering/cohorts.hpp"

namespace astra::simulation {

using collectives::Arrangement;
using collectives::CollectiveRequest;
using collectives::Decision;

namespace {

/// Hashing each pair of so many ranks takes some tens of seconds.
constexpr std::uint32_t kMostHashedInAllPairs = 16'384;

std::vector<NpuId> npus_of_group(const PlacedJob& job, std::uint32_t group) {
  const std::vector<Rank>& ranks = job.workload->groups[group].ranks;
  std::vector<NpuId> npus;
  npus.reserve(ranks.size());
  for (const Rank rank : ranks) npus.push_back(job.npus[rank]);
  return npus;
}

bool leaves_choices(const collectives::CollectivePolicy& policy) {
  return !collectives::nccl::runs_all(policy) ||
         std::ranges::any_of(kCollectiveKinds, [&](const auto& kind) {
           return collectives::synthesizes(policy, kind.value);
         });
}

std::optional<ClusterView> view_of_choices(const Settings& settings, Warnings& warnings) {
  if (!settings.collectives_chosen_for) return std::nullopt;
  return std::make_optional<ClusterView>(settings, *settings.collectives_chosen_for, nullptr,
                                         warnings);
}

}  // namespace

CollectiveTable::CollectiveTable(const Settings& settings, ClusterView& view, Router& router,
                                 ExecutionGraph& graph, Warnings& warnings)
    : grain_{played_grain(settings)},
      hashes_routes_{&view.routed() != &view.sprayed()},
      cohorts_matter_{backends::traits_of(settings.backend).shares_links &&
                      leaves_choices(settings.cluster.collectives)},
      builder_{view.builder()},
      chosen_for_{view_of_choices(settings, warnings)},
      phase_lowering_{settings.cluster.collectives.reduction_bandwidth},
      chooser_{settings, view.routed(), chosen_for_ ? *chosen_for_ : view, phase_lowering_,
               warnings},
      router_{router},
      graph_{graph} {}

std::uint32_t CollectiveTable::add_cohort(const std::vector<std::vector<NpuId>>& groups) {
  const bool matters = cohorts_matter_ && groups.size() > 1 && groups.front().size() > 1;
  return matters ? chooser_.add_cohort(groups) : kNone;
}

std::uint32_t CollectiveTable::add_communicator(
    std::vector<NpuId> npus, bool listed, std::uint32_t cohort,
    const collectives::synthesis::ChunkSchedule* chunk_schedule) {
  graph_.communicator_sizes.push_back(size32(npus));
  communicators_.push_back({.npus = std::move(npus),
                            .listed = listed,
                            .cohort = cohort,
                            .chunk_schedule = chunk_schedule});
  return size32(communicators_) - 1;
}

std::uint32_t CollectiveTable::add_communicator(const PlacedJob& job, std::uint32_t group) {
  std::uint32_t cohort = kNone;
  if (cohorts_matter_) {
    const auto [entry, is_new] = cohorts_.try_emplace(job.npus.front());
    if (is_new) entry->second = cohorts_of(job);
    cohort = entry->second[group];
  }
  const workloads::Group& ranks = job.workload->groups[group];
  const bool listed = !ranks.follows_dimensions && ranks.ranks.size() < job.npus.size();
  return add_communicator(npus_of_group(job, group), listed, cohort, job.chunk_schedule);
}

std::vector<std::uint32_t> CollectiveTable::cohorts_of(const PlacedJob& job) {
  std::vector<std::uint32_t> cohorts(job.workload->groups.size(), kNone);
  for (const std::vector<std::uint32_t>& groups : find_cohorts(*job.workload)) {
    std::vector<std::vector<NpuId>> npus;
    npus.reserve(groups.size());
    for (const std::uint32_t group : groups) npus.push_back(npus_of_group(job, group));
    const std::uint32_t cohort = add_cohort(npus);
    for (const std::uint32_t group : groups) cohorts[group] = cohort;
  }
  return cohorts;
}

Call CollectiveTable::call(std::uint32_t communicator, std::uint32_t group_rank,
                           const CollectiveRequest& request, std::int64_t times) {
  Communicator& group = communicators_[communicator];
  auto found = group.collectives.find(request);
  if (found == group.collectives.end()) {
    found = group.collectives.emplace(request, add_collective(group, request)).first;
  }
  const auto& [collective, arranged] = found->second;
  if (group_rank == 0) runs_[collective] += times;
  return {.communicator = communicator,
          .group_rank = group_rank,
          .collective = collective,
          .member = arranged == nullptr ? 0 : arranged->layout.members[group_rank]};
}

CollectiveTable::Known CollectiveTable::add_collective(Communicator& communicator,
                                                       const CollectiveRequest& request) {
  const std::uint32_t collective = size32(graph_.collectives);
  const std::uint32_t members = size32(communicator.npus);
  runs_.push_back(0);
  if (request.recorded || members == 1) {
    graph_.collectives.push_back(
        {request.recorded ? add_schedule(lower_delay(*request.recorded)) : schedule_for({})});
    decided_for_.push_back(nullptr);
    return {collective};
  }
  if (request.splits != nullptr) return add_uneven(communicator, request);

  const std::vector<Decision> candidates = chooser_.candidates(
      request, communicator.npus, communicator.listed, communicator.chunk_schedule);
  const Arranged& first = arrange(communicator, candidates.front().arrangement);
  const Decision& decision = chooser_.decide(
      request, candidates,
      {communicator.npus, first.layout, first.shape, communicator.cohort, communicator.listed});
  Arranged& arranged = arrange(communicator, decision.arrangement);
  return wire(lower_decided(decision, arranged, request), arranged);
}

// No algorithm is chosen, since none but the direct one takes a size for each pair.
CollectiveTable::Known CollectiveTable::add_uneven(Communicator& communicator,
                                                   const CollectiveRequest& request) {
  const std::uint32_t members = size32(communicator.npus);
  Decision usual = builder_.candidates(request.kind, members, communicator.listed, nullptr).front();
  const bool by_nccl = usual.source == collectives::Source::nccl;
  Arranged& arranged = arrange(communicator, by_nccl ? Arrangement::nccl : Arrangement::listed);
  collectives::Schedule schedule =
      collectives::uneven_all_to_all(*request.splits, request.size, arranged.layout.members);
  if (by_nccl) {
    usual.selection = builder_.nccl_selection(request, arranged.layout);
    schedule.transport = builder_.schedule(request, usual, arranged.layout).transport;
  } else {
    schedule.endpoint_delay = builder_.policy().endpoint_delay;
    builder_.add_library(schedule);
  }
  const std::uint32_t lowered_schedule =
      add_schedule(grain_ == Grain::messages ? lower_messages(schedule, {})
                                             : phase_lowering_.lower_at_once(schedule));
  const char* const algorithm = by_nccl ? "NCCL sends of unlike sizes" : "direct, of unlike sizes";
  uneven_.push_back({.lowered_schedule = lowered_schedule,
                     .use = {.kind = request.kind,
                             .members = members,
                             .algorithm = algorithm,
                             .smallest = request.size,
                             .largest = request.size}});
  return wire(uneven_.back(), arranged);
}

CollectiveTable::Known CollectiveTable::wire(Decided& decided, Arranged& arranged) {
  const std::uint32_t collective = size32(graph_.collectives);
  const collectives::Layout& layout = arranged.layout;
  decided_for_.push_back(&decided);
  graph_.collectives.push_back(
      {.schedule = decided.lowered_schedule, .first_route = size32(graph_.routes)});
  for (const Stream& pair : wirings_[decided.lowered_schedule].pairs) {
    graph_.routes.push_back(router_.between(layout.npus[pair.from], layout.npus[pair.to]));
  }
  for (const Bundle* bundle : wirings_[decided.lowered_schedule].bundles) {
    graph_.routes.push_back(footprint_of(arranged, bundle));
  }
  return {collective, graph_.schedules[decided.lowered_schedule]->joint ? nullptr : &arranged};
}

CollectiveTable::Decided& CollectiveTable::lower_decided(const Decision& decision,
                                                         const Arranged& arranged,
                                                         const CollectiveRequest& request) {
  const collectives::Layout& layout = arranged.layout;
  const std::uint32_t root = has_root(request.kind) ? layout.members[request.root] : 0;
  const auto [entry, is_new] = decided_.try_emplace({&decision, arranged.shape, root});
  if (is_new) {
    const auto [schedule, algorithm, chunks] = builder_.described(request, decision, layout);
    entry->second = {.lowered_schedule = schedule_for(schedule),
                     .use = {.kind = request.kind,
                             .members = size32(layout.npus),
                             .algorithm = algorithm,
                             .chunks = chunks,
                             .smallest = request.size,
                             .largest = request.size}};
  }
  return entry->second;
}

CollectiveTable::Arranged& CollectiveTable::arrange(Communicator& communicator,
                                                    Arrangement arrangement) {
  const auto [entry, is_new] = communicator.arrangements.try_emplace(arrangement);
  Arranged& arranged = entry->second;
  if (is_new) {
    arranged.layout = builder_.layout(arrangement, communicator.npus);
    arranged.shape = builder_.shape(arrangement, arranged.layout);
  }
  return arranged;
}

std::uint32_t CollectiveTable::schedule_for(const collectives::Schedule& schedule) {
  const auto [entry, is_new] = schedules_.try_emplace(schedule, size32(graph_.schedules));
  if (!is_new) return entry->second;
  const auto is_explicit = [](const collectives::Phase& phase) { return phase.steps != nullptr; };
  if (schedule.phases.empty()) return add_schedule(lower_nothing());
  // Explicit steps are messages at either granularity, and streams are one transfer at either.
  if ((grain_ == Grain::messages && !schedule.streams) ||
      std::ranges::any_of(schedule.phases, is_explicit)) {
    return add_schedule(lower_messages(schedule, builder_.policy().reduction_bandwidth));
  }
  return add_schedule(phase_lowering_.lower(schedule));
}

std::uint32_t CollectiveTable::add_schedule(WiredSchedule wired) {
  graph_.schedules.push_back(wired.lowered_schedule);
  wirings_.push_back(std::move(wired));
  return size32(graph_.schedules) - 1;
}

FootprintId CollectiveTable::footprint_of(Arranged& arranged, const Bundle* bundle) {
  const auto [entry, is_new] = arranged.footprints.try_emplace(bundle);
  if (!is_new) return entry->second;
  if (hashes_routes_ && bundle->all_pairs.members > kMostHashedInAllPairs) {
    throw InputError{
        {},
        fmt::format("ECMP hashes each pair of the {} ranks that all exchange data "
                    "here, and the limit is {}",
                    format_count(bundle->all_pairs.members), format_count(kMostHashedInAllPairs)),
        "use --routing spray, which loads the links as so many hashes would"};
  }
  add_streams(*bundle, arranged.layout.npus, router_);
  return entry->second = router_.finish(bundle->load_within, bundle->load_between);
}

void CollectiveTable::add_traffic(Lowered& lowered) const {
  std::vector<double> sent;  // By schedule.
  for (const WiredSchedule& wired : wirings_) {
    lowered.route_bytes.push_back(route_bytes(*wired.lowered_schedule));
    lowered.schedule_transfers.push_back(transfer_count(*wired.lowered_schedule));
    double& sum = sent.emplace_back();
    for (std::size_t route = 0; route < wired.payload.size(); ++route) {
      sum +=
          wired.payload[route] * (wired.bundles.empty() ? 1 : wired.bundles[route]->total_weight());
    }
  }
  for (std::uint32_t collective = 0; collective < runs_.size(); ++collective) {
    const std::uint32_t lowered_schedule = graph_.collectives[collective].schedule;
    const WiredSchedule& wired = wirings_[lowered_schedule];
    const auto runs = static_cast<double>(runs_[collective]);
    lowered.transfers += runs * lowered.schedule_transfers[lowered_schedule];
    lowered.sent_bytes += runs * sent[lowered_schedule];
    const auto routes = graph_.routes_of(collective);
    for (std::size_t route = 0; route < routes.size(); ++route) {
      lowered.bytes[index_of(routes[route])] += runs * lowered.route_bytes[lowered_schedule][route];
      const Bundle* bundle = wired.bundles.empty() ? nullptr : wired.bundles[route];
      const double bytes = runs * wired.payload[route];
      Payload& payload = lowered.payload[index_of(routes[route])];
      payload.within_node += bytes / (bundle == nullptr ? 1 : bundle->load_within);
      payload.between_nodes += bytes / (bundle == nullptr ? 1 : bundle->load_between);
    }
  }
}

void CollectiveTable::add_uses(Lowered& lowered) const {
  lowered.use_of.assign(runs_.size(), kNone);
  for (std::size_t collective = 0; collective < runs_.size(); ++collective) {
    if (decided_for_[collective] == nullptr) continue;
    const CollectiveUse& use = decided_for_[collective]->use;
    auto total = std::ranges::find_if(lowered.collectives, [&](const CollectiveUse& other) {
      return std::tie(use.kind, use.members, use.chunks, use.algorithm) ==
             std::tie(other.kind, other.members, other.chunks, other.algorithm);
    });
    if (total == lowered.collectives.end()) total = lowered.collectives.insert(total, use);
    lowered.use_of[collective] = static_cast<std::uint32_t>(total - lowered.collectives.begin());
    total->count += runs_[collective];
    total->bytes += static_cast<double>(runs_[collective]) *
                    static_cast<double>(use.largest.count) * use.members;
    total->smallest = std::min(total->smallest, use.smallest);
    total->largest = std::max(total->largest, use.largest);
  }
}

}  // namespace astra::simulation
