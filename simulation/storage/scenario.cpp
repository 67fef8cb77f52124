#include "simulation/storage/scenario.hpp"

#include <algorithm>
#include <span>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra::simulation::storage {
namespace {

constexpr Bandwidth kUsualPfsRead{500'000'000};
constexpr Bandwidth kUsualLocalRead = 2_GBps;
constexpr Bandwidth kUsualLocalWrite = 1_GBps;

void complete_tier(Tier& tier, bool is_last, Warnings& warnings) {
  const auto assume = [&](Bandwidth& rate, std::string_view key, Bandwidth usual) {
    if (rate != Bandwidth{}) return;
    rate = usual;
    warnings.add(WarningCode::assumed,
                 fmt::format("tier {} has no {}; {} is assumed", excerpt(tier.name), key,
                             format_bandwidth(usual)));
  };
  assume(tier.read_bandwidth, "read_bandwidth", is_last ? kUsualPfsRead : kUsualLocalRead);
  if (is_last) return;
  assume(tier.write_bandwidth, "write_bandwidth", kUsualLocalWrite);
  if (!tier.quota) {
    throw InputError{tier.where, fmt::format("tier {} has no quota", excerpt(tier.name)),
                     "give one such as \"quota: 100 GiB\"; only the last tier, which holds the "
                     "dataset, needs none"};
  }
}

/// An open file has one request at a time here. Threads that share an indexed file each have their
/// own descriptor and their own part of it, which is the same as each having a smaller file.
void share_indexed_files(Scenario& scenario) {
  Dataset& dataset = scenario.dataset;
  if (!dataset.indexed || !dataset.file_sizes.empty()) return;
  const TrainingLoop& training = scenario.training;
  const std::int64_t threads =
      std::int64_t{scenario.reader.threads} * training.node_accelerators() * training.node_count();
  const auto parts = static_cast<std::uint32_t>(
      std::min<std::int64_t>({(threads + dataset.files - 1) / dataset.files,
                              dataset.samples_per_file, kMaxFiles / dataset.files}));
  if (parts < 2) return;
  const std::uint32_t samples = dataset.samples_per_file / parts;
  for (Bytes* size : {&dataset.file_size, &dataset.size_deviation}) {
    *size = share_of(*size, samples, dataset.samples_per_file);
  }
  scenario.warnings.add(
      WarningCode::simplified,
      fmt::format(
          "{} threads share the dataset's files, so each file is simulated and counted as {} parts",
          format_count(threads), format_count(parts)));
  dataset.files *= parts;
  dataset.samples_per_file = samples;
}

}  // namespace

void complete(Scenario& scenario) {
  const Location where{scenario.name};
  if (scenario.tiers.empty()) {
    throw InputError{where, "no tier holds the dataset",
                     "add \"tiers: [{name: pfs, read_bandwidth: 500 MB/s}]\""};
  }
  for (Tier& tier : scenario.tiers) {
    complete_tier(tier, &tier == &scenario.tiers.back(), scenario.warnings);
  }
  const auto local = std::span{scenario.tiers}.first(scenario.pfs());
  if (scenario.copy_threads != Scenario{}.copy_threads && !local.empty() &&
      std::ranges::none_of(local, [](const Tier& tier) { return tier.copy_threads == 0; })) {
    scenario.warnings.add(
        WarningCode::ignored,
        fmt::format("copy_threads has no effect, since each tier has a pool of its own; set "
                    "tiers.{}.copy_threads",
                    local.front().name));
  }
  share_indexed_files(scenario);
  const Dataset& dataset = scenario.dataset;
  if (dataset.file_sizes.empty() && dataset.size_distribution == SizeDistribution::normal &&
      dataset.size_deviation > dataset.file_size) {
    throw InputError{where, "the size_deviation is larger than the file_size",
                     "for sizes with a long tail, add \"size_distribution: lognormal\""};
  }
  if (scenario.training.node_count() > dataset.file_count()) {
    throw InputError{
        where,
        fmt::format("there are more nodes ({}) than files ({}), and a node reads whole files",
                    format_count(scenario.training.nodes), format_count(dataset.file_count())),
        "raise dataset.files, lower training.nodes, or set dataset.indexed if nodes share a file"};
  }
  const Reader& reader = scenario.reader;
  if (reader.interleave != 0 && reader.interleave < reader.threads) {
    scenario.warnings.add(
        WarningCode::simplified,
        fmt::format("an open file has one request at a time, so only {} of the {} threads read",
                    reader.interleave, reader.threads));
  }
}

}  // namespace astra::simulation::storage
