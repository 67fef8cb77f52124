#include "tools/storage/report.hpp"

#include "simulation/storage/bottleneck.hpp"
#include "simulation/storage/files/scenario_file.hpp"
#include "simulation/storage/play/play.hpp"
#include "tools/help/help.hpp"

namespace astra::tools::storage {

using simulation::storage::Period;
using simulation::storage::Scenario;
using simulation::storage::StorageResult;

namespace {

std::string headline(const Scenario& scenario, const StorageResult& result) {
  return fmt::format(
      "{} ({}) on {}, {}, policy {}{}", counted(scenario.dataset.file_count(), "file"),
      format_size(result.dataset_size), counted(scenario.training.node_count(), "node"),
      counted(scenario.training.epochs, "epoch"),
      name_of(scenario.acting_policy(), simulation::storage::kPolicies),
      scenario.runs > 1 ? fmt::format("; the first of {}", counted(scenario.runs, "run")) : "");
}

/// What a step is, and the bandwidth that would keep the accelerators busy.
std::string describe_step(const Scenario& scenario, const StorageResult& result) {
  const Period& epoch = result.epochs.front();
  const simulation::storage::TrainingLoop& training = scenario.training;
  std::string text =
      fmt::format("{} in {}",
                  training.step_samples() % training.node_count() == 0
                      ? counted(training.node_samples(1), "sample") + " a node"
                      : counted(training.step_samples(), "sample") + " over all nodes",
                  format_time(training.compute_per_batch));
  if (!scenario.step_source.empty()) text += fmt::format(" ({})", scenario.step_source);
  text += fmt::format(", {} an epoch", counted(epoch.steps, "step"));
  const double demand = simulation::storage::share_read(scenario) *
                        static_cast<double>(result.dataset_size.count) / to_seconds(epoch.compute);
  if (demand < 0x1p63) {
    text += fmt::format("; the job asks for {}",
                        format_bandwidth(Bandwidth{static_cast<std::int64_t>(demand)}));
  }
  return text;
}

Rows tier_rows(const Scenario& scenario, const Period& period) {
  Rows rows;
  for (const simulation::storage::Tier& tier : scenario.tiers) {
    const simulation::storage::TierUse& use = period.tiers[rows.size()];
    rows.push_back({{"name", "tier", tier.name},
                    {"reads", "reads", use.reads},
                    {"read_bytes", "read", use.read_bytes},
                    {"copy_read_bytes", "read by copies", use.copy_read_bytes},
                    {"cached_bytes", "from cache", use.cached_bytes},
                    {"writes", "writes", use.writes},
                    {"written_bytes", "written", use.written_bytes},
                    {"opens", "opens", use.opens},
                    {"closes", "closes", use.closes},
                    {"stats", "stats", use.stats},
                    {"maps", "maps", use.maps},
                    {"metadata", use.metadata_operations()}});
  }
  return rows;
}

Facts period_facts(std::string_view name, const Period& period) {
  const simulation::storage::TierUse& pfs = period.tiers.back();
  const std::string untrained = period.steps > 0 ? "" : "-";
  return {
      {"epoch", name},
      {"time_ns", "time", period.time},
      {"compute_ns", "compute", period.compute},
      {"stall_ns", "stall", period.stall()},
      {"utilization", "utilisation", Datum(period.utilization()).shown_as(untrained), unit::share},
      {"hit_rate", "hit rate", Datum(period.hit_rate()).shown_as(untrained), unit::share},
      {"steps", "steps", period.steps},
      {"pfs_operations", "PFS operations", pfs.operations()},
      {"pfs_reads", "PFS reads", pfs.reads},
      {"pfs_read_bytes", "PFS read", pfs.read_bytes},
      {"PFS metadata", pfs.metadata_operations()}};
}

Facts spread_facts(const simulation::storage::Spread& spread) {
  return {{"mean_time_ns", "mean", spread.mean},
          {"time_deviation_ns", "deviation", spread.deviation},
          {"least_time_ns", "least", spread.least},
          {"most_time_ns", "most", spread.most}};
}

/// The first and the last few of many epochs, and then the whole run.
Rows abridged(Rows epochs, const Facts& total) {
  constexpr std::ptrdiff_t kAtEachEnd = 8;
  if (std::ssize(epochs) > (2 * kAtEachEnd) + 1) {
    epochs.erase(epochs.begin() + kAtEachEnd + 1, epochs.end() - kAtEachEnd);
    epochs[kAtEachEnd] = Facts{Fact{"epoch", "..."}};
  }
  epochs.push_back(total);
  return epochs;
}

void add_tables(Report& report, const Scenario& scenario, const StorageResult& result) {
  Rows epochs;
  for (const Period& epoch : result.epochs) {
    const std::size_t index = epochs.size();
    epochs.push_back(period_facts(std::to_string(index + 1), epoch) +
                     (scenario.runs > 1 ? spread_facts(result.epoch_spreads[index]) : Facts{}) +
                     Facts{{"tiers", "calls on each tier", tier_rows(scenario, epoch)}});
  }
  Rows tiers = tier_rows(scenario, result.total);
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) {
    const simulation::storage::TierContent& content = result.contents[tier];
    tiers[tier] =
        tiers[tier] + Facts{{"files", "files", content.files},
                            {"held_bytes", "holds", content.bytes},
                            {"fullest_node_bytes", "on the fullest node", content.fullest},
                            {"evictions", "evicted", content.evictions}};
  }
  Rows shown = abridged(epochs, report.facts);
  report.add({{"epochs", "epochs", epochs}, {"tiers", "tiers", tiers}});

