#include "simulation/cost/link_load.hpp"

#include <algorithm>

namespace astra::simulation {
namespace {

/// Calls `visit(send, times)` for each send of a schedule, with how often one run makes it.
void for_each_send(const LoweredSchedule& schedule, const auto& visit) {
  std::vector<double> lanes(schedule.phases.size());
  for (const LoweredSchedule::LanePhase& lane_phase : schedule.lane_phases)
    ++lanes[lane_phase.phase];
  for (std::size_t index = 0; index < lanes.size(); ++index) {
    const LoweredSchedule::Phase& phase = schedule.phases[index];
    for (const LoweredSchedule::Send& send : phase.sends) {
      visit(send, lanes[index] * phase.steps[send.step].repeat);
    }
  }
}

}  // namespace

std::vector<double> route_bytes(const LoweredSchedule& schedule) {
  std::vector<double> bytes(schedule.routes);
  for_each_send(schedule, [&](const LoweredSchedule::Send& send, double times) {
    bytes[send.route] += times * static_cast<double>(send.size.count);
  });
  return bytes;
}

double transfer_count(const LoweredSchedule& schedule) {
  double count = 0;
  for_each_send(schedule, [&](const LoweredSchedule::Send&, double times) { count += times; });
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

}  // namespace astra::simulation
