#include "simulation/cost/trial.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace astra::simulation {

using collectives::Layout;

Trial::Trial(const topologies::Topology& topology, PhaseLowering& schedules,
             std::vector<Layout> groups)
    : topology_{topology},
      schedules_{schedules},
      groups_{std::move(groups)},
      shifted_{topology, groups_},
      router_{topology, false, fabric_},
      isolated_{fabric_} {}

/// On a uniform network, lines along an axis stay within blocks of NPUs that end at that axis.
/// All blocks have the same links, and share none.
std::uint32_t Trial::block_size(const Bundle& bundle) const {
  const Layout& first = layout();
  if (!topology_.is_uniform() || first.axes.back() == kNone) return topology_.npu_count();
  std::uint32_t farthest = bundle.all_pairs.members == 0 ? 0 : bundle.all_pairs.stride;
  for (const Stream& stream : bundle.streams)
    farthest = std::max({farthest, stream.from, stream.to});
  std::uint32_t side = 0;
  while (first.grid.stride(side + 1) <= farthest) ++side;
  const topologies::Axis& axis = topology_.axes()[first.axes[side]];
  return axis.stride * axis.size;
}

FootprintId Trial::route(const Bundle& bundle) {
  const std::uint32_t size = block_size(bundle);
  const std::uint32_t block = index_of(layout().npus[bundle.lines.front()]) / size;
  if (shifted_.spares_any()) router_.sum_with(&shifted_);
  for (const Layout& group : groups_) {
    for (const std::uint32_t line : bundle.lines) {
      if (index_of(group.npus[line]) / size != block) continue;
      add_line(bundle, std::span{group.npus}.subspan(line), router_);
    }
  }
  return router_.finish(bundle.load_within, bundle.load_between);
}

std::vector<FootprintId> Trial::routes_of(const WiredSchedule& wired) {
  std::vector<FootprintId> routes;
  routes.reserve(wired.bundles.size());
  for (const Bundle* bundle : wired.bundles) {
    const auto [entry, is_new] = footprints_.try_emplace(bundle);
    if (is_new) entry->second = route(*bundle);
    routes.push_back(entry->second);
  }
  return routes;
}

Time Trial::time(const collectives::Schedule& schedule) {
  if (const auto known = times_.find(schedule); known != times_.end()) return known->second;
  const WiredSchedule wired = schedules_.lower(schedule);
  return times_[schedule] = isolated_.of(wired.lowered_schedule, routes_of(wired));
}

double Trial::busiest_link(const collectives::Schedule& schedule) {
  const WiredSchedule wired = schedules_.lower(schedule);
  return isolated_.busiest_link(*wired.lowered_schedule, routes_of(wired));
}

}  // namespace astra::simulation
