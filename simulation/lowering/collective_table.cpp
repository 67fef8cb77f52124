#include "simulation/lowering/collective_table.hpp"

#include <algorithm>

namespace astra {

std::uint32_t CollectiveTable::add_communicator(std::vector<NpuId> npus, bool listed,
                                                const synthesis::Script* script) {
  graph_.seats.push_back(size32(npus));
  communicators_.push_back({std::move(npus), listed, script});
  return size32(communicators_) - 1;
}

Call CollectiveTable::call(std::uint32_t communicator, std::uint32_t seat,
                           const CollectiveRequest& request, std::int64_t times) {
  Communicator& group = communicators_[communicator];
  auto found = group.collectives.find(request);
  if (found == group.collectives.end()) {
    found = group.collectives.emplace(request, add_collective(group, request)).first;
  }
  const auto& [collective, arranged] = found->second;
  if (seat == 0) runs_[collective] += times;
  return {communicator, seat, collective, arranged == nullptr ? 0 : arranged->layout.members[seat]};
}

CollectiveTable::Known CollectiveTable::add_collective(Communicator& communicator,
                                                       const CollectiveRequest& request) {
  const std::uint32_t collective = size32(graph_.collectives);
  const std::uint32_t members = size32(communicator.npus);
  runs_.push_back(0);
  if (request.recorded) {
    graph_.collectives.push_back({size32(graph_.plans)});
    graph_.plans.push_back(std::make_shared<const CollectivePlan>(plan_delay(*request.recorded)));
    wirings_.emplace_back();
    planned_for_.push_back(nullptr);
    return {collective};
  }
  if (members == 1) {
    graph_.collectives.push_back({plan_for({})});
    planned_for_.push_back(nullptr);
    return {collective};
  }

  const synthesis::Script* script =
      communicator.script != nullptr
          ? communicator.script
          : library_.find(request.kind, request.size, has_root(request.kind) ? request.root : 0,
                          communicator.npus);
  const Arrangement arrangement =
      script != nullptr ? Arrangement::listed
                        : planner_.arrangement(request.kind, members, communicator.listed);
  Arranged& arranged = arrange(communicator, arrangement);
  const Layout& layout = arranged.layout;
  Planned& planned = script != nullptr ? plan_script(*script, request)
                                       : plan_built_in(arrangement, arranged, request);
  planned_for_.push_back(&planned);
  graph_.collectives.push_back({planned.plan, size32(graph_.routes)});
  for (const Stream& pair : wirings_[planned.plan].pairs) {
    graph_.routes.push_back(router_.between(layout.npus[pair.from], layout.npus[pair.to]));
  }
  for (const Bundle* bundle : wirings_[planned.plan].bundles) {
    graph_.routes.push_back(footprint_of(arranged, bundle));
  }
  return {collective, graph_.plans[planned.plan]->joint ? nullptr : &arranged};
}

CollectiveTable::Planned& CollectiveTable::plan_script(const synthesis::Script& script,
                                                       const CollectiveRequest& request) {
  const CollectiveKind kind = request.kind;
  const Bytes size = request.size;
  const auto [entry, is_new] = scripted_.try_emplace({script.collective.steps, size});
  if (is_new) {
    Schedule schedule = script.collective.schedule(size);
    schedule.endpoint_delay = policy_.endpoint_delay;
    entry->second = {plan_for(schedule),
                     {kind, schedule.grid.members(), script.name, script.chunks, 0, size, size}};
  }
  return entry->second;
}

CollectiveTable::Planned& CollectiveTable::plan_built_in(Arrangement arrangement,
                                                         const Arranged& arranged,
                                                         const CollectiveRequest& request) {
  const Layout& layout = arranged.layout;
  const std::uint32_t root = has_root(request.kind) ? layout.members[request.root] : 0;
  const auto [entry, is_new] =
      planned_.try_emplace({arranged.shape, arrangement, {request.kind, request.size, root}});
  if (is_new) {
    const auto [schedule, algorithm, chunks] =
        planner_.plan(request.kind, request.size, root, arrangement, layout);
    entry->second = {
        plan_for(schedule),
        {request.kind, size32(layout.npus), algorithm, chunks, 0, request.size, request.size}};
  }
  return entry->second;
}

CollectiveTable::Arranged& CollectiveTable::arrange(Communicator& communicator,
                                                    Arrangement arrangement) {
  const auto [entry, is_new] = communicator.arrangements.try_emplace(arrangement);
  Arranged& arranged = entry->second;
  if (is_new) {
    arranged.layout = planner_.layout(arrangement, communicator.npus);
    arranged.shape = planner_.shape(arrangement, arranged.layout);
  }
  return arranged;
}

std::uint32_t CollectiveTable::plan_for(const Schedule& schedule) {
  const auto [entry, is_new] = plans_.try_emplace(schedule, size32(graph_.plans));
  if (!is_new) return entry->second;
  Wiring& wiring = wirings_.emplace_back();
  const auto is_explicit = [](const Phase& phase) { return phase.steps != nullptr; };
  CollectivePlan plan;
  if (schedule.phases.empty()) {
    plan = plan_nothing();
  } else if (grain_ == Grain::messages || std::ranges::any_of(schedule.phases, is_explicit)) {
    plan = plan_messages(schedule, policy_.reduction_bandwidth, wiring.pairs);
  } else {
    std::vector<Bundle> bundles;
    plan = plan_phases(schedule, policy_.reduction_bandwidth, bundles);
    for (Bundle& bundle : bundles) {
      wiring.bundles.push_back(&*bundles_.insert(std::move(bundle)).first);
    }
  }
  graph_.plans.push_back(std::make_shared<const CollectivePlan>(std::move(plan)));
  return entry->second;
}

FootprintId CollectiveTable::footprint_of(Arranged& arranged, const Bundle* bundle) {
  const auto [entry, is_new] = arranged.footprints.try_emplace(bundle);
  if (!is_new) return entry->second;
  const std::vector<NpuId>& npus = arranged.layout.npus;
  for (const std::uint32_t line : bundle->lines) {
    for (const Stream& stream : bundle->streams) {
      router_.add_stream(npus[line + stream.from], npus[line + stream.to], stream.weight);
    }
  }
  return entry->second = router_.finish();
}

void CollectiveTable::add_traffic(Lowered& lowered) const {
  for (const auto& plan : graph_.plans) {
    std::vector<double> lanes(plan->phases.size());
    for (const CollectivePlan::Stage& stage : plan->stages) ++lanes[stage.phase];
    std::vector<double>& carried = lowered.route_bytes.emplace_back(plan->routes);
    double& transfers = lowered.plan_transfers.emplace_back();
    for (std::size_t index = 0; index < lanes.size(); ++index) {
      const CollectivePlan::Phase& phase = plan->phases[index];
      for (const CollectivePlan::Send& send : phase.sends) {
        const double times = lanes[index] * phase.steps[send.step].repeat;
        carried[send.route] += times * static_cast<double>(send.size.count);
        transfers += times;
      }
    }
  }
  for (std::uint32_t collective = 0; collective < runs_.size(); ++collective) {
    const std::uint32_t plan = graph_.collectives[collective].plan;
    const auto runs = static_cast<double>(runs_[collective]);
    lowered.transfers += runs * lowered.plan_transfers[plan];
    const auto routes = graph_.routes_of(collective);
    for (std::size_t route = 0; route < routes.size(); ++route) {
      lowered.bytes[index_of(routes[route])] += runs * lowered.route_bytes[plan][route];
    }
  }
}

void CollectiveTable::add_uses(Lowered& lowered) const {
  lowered.use_of.assign(runs_.size(), kNone);
  for (std::size_t collective = 0; collective < runs_.size(); ++collective) {
    if (planned_for_[collective] == nullptr) continue;
    const CollectiveUse& use = planned_for_[collective]->use;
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

}  // namespace astra
