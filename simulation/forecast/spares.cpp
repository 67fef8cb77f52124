#include "simulation/forecast/spares.hpp"

#include "astra_core/limits.hpp"
#include "simulation/forecast/modeller.hpp"

namespace astra::simulation::forecast {
namespace {

/// With enough spares, a job waits for repairs for less than this share of its time.
constexpr double kWaitWithEnoughSpares = 1e-4;

/// How many nodes or racks would be in repair on average, if the job never had to stop.
double mean_in_repair(const FaultCensus& census, const RunChoices& choices) {
  const ByFailure failures = failures_per_second(census, choices.fleet, choices.run.failure_rate);
  double rate = 0;
  for (const auto& [name, kind] : kFailureKinds) {
    if (takes_server(kind)) rate += failures[index_of(kind)];
  }
  return rate * to_seconds(choices.options.repair_time);
}

}  // namespace

// A job with s spares stops, and so stops failing, while s + 1 units are in repair. That is
// Erlang's loss system, whose formula B(s + 1, load) gives the share of the time that the job
// waits.
std::uint32_t spare_npus_to_keep(const Settings& settings) {
  const RunChoices choices = choices_of(settings);
  const ForecastOptions& options = choices.options;
  if (options.policy == RecoveryPolicy::wait) return 0;
  if (options.policy == RecoveryPolicy::shrink && !options.spares) return 0;

  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  const FaultCensus census = take_fault_census(settings.cluster, *topology, options.spare_unit);
  const std::uint32_t unit_npus = census.units.unit_npus;
  const bool wants_enough = options.spares == kEnoughSpares;
  if (options.spares && !wants_enough) return *options.spares / unit_npus * unit_npus;

  const double load = mean_in_repair(census, choices);
  double waiting = 1;
  std::uint32_t best = 0;
  double least_cost = kNever;  // The units bought, over the share of the time that the job runs.
  for (std::uint32_t spares = 0; spares <= kMaxNpus / unit_npus; ++spares) {
    waiting = load * waiting / (spares + 1 + (load * waiting));
    const double cost = (census.units.units + spares) / (1 - waiting);
    if (wants_enough || cost < least_cost) {
      best = spares;
      least_cost = cost;
    }
    if (wants_enough ? waiting < kWaitWithEnoughSpares : census.units.units + spares > least_cost)
      break;
  }
  return best * unit_npus;
}

}  // namespace astra::simulation::forecast
