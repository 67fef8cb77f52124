#include "simulation/cost/exchange_costs.hpp"

#include <utility>

namespace astra {

ExchangeCosts::ExchangeCosts(const Settings& settings, const Topology& topology)
    : has_phases_{played_grain(settings) == Grain::phases},
      loads_add_up_{traits_of(settings.backend).shares_links &&
                    !traits_of(settings.backend).forwards},
      exchanges_{settings, topology, graph_, ignored_},
      alone_{graph_.fabric},
      load_{graph_.fabric} {}

std::uint32_t ExchangeCosts::group(std::vector<NpuId> npus, bool listed) {
  const auto [entry, is_new] = groups_.try_emplace({std::move(npus), listed});
  if (is_new) {
    members_ += entry->first.first.size();
    entry->second = exchanges_.collectives().add_communicator(entry->first.first, listed);
  }
  return entry->second;
}

std::vector<std::uint32_t> ExchangeCosts::siblings(std::vector<std::vector<NpuId>> groups,
                                                   bool listed) {
  CollectiveTable& table = exchanges_.collectives();
  const std::uint32_t cohort = table.add_cohort(groups);
  std::vector<std::uint32_t> numbers;
  numbers.reserve(groups.size());
  for (std::vector<NpuId>& npus : groups) {
    if (cohort == kNone) {
      numbers.push_back(group(std::move(npus), listed));
    } else {
      members_ += npus.size();
      numbers.push_back(table.add_communicator(std::move(npus), listed, cohort));
    }
  }
  return numbers;
}

double ExchangeCosts::collective(std::uint32_t group, const CollectiveRequest& request) {
  if (!has_phases_) return 0;
  const std::uint32_t index = exchanges_.collectives().call(group, 0, request, 0).collective;
  const auto [entry, is_new] = times_.try_emplace(index);
  if (is_new && graph_.plan_of(index).joint) {
    const std::span<const FootprintId> routes = graph_.routes_of(index);
    entry->second = to_seconds(
        alone_.of(graph_.plans[graph_.collectives[index].plan], {routes.begin(), routes.end()}));
  }
  return entry->second;
}

double ExchangeCosts::send(NpuId from, NpuId to, Bytes size, std::uint32_t ranks) {
  return to_seconds(alone_.of(exchanges_.mailbox(from, to, size, ranks)));
}

double ExchangeCosts::busiest_link(std::span<const RepeatedSend> sends, std::uint32_t ranks) {
  if (!loads_add_up_) return 0;
  members_ += sends.size();
  for (const auto& [from, to, size, count] : sends) {
    const Mailbox box = exchanges_.mailbox(from, to, size, ranks);
    if (graph_.fabric.equal_paths(box.footprint) > 1) continue;
    load_.add(box.footprint, count * static_cast<double>(box.size.count));
  }
  return load_.take_busiest();
}

double ExchangeCosts::busiest_link(std::span<const RepeatedCall> calls) {
  if (!loads_add_up_ || !has_phases_) return 0;
  for (const auto& [group, request, count] : calls) {
    const std::uint32_t index = exchanges_.collectives().call(group, 0, request, 0).collective;
    load_.add(graph_.routes_of(index), route_bytes(graph_.plan_of(index)), count);
  }
  return load_.take_busiest();
}

}  // namespace astra
