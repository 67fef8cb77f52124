#include "collectives/nccl/rings.hpp"

#include <algorithm>

namespace astra::collectives::nccl {
namespace {

/// The same ring, turned so that the root's place in it is its own number.
Places with_root_in_place(std::vector<std::uint32_t> order, std::uint32_t root) {
  const auto place = std::ranges::find(order, root) - order.begin();
  std::ranges::rotate(order, order.begin() + ((place + size32(order) - root) % size32(order)));
  return std::make_shared<const std::vector<std::uint32_t>>(std::move(order));
}

}  // namespace

void add_lane(Schedule& schedule, PatternUse pattern, Places order, std::uint32_t lanes) {
  const std::uint32_t index = size32(schedule.lanes);
  const Bytes share = share_of(schedule.size, 1, lanes);
  schedule.phases.push_back(
      {.pattern = std::move(pattern), .size = share, .queue = index, .order = std::move(order)});
  schedule.lanes.push_back({share, {index}});
}

Schedule channel_rings(CollectiveKind kind, Bytes size, std::uint32_t root,
                       const Communicator& group, std::uint32_t segments) {
  const PatternUse pattern{.kind = kind,
                           .algorithm = {Pattern::one_way_ring},
                           .members = group.members,
                           .root = root,
                           .segments = segments};
  Schedule schedule{.kind = kind, .size = size, .grid = {{group.members}}, .root = root};
  for (const Places& order : group.channels) {
    add_lane(schedule, pattern, has_root(kind) ? with_root_in_place(*order, root) : order,
             size32(group.channels));
  }
  return schedule;
}

}  // namespace astra::collectives::nccl
