#include "backends/flow/essential_fabric.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <unordered_map>
#include <utility>
#include <vector>

#include "astra_core/hash.hpp"

namespace astra::backends {
namespace {

/// Sums of weights that are equal on paper differ by less than this share.
constexpr double kRounding = 1e-12;

/// For each resource, whether it is the narrowest of those with its footprints and weights.
std::vector<bool> find_essential_resources(const Fabric& fabric) {
  const std::span<const Resource> resources = fabric.resources();
  // Among a million different signatures, the odds that two are equal by chance are 1 in 10^7.
  std::vector<std::uint64_t> signatures(resources.size());
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    const std::uint64_t name = mix(0, footprint);
    for (const Load& load : fabric.loads(FootprintId{footprint})) {
      signatures[index_of(load.resource)] += mix(name, std::bit_cast<std::uint64_t>(load.weight));
    }
  }
  std::unordered_map<std::uint64_t, std::uint32_t> narrowest;
  for (std::uint32_t id = 0; id < resources.size(); ++id) {
    std::uint32_t& best = narrowest.try_emplace(signatures[id], id).first->second;
    if (resources[id].capacity < resources[best].capacity) best = id;
  }
  std::vector<bool> is_essential(resources.size());
  for (const auto& [signature, id] : narrowest) is_essential[id] = true;
  return is_essential;
}

double capacity_of(const Fabric& fabric, std::uint32_t resource) {
  return static_cast<double>(fabric.resources()[resource].capacity.bytes_per_second);
}

/// A footprint's gates are the loads that set its rate when it is alone. Replaces `gates` with
/// their places.
void find_gates(const Fabric& fabric, std::span<const Load> loads,
                std::vector<std::uint32_t>& gates) {
  gates.clear();
  double slowest = 0;
  for (std::uint32_t place = 0; place < loads.size(); ++place) {
    const double pace = loads[place].weight / capacity_of(fabric, index_of(loads[place].resource));
    if (pace > slowest * (1 + kRounding)) gates.clear();
    if (pace >= slowest * (1 - kRounding)) gates.push_back(place);
    slowest = std::max(slowest, pace);
  }
}

/// A load on a resource, with the nearest gate before it in its footprint and the nearest after it.
struct GatedLoad {
  std::array<std::uint32_t, 2> gates;
  std::array<double, 2> ratios;  ///< Its weight over the gate's.
};

/// The most that these loads can put on their resource: what passes one gate is bounded by that
/// gate's capacity, however many footprints bring it. `ratios` is by resource, and zero between
/// calls.
double most_behind_gates(const Fabric& fabric, std::span<const GatedLoad> loads, std::size_t side,
                         std::vector<double>& ratios) {
  for (const GatedLoad& load : loads) {
    ratios[load.gates[side]] = std::max(ratios[load.gates[side]], load.ratios[side]);
  }
  double most = 0;
  for (const GatedLoad& load : loads) {
    most += std::exchange(ratios[load.gates[side]], 0) * capacity_of(fabric, load.gates[side]);
  }
  return most;
}

/// Drops a resource that is no gate and has room for all that its gates let through, such as the
/// uplinks of a leaf that is not oversubscribed.
void drop_resources_with_room(const Fabric& fabric, std::vector<bool>& is_essential) {
  std::vector<std::uint32_t> gates;
  std::vector<bool> is_in_doubt = is_essential;
  std::vector<std::size_t> ends(is_essential.size() + 1);
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    const std::span<const Load> loads = fabric.loads(FootprintId{footprint});
    find_gates(fabric, loads, gates);
    for (const std::uint32_t gate : gates) is_in_doubt[index_of(loads[gate].resource)] = false;
    for (const Load& load : loads) ++ends[index_of(load.resource) + 1];
  }
  for (std::uint32_t id = 0; id < is_in_doubt.size(); ++id) {
    ends[id + 1] = ends[id] + (is_in_doubt[id] ? ends[id + 1] : 0);
  }
  if (ends.back() == 0) return;

  // By resource. Each entry of `ends` moves from the start of its resource's loads to their end.
  std::vector<GatedLoad> gated(ends.back());
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    const std::span<const Load> loads = fabric.loads(FootprintId{footprint});
    find_gates(fabric, loads, gates);
    std::size_t next = 0;
    for (std::uint32_t place = 0; place < loads.size(); ++place) {
      const auto [resource, weight] = loads[place];
      if (next < gates.size() && gates[next] == place) ++next;
      if (!is_in_doubt[index_of(resource)]) continue;
      const Load& before = loads[gates[next > 0 ? next - 1 : 0]];
      const Load& after = loads[gates[std::min(next, gates.size() - 1)]];
      gated[ends[index_of(resource)]++] = {
          .gates = {index_of(before.resource), index_of(after.resource)},
          .ratios = {weight / before.weight, weight / after.weight}};
    }
  }
  std::vector<double> ratios(is_in_doubt.size());
  for (std::size_t id = 0, first = 0; id < is_in_doubt.size(); first = ends[id++]) {
    if (!is_in_doubt[id]) continue;
    const std::span loads = std::span{gated}.subspan(first, ends[id] - first);
    const double room = capacity_of(fabric, static_cast<std::uint32_t>(id)) * (1 + kRounding);
    is_essential[id] = most_behind_gates(fabric, loads, 0, ratios) > room &&
                       most_behind_gates(fabric, loads, 1, ratios) > room;
  }
}

}  // namespace

std::optional<Fabric> essential_fabric(const Fabric& fabric) {
  std::vector<bool> is_essential = find_essential_resources(fabric);
  drop_resources_with_room(fabric, is_essential);
  std::size_t all = 0;
  std::size_t kept = 0;
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    for (const Load& load : fabric.loads(FootprintId{footprint})) {
      ++all;
      kept += is_essential[index_of(load.resource)] ? 1 : 0;
    }
  }
  if (4 * kept > 3 * all) return std::nullopt;

  Fabric smaller;
  std::vector<ResourceId> new_ids(is_essential.size());
  for (std::uint32_t id = 0; id < is_essential.size(); ++id) {
    if (is_essential[id]) new_ids[id] = smaller.add_resource(fabric.resources()[id]);
  }
  std::vector<Load> loads;
  for (std::uint32_t footprint = 0; footprint < fabric.footprint_count(); ++footprint) {
    loads.clear();
    for (const Load& load : fabric.loads(FootprintId{footprint})) {
      const std::uint32_t id = index_of(load.resource);
      if (is_essential[id]) loads.push_back({new_ids[id], load.weight});
    }
    smaller.add_footprint(loads, fabric.latency(FootprintId{footprint}));
  }
  return smaller;
}

}  // namespace astra::backends
