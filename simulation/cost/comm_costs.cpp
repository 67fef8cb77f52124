#include "simulation/cost/comm_costs.hpp"

#include <utility>

namespace astra::simulation {

CommCosts::CommCosts(const Settings& settings, const topologies::Topology& topology)
    : has_phases_{played_grain(settings) == Grain::phases},
      loads_add_up_{backends::traits_of(settings.backend).shares_links &&
                    !backends::traits_of(settings.backend).forwards},
      comm_ops_{settings, topology, graph_, ignored_},
      isolated_{graph_.fabric},
      load_{graph_.fabric} {}

std::uint32_t CommCosts::group(std::vector<NpuId> npus, bool listed) {
  const auto [entry, is_new] = groups_.try_emplace({std::move(npus), listed});
  if (is_new) {
    members_ += entry->first.first.size();
    entry->second = comm_ops_.collectives().add_communicator(entry->first.first, listed);
  }
  return entry->second;
}

std::vector<std::uint32_t> CommCosts::siblings(std::vector<std::vector<NpuId>> groups,
                                               bool listed) {
  CollectiveTable& table = comm_ops_.collectives();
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

double CommCosts::collective(std::uint32_t group, const collectives::CollectiveRequest& request) {
  if (!has_phases_) return 0;
  const std::uint32_t index = comm_ops_.collectives().call(group, 0, request, 0).collective;
  const auto [entry, is_new] = times_.try_emplace(index);
  if (is_new && graph_.schedule_of(index).joint) {
    const std::span<const FootprintId> routes = graph_.routes_of(index);
    entry->second = to_seconds(isolated_.of(graph_.schedules[graph_.collectives[index].schedule],
                                            {routes.begin(), routes.end()}));
  }
  return entry->second;
}

double CommCosts::send(NpuId from, NpuId to, Bytes size, std::uint32_t ranks) {
  return to_seconds(isolated_.of(comm_ops_.connection(from, to, size, ranks)));
}

double CommCosts::busiest_link(std::span<const RepeatedSend> sends, std::uint32_t ranks) {
  if (!loads_add_up_) return 0;
  members_ += sends.size();
  for (const auto& [from, to, size, count] : sends) {
    const Connection connection = comm_ops_.connection(from, to, size, ranks);
    if (graph_.fabric.equal_paths(connection.footprint) > 1) continue;
    load_.add(connection.footprint, count * static_cast<double>(connection.size.count));
  }
  return load_.take_busiest();
}

double CommCosts::busiest_link(std::span<const RepeatedCall> calls) {
  if (!loads_add_up_ || !has_phases_) return 0;
  for (const auto& [group, request, count] : calls) {
    const std::uint32_t index = comm_ops_.collectives().call(group, 0, request, 0).collective;
    load_.add(graph_.routes_of(index), route_bytes(graph_.schedule_of(index)), count);
  }
  return load_.take_busiest();
}

}  // namespace astra::simulation
