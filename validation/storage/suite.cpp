#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "validation/storage/epochs.hpp"

namespace astra::validation {
namespace storage::frontera {
namespace {

/// The limit on the mean error with Monarch. The measured Lustre runs themselves vary by 6 to 23%.
constexpr double kMonarchTimeLimit = 0.15;

using CountOf = std::int64_t (*)(const simulation::storage::TierUse&);

constexpr auto kCountedCalls = std::to_array<Named<CountOf>>({
    {"reads", [](const simulation::storage::TierUse& use) { return use.reads; }},
    {"mmaps", [](const simulation::storage::TierUse& use) { return use.maps; }},
    {"opens and closes",
     [](const simulation::storage::TierUse& use) { return use.opens + use.closes; }},
    {"metadata", [](const simulation::storage::TierUse& use) { return use.metadata_operations(); }},
});

/// Calls on the PFS in some of a Monarch run's epochs. Start-up counts with the first.
struct MeasuredCalls {
  Run run;
  CountOf count_of = nullptr;
  std::int64_t first_epoch = 1;
  std::int64_t last_epoch = 1;
  double count = 0;
};

using Results = std::map<Run, simulation::storage::StorageResult>;

std::vector<MeasuredCalls> read_calls(const Measurements& measurements) {
  const std::optional<CsvTable> table = measurements.table(
      "monarch_operations",
      {"framework", "dataset_gib", "model", "operation", "first_epoch", "last_epoch", "count"});
  std::vector<MeasuredCalls> rows;
  for (std::size_t row = 0; table && row < table->row_count(); ++row) {
    const CsvRow cells{*table, row};
    const std::int64_t first = parse_integer(cells["first_epoch"], 1, kEpochs);
    rows.push_back({.run = read_run(*table, row, Setup::monarch),
                    .count_of = parse_choice(cells["operation"], kCountedCalls),
                    .first_epoch = first,
                    .last_epoch = parse_integer(cells["last_epoch"], first, kEpochs),
                    .count = parse_measured(cells["count"])});
  }
  return rows;
}

/// Fills in the result of each run that is listed.
void simulate_all(Results& results, const Constants& constants, SuiteRun& suite) {
  parallel_for(
      results.size(), suite.threads, suite.progress, "storage runs", [&](std::size_t index) {
        auto& [run, result] = *std::next(results.begin(), static_cast<std::ptrdiff_t>(index));
        result = simulate_run(run, constants);
      });
}

std::string name_of_run(const Run& run) {
  return fmt::format("{}-{}-{}-{}", name_of(run.framework, kFrameworks),
                     name_of(run.size, kSizesInGib), name_of(run.network, kNetworks),
                     name_of(run.setup, kSetups));
}

Comparison compare_times(std::span<const MeasuredRun> measured, const Results& results) {
  Comparison comparison{
      .key = "storage_times",
      .title = "Training on Lustre with Monarch",
      .remark =
          "Three epochs on one node. Nine constants are fitted to the lustre and local runs; the "
          "monarch runs are predictions."};
  std::vector<Sample> fitted;
  std::vector<Sample> predicted;
  for (const MeasuredRun& one : measured) {
    const bool is_fitted = one.run.setup != Setup::monarch;
    const Sample sample{.name = name_of_run(one.run),
                        .measured = one.total_seconds,
                        .predicted = to_seconds(results.at(one.run).total.time) * kScale};
    (is_fitted ? fitted : predicted).push_back(sample);
    const std::string kind = fmt::format("{} {}", name_of(one.run.framework, kFrameworks),
                                         name_of(one.run.setup, kSetups));
    comparison.set_named(kind, is_fitted ? "fitted" : "predicted").samples.push_back(sample);
  }
  if (!fitted.empty()) comparison.totals.push_back(score_of("lustre and local, fitted", fitted));
  if (!predicted.empty()) {
    comparison.totals.push_back(score_of("monarch, predicted", predicted));
    comparison.totals.back().limit = kMonarchTimeLimit;
  }
  return comparison;
}

Comparison compare_calls(std::span<const MeasuredCalls> measured, const Results& results) {
  Comparison comparison{
      .key = "storage_operations",
      .title = "Calls on Lustre with Monarch",
      .remark =
          "Predictions. For ResNet-50 on 100 GiB the paper counts one read a file, which its "
          "policy cannot give: the reader's requests go to Lustre until the copy ends. "
          "PyTorch's loader opens files more often than it reads them, which is not simulated.",
      .quantity = Comparison::Quantity::count};
  for (const MeasuredCalls& calls : measured) {
    const simulation::storage::StorageResult& result = results.at(calls.run);
    simulation::storage::TierUse use =
        calls.first_epoch == 1 ? result.startup.tiers.back() : simulation::storage::TierUse{};
    for (std::int64_t epoch = calls.first_epoch; epoch <= calls.last_epoch; ++epoch) {
      use += result.epochs[static_cast<std::size_t>(epoch - 1)].tiers.back();
    }
    const std::string_view operation = name_of(calls.count_of, kCountedCalls);
    const std::string kind = fmt::format("{} {} GiB {}", name_of(calls.run.framework, kFrameworks),
                                         name_of(calls.run.size, kSizesInGib), operation);
    comparison.set_named(kind).samples.push_back(
        {.name = fmt::format("{}, {} in epochs {}-{}", name_of_run(calls.run), operation,
                             calls.first_epoch, calls.last_epoch),
         .measured = calls.count,
         .predicted = static_cast<double>(calls.count_of(use) * kScale)});
  }
  return comparison;
}

std::vector<Comparison> compare_storage(SuiteRun& suite) {
  const std::vector<MeasuredRun> times = read_epochs(suite.measurements);
  const std::vector<MeasuredCalls> calls = read_calls(suite.measurements);
  Results results;
  for (const MeasuredRun& one : times) results.try_emplace(one.run);
  for (const MeasuredCalls& one : calls) results.try_emplace(one.run);
  simulate_all(results, shipped_constants(), suite);
  std::vector<Comparison> comparisons;
  if (!times.empty()) comparisons.push_back(compare_times(times, results));
  if (!calls.empty()) comparisons.push_back(compare_calls(calls, results));
  return comparisons;
}

Refit refit_storage(SuiteRun& suite) {
  const std::vector<MeasuredRun> measured = read_epochs(suite.measurements);
  if (std::ranges::all_of(measured, [](auto& one) { return one.run.setup == Setup::monarch; })) {
    throw InputError{{"measured_epochs.csv"},
                     "there is no lustre or local run to fit to",
                     "give a folder whose table has some, or leave --measurements out"};
  }
  const Constants constants = fit_constants(measured, suite);
  Results results;
  for (const MeasuredRun& one : measured) results.try_emplace(one.run);
  simulate_all(results, constants, suite);
  return {.files = {{.path = "validation/storage/frontera.yml", .text = constants_file(constants)}},
          .scores = compare_times(measured, results).totals};
}

}  // namespace
}  // namespace storage::frontera

Suite storage_suite() {
  return {.name = "storage",
          .compare = storage::frontera::compare_storage,
          .refit = storage::frontera::refit_storage};
}

}  // namespace astra::validation
