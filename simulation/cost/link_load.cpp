#include "simulation/cost/link_load.hpp"

#include <algorithm>

namespace astra {
namespace {

/// Calls `visit(send, times)` for each send of a plan, with how often one run makes it.
void for_each_send(const CollectivePlan& plan, const auto& visit) {
  std::vector<double> lanes(plan.phases.size());
  for (const CollectivePlan::Stage& stage : plan.stages) ++lanes[stage.phase];
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const CollectivePlan::Phase& phase = plan.phases[index];
    for (const CollectivePlan::Send& send : phase.sends) {
      visit(send, lanes[index] * phase.steps[send.step].repeat);
    }
  }
}

}  // namespace

std::vector<double> route_bytes(const CollectivePlan& plan) {
  std::vector<double> bytes(plan.routes);
  for_each_send(plan, [&](const CollectivePlan::Send& send, double times) {
    bytes[send.route] += times * static_cast<double>(send.size.count);
  });
  return bytes;
}

double transfer_count(const CollectivePlan& plan) {
  double count = 0;
  for_each_send(plan, [&](const CollectivePlan::Send&, double times) { count += times; });
  return count;
}

void LinkLoad::add(FootprintId footprint, double bytes) {
  if (bytes == 0) return;
  bytes_.resize(fabric_.resources().size());
  for_each_load(fabric_, footprint, [&](ResourceId resource, double weight) {
    double& sum = bytes_[index_of(resource)];
    if (sum == 0 && weight > 0) loaded_.push_back(resource);
    sum += bytes * weight;
  });
}

void LinkLoad::add(std::span<const FootprintId> routes, std::span<const double> bytes,
                   double times) {
  for (std::size_t route = 0; route < routes.size(); ++route) {
    add(routes[route], times * bytes[route]);
  }
}

double LinkLoad::take_busiest() {
  double most = 0;
  take([&](ResourceId, double, double seconds) { most = std::max(most, seconds); });
  return most;
}

}  // namespace astra
