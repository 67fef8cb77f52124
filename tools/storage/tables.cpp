#include "tools/storage/tables.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "simulation/storage/play/play.hpp"
#include "tools/html/charts.hpp"

namespace astra::storage {
namespace {

constexpr std::size_t kEpochsAtEachEnd = 8;

/// Adds a row for each epoch, or for the first and last few of many.
void add_epoch_rows(std::vector<TableRow>& rows, std::size_t epochs, const auto& row_of) {
  for (std::size_t epoch = 0; epoch < epochs; ++epoch) {
    if (epoch == kEpochsAtEachEnd && epochs > (2 * kEpochsAtEachEnd) + 1) {
      rows.emplace_back(rows.front().size()).front() = "...";
      epoch = epochs - kEpochsAtEachEnd;
    }
    rows.push_back(row_of(std::to_string(epoch + 1), epoch));
  }
}

TableRow period_row(std::string name, const Period& period) {
  const TierUse& pfs = period.tiers.back();
  const bool trains = period.steps > 0;
  return {std::move(name),
          format_time(period.time),
          format_time(period.stall()),
          trains ? format_share(period.utilization()) : "-",
          trains ? format_share(period.hit_rate()) : "-",
          format_count(pfs.reads),
          format_size(Bytes{pfs.read_bytes}),
          format_count(pfs.metadata_operations())};
}

TableRow spread_row(std::string name, const Spread& spread) {
  return {std::move(name), format_time(spread.mean), format_time(spread.deviation),
          format_time(spread.least), format_time(spread.most)};
}

struct Limit {
  std::string name;
  double used = 0;  ///< As a share of it.
};

/// From here on, a limit is taken to hold the job back.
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

std::string headline(const Scenario& scenario, const StorageResult& result) {
  return fmt::format(
      "{} ({}) on {}, {}, policy {}{}", counted(scenario.dataset.file_count(), "file"),
      format_size(result.dataset_size), counted(scenario.training.node_count(), "node"),
      counted(scenario.training.epochs, "epoch"), name_of(scenario.acting_policy(), kPolicies),
      scenario.runs > 1 ? fmt::format("; the first of {}", counted(scenario.runs, "run")) : "");
}

std::string describe_step(const Scenario& scenario, const StorageResult& result) {
  const Period& epoch = result.epochs.front();
  const TrainingLoop& training = scenario.training;
  std::string text =
      fmt::format("{} in {}",
                  training.step_samples() % training.node_count() == 0
                      ? counted(training.node_samples(1), "sample") + " a node"
                      : counted(training.step_samples(), "sample") + " over all nodes",
                  format_time(training.compute_per_batch));
  if (!scenario.step_source.empty()) text += fmt::format(" ({})", scenario.step_source);
  text += fmt::format(", {} an epoch", counted(epoch.steps, "step"));
  const double demand = share_read(scenario) * static_cast<double>(result.dataset_size.count) /
                        to_seconds(epoch.compute);
  if (demand < 0x1p63) {
    text += fmt::format("; the job asks for {}",
                        format_bandwidth(Bandwidth{static_cast<std::int64_t>(demand)}));
  }
  return text;
}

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

std::vector<TableRow> epoch_table(const StorageResult& result) {
  std::vector<TableRow> rows{{"Epoch", "time", "stall", "utilisation", "hit rate", "PFS reads",
                              "PFS read", "PFS metadata"}};
  if (result.startup.tiers.back().operations() > 0) {
    rows.push_back(period_row("start-up", result.startup));
  }
  add_epoch_rows(rows, result.epochs.size(), [&](std::string name, std::size_t epoch) {
    return period_row(std::move(name), result.epochs[epoch]);
  });
  rows.push_back(period_row("all", result.total));
  return rows;
}

std::vector<TableRow> tier_table(const Scenario& scenario, const StorageResult& result) {
  std::vector<TableRow> rows{{"Tier", "files", "holds", "evicted", "reads", "read", "from cache",
                              "writes", "written", "metadata"}};
  for (std::size_t tier = 0; tier < scenario.tiers.size(); ++tier) {
    const TierUse& use = result.total.tiers[tier];
    const TierContent& content = result.contents[tier];
    rows.push_back({scenario.tiers[tier].name, format_count(content.files),
                    format_size(content.bytes), format_count(content.evictions),
                    format_count(use.reads), format_size(Bytes{use.read_bytes}),
                    format_size(Bytes{use.cached_bytes}), format_count(use.writes),
                    format_size(Bytes{use.written_bytes}),
                    format_count(use.metadata_operations())});
  }
  return rows;
}

std::vector<TableRow> spread_table(const Scenario& scenario, const StorageResult& result) {
  std::vector<TableRow> rows{{fmt::format("Over {}", counted(scenario.runs, "run")), "mean",
                              "deviation", "least", "most"}};
  if (result.epoch_spreads.empty()) return rows;
  add_epoch_rows(rows, result.epochs.size(), [&](std::string name, std::size_t epoch) {
    return spread_row(std::move(name), result.epoch_spreads[epoch]);
  });
  rows.push_back(spread_row("all", result.total_spread));
  return rows;
}

}  // namespace astra::storage
