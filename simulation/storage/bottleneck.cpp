#include "simulation/storage/bottleneck.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "astra_core/facts/unit.hpp"

namespace astra::simulation::storage {
namespace {

struct Limit {
  std::string name;
  double used = 0;  ///< As a share of the limit.
};

/// From this share on, a limit is taken to hold the job back.
constexpr double kBusy = 0.8;

/// The share of a rate, of which there are `copies`, that the period used; 0 if it is no limit.
double share_used(const Period& period, std::int64_t amount, auto rate, double copies) {
  if (rate == 0) return 0;
  return static_cast<double>(amount) /
         (static_cast<double>(rate) * copies * to_seconds(period.time));
}

/// The limit on reading that the period came nearest to, on average.
Limit tightest_limit(const Scenario& scenario, const Period& period) {
  const double nodes = scenario.training.node_count();
  const double left_by_others = 1 - (period.others_seconds / to_seconds(period.time));
  Limit tightest;
  std::int64_t memory_bytes = 0;
  for (std::uint32_t number = 0; number <= scenario.pfs(); ++number) {
    const Tier& tier = scenario.tiers[number];
    const TierUse& use = period.tiers[number];
    const auto weigh = [&](std::string_view key, std::int64_t amount, auto rate, double copies) {
      const double used = share_used(period, amount, rate, copies);
      if (used > tightest.used) tightest = {fmt::format("tiers.{}.{}", tier.name, key), used};
    };
    const double devices = number == scenario.pfs() ? left_by_others : nodes;
    const std::int64_t bytes = use.read_bytes - use.cached_bytes;
    weigh("read_bandwidth", bytes, tier.read_bandwidth.bytes_per_second, devices);
    weigh("node_bandwidth", bytes, tier.node_bandwidth.bytes_per_second, nodes);
    weigh("iops", use.reads + use.writes - use.memory_calls, tier.iops, devices);
    weigh("metadata_iops", use.metadata_operations(), tier.metadata_iops, devices);
    memory_bytes += use.memory_bytes;
  }
  const double memory =
      share_used(period, memory_bytes, scenario.page_cache.bandwidth.bytes_per_second, nodes);
  return memory > tightest.used ? Limit{"page_cache.bandwidth", memory} : tightest;
}

/// A clause on a tier that takes copies as fast as it can, or nothing.
std::string describe_slow_copies(const Scenario& scenario, const Period& period) {
  for (std::uint32_t number = 0; number < scenario.pfs(); ++number) {
    const Tier& tier = scenario.tiers[number];
    if (share_used(period, period.tiers[number].written_bytes,
                   tier.write_bandwidth.bytes_per_second,
                   scenario.training.node_count()) >= kBusy) {
      return fmt::format(", while tiers.{}.write_bandwidth holds back the copies", tier.name);
    }
  }
  return {};
}

std::string describe_epoch_limit(const Scenario& scenario, const Period& epoch,
                                 std::string_view name) {
  if (epoch.utilization() >= 0.98) return fmt::format("compute in {}", name);
  const Limit limit = tightest_limit(scenario, epoch);
  if (limit.used >= kBusy) {
    return fmt::format("{} in {}, which uses {} of {}{}", limit.name, name,
                       format_share(std::min(limit.used, 1.0)),
                       epoch.others_seconds > 0 ? "what the job can have of it" : "it",
                       describe_slow_copies(scenario, epoch));
  }
  return fmt::format(
      "the readers in {}, when no device is busy for over {} of the time (try a larger "
      "reader.read_ahead, threads or request_size, or a shuffle)",
      name, format_share(limit.used));
}

}  // namespace

std::string describe_bottleneck(const Scenario& scenario, const StorageResult& result) {
  const Period& last = result.epochs.back();
  std::string text = describe_epoch_limit(scenario, last, "the last epoch");
  // Tiering speeds up later epochs at a cost to the start, which can be most of a short run.
  const auto outweighs = [&](const Period& period) {
    return period.stall() - last.stall() > result.total.time / 10;
  };
  if (const Period& first = result.epochs.front(); outweighs(first)) {
    text += "; before that, " + describe_epoch_limit(scenario, first, "the first epoch");
  }
  if (outweighs(result.startup)) {
    text += fmt::format(
        "; and {} takes {} of the run",
        scenario.policy == Policy::stage ? "staging" : "the scan of all files at start-up",
        format_share(to_seconds(result.startup.time) / to_seconds(result.total.time)));
  }
  return text;
}

}  // namespace astra::simulation::storage