  if (result.startup.tiers.back().operations() > 0) {
    shown.insert(shown.begin(), period_facts("start-up", result.startup));
  }
  report.show(shown, {.columns = {"epoch", "time_ns", "stall_ns", "utilization", "hit_rate",
                                  "pfs_reads", "pfs_read_bytes", "PFS metadata"}});
  report.show("tiers",
              {.columns = {"name", "files", "held_bytes", "evictions", "reads", "read_bytes",
                           "cached_bytes", "writes", "written_bytes", "metadata"}});
  if (scenario.runs == 1) return;
  report.show(
      abridged(epochs, report.facts),
      {.title = "Over " + counted(scenario.runs, "run"),
       .columns = {"epoch", "mean_time_ns", "time_deviation_ns", "least_time_ns", "most_time_ns"}});
}

}  // namespace

Report storage_report(const std::shared_ptr<const Scenario>& scenario,
                      const std::shared_ptr<const StorageResult>& result) {
  const simulation::storage::TrainingLoop& training = scenario->training;
  const Period& last = result->epochs.back();
  const double target = training.target_utilization;
  const bool meets_target = result->total.utilization() >= target;
  Report report{.title = headline(*scenario, *result),
                .facts = period_facts("all", result->total),
                .warnings = result->warnings};
  report.add(
      {{"startup_ns", "start-up", result->startup.time},
       {"first_epoch_ns", "first epoch", result->epochs.front().time},
       {"last_epoch_ns", "last epoch", last.time},
       {"meets_target", "meets its target", only_if(target > 0, meets_target)},
       {"policy", "policy", name_of(scenario->acting_policy(), simulation::storage::kPolicies)},
       {"nodes", "nodes", training.node_count()},
       {"dataset_bytes", "data set", result->dataset_size},
       {"compute_per_batch_ns", "compute of a step", training.compute_per_batch}});
  if (scenario->runs > 1) report.add(spread_facts(result->total_spread));
  report.tile("time_ns", "{stall_ns} waiting for data");
  report.tile("utilization", "{} in the last epoch", format_share(last.utilization()));
  report.tile("hit_rate", "{} in the last epoch", format_share(last.hit_rate()));
  report.tile("pfs_operations", "{pfs_read_bytes} read");

  report.line("Step", "{}", describe_step(*scenario, *result));
  report.gap();
  report.line("Time", "{time_ns}, of which {stall_ns} is spent waiting for data");
  report.line("Utilisation",
              target > 0 ? "{utilization}, which {} the target of {}" : "{utilization}",
              meets_target ? "meets" : "misses", format_share(target));
  report.line("Bottleneck", "{}", simulation::storage::describe_bottleneck(*scenario, *result));
  add_tables(report, *scenario, *result);
  report.draw("Over time", drawing_of(draw_over_time, scenario, result));
  report.draw("Where the readers' bytes came from", drawing_of(draw_sources, scenario, result));
  return report;
}

Report keys_report() {
  const std::vector<KeyDescription> keys = simulation::storage::describe_keys();
  const auto row = [](const KeyDescription& known) {
    return Facts{{"key", "key", known.key.name},
                 {"meaning", "meaning", known.key.help},
                 {"default", "default", known.default_value}};
  };
  Report report{.title = "The keys of a storage scenario and of its --set. NAME is a tier's name.",
                .facts = {{"keys", "keys", each(keys, row)}}};
  report.verbatim(key_entries(keys, 32));
  return report;
}

}  // namespace astra::tools::storage
