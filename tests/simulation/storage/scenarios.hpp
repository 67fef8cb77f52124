#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "simulation/storage/files/scenario_file.hpp"
#include "simulation/storage/simulate.hpp"

namespace astra::simulation::storage::testing {

/// With these, the defaults are 100 files of 100 MB, each read in one request and making one batch.
constexpr std::string_view kPfsAlone = "tiers: [{name: pfs, read_bandwidth: 500 MB/s}]";
constexpr std::string_view kSsdAndPfs = R"(
tiers:
  - {name: ssd, quota: 10000 MB, read_bandwidth: 2000 MB/s, write_bandwidth: 1000 MB/s}
  - {name: pfs, read_bandwidth: 500 MB/s}
)";

inline Scenario scenario_of(std::string_view text, const std::vector<std::string>& changes = {}) {
  Scenario scenario = parse_scenario(text, "job.yml", changes);
  complete(scenario);
  return scenario;
}

inline StorageResult run(std::string_view text, const std::vector<std::string>& changes = {}) {
  return simulate(scenario_of(text, changes));
}

inline std::vector<double> epoch_seconds(const StorageResult& result) {
  std::vector<double> seconds;
  seconds.reserve(result.epochs.size());
  for (const Period& epoch : result.epochs) seconds.push_back(to_seconds(epoch.time));
  return seconds;
}

}  // namespace astra::simulation::storage::testing
