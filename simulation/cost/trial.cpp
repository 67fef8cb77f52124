#include "simulation/cost/trial.hpp"

#include <utility>

namespace astra {

Trial::Trial(const Topology& topology, PhasePlans& plans, std::vector<Layout> groups)
    : plans_{plans},
      groups_{std::move(groups)},
      router_{topology, false, fabric_},
      alone_{fabric_} {}

std::vector<FootprintId> Trial::routes_of(const WiredPlan& wired) {
  std::vector<FootprintId> routes;
  routes.reserve(wired.bundles.size());
  for (const Bundle* bundle : wired.bundles) {
    const auto [entry, is_new] = footprints_.try_emplace(bundle);
    if (is_new) {
      for (const Layout& group : groups_) add_streams(*bundle, group.npus, router_);
      entry->second = router_.finish(bundle->load_within, bundle->load_between);
    }
    routes.push_back(entry->second);
  }
  return routes;
}

Time Trial::time(const Schedule& schedule) {
  if (const auto known = times_.find(schedule); known != times_.end()) return known->second;
  const WiredPlan wired = plans_.plan(schedule);
  return times_[schedule] = alone_.of(wired.plan, routes_of(wired));
}

double Trial::busiest_link(const Schedule& schedule) {
  const WiredPlan wired = plans_.plan(schedule);
  return alone_.busiest_link(*wired.plan, routes_of(wired));
}

}  // namespace astra
