#include "simulation/storage/files/scenario_file.hpp"
#include "tools/report/report.hpp"
#include "tools/storage/output.hpp"

namespace astra::storage {
namespace {

Json use_json(const Tier& tier, const TierUse& use) {
  return {{"name", tier.name},
          {"reads", use.reads},
          {"read_bytes", use.read_bytes},
          {"copy_read_bytes", use.copy_read_bytes},
          {"cached_bytes", use.cached_bytes},
          {"writes", use.writes},
          {"written_bytes", use.written_bytes},
          {"opens", use.opens},
          {"closes", use.closes},
          {"stats", use.stats},
          {"maps", use.maps}};
}

Json uses_json(const Scenario& scenario, const Period& period) {
  Json list = Json::array();
  for (std::size_t tier = 0; tier < scenario.tiers.size(); ++tier) {
    list.push_back(use_json(scenario.tiers[tier], period.tiers[tier]));
  }
  return list;
}

Json period_json(const Period& period) {
  const TierUse& pfs = period.tiers.back();
  return {{"time_ns", to_nanoseconds(period.time)},
          {"compute_ns", to_nanoseconds(period.compute)},
          {"stall_ns", to_nanoseconds(period.stall())},
          {"utilization", period.utilization()},
          {"hit_rate", period.hit_rate()},
          {"steps", period.steps},
          {"pfs_operations", pfs.operations()},
          {"pfs_reads", pfs.reads},
          {"pfs_read_bytes", pfs.read_bytes}};
}

Json spread_json(const Spread& spread) {
  return {{"mean_time_ns", to_nanoseconds(spread.mean)},
          {"time_deviation_ns", to_nanoseconds(spread.deviation)},
          {"least_time_ns", to_nanoseconds(spread.least)},
          {"most_time_ns", to_nanoseconds(spread.most)}};
}

}  // namespace

Json json(const Scenario& scenario, const StorageResult& result) {
  const TrainingLoop& training = scenario.training;
  Json body = period_json(result.total);
  body["startup_ns"] = to_nanoseconds(result.startup.time);
  body["first_epoch_ns"] = to_nanoseconds(result.epochs.front().time);
  body["last_epoch_ns"] = to_nanoseconds(result.epochs.back().time);
  if (training.target_utilization > 0) {
    body["meets_target"] = result.total.utilization() >= training.target_utilization;
  }
  if (scenario.runs > 1) body.update(spread_json(result.total_spread));
  body["policy"] = name_of(scenario.acting_policy(), kPolicies);
  body["nodes"] = training.node_count();
  body["dataset_bytes"] = result.dataset_size.count;
  body["compute_per_batch_ns"] = to_nanoseconds(training.compute_per_batch);

  body["epochs"] = Json::array();
  for (std::size_t epoch = 0; epoch < result.epochs.size(); ++epoch) {
    Json one = period_json(result.epochs[epoch]);
    if (scenario.runs > 1) one.update(spread_json(result.epoch_spreads[epoch]));
    one["tiers"] = uses_json(scenario, result.epochs[epoch]);
    body["epochs"].push_back(std::move(one));
  }
  body["tiers"] = uses_json(scenario, result.total);
  for (std::size_t tier = 0; tier < scenario.tiers.size(); ++tier) {
    const TierContent& content = result.contents[tier];
    body["tiers"][tier].update({{"files", content.files},
                                {"held_bytes", content.bytes.count},
                                {"fullest_node_bytes", content.fullest.count},
                                {"evictions", content.evictions}});
  }
  return body;
}

Json keys_json() {
  const auto entry = [](const auto& known) {
    return Json{
        {"key", known.key.name}, {"meaning", known.key.help}, {"default", known.default_value}};
  };
  return {{"keys", json_list(describe_keys(), entry)}};
}

}  // namespace astra::storage
