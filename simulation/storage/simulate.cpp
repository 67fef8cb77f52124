#include "simulation/storage/simulate.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <numeric>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "simulation/storage/dataset.hpp"
#include "simulation/storage/play/play.hpp"
#include "simulation/storage/play/readers.hpp"

namespace astra::simulation::storage {
namespace {

constexpr double kMaxCalls = 2e9;  ///< Some minutes of work.
constexpr std::int64_t kMaxOpenFiles = std::int64_t{1} << 22U;
constexpr std::int64_t kMaxEpochsOfAllRuns = 1'000'000;
constexpr std::size_t kMostProgressReports = 10'000;

void check_dataset_fits(const Scenario& scenario, Bytes dataset_size) {
  const Tier& last = scenario.tiers.back();
  if (last.quota && *last.quota < dataset_size) {
    throw InputError{
        last.where,
        fmt::format("no tier holds the dataset: it has {}, and the last tier, {}, a quota of {}",
                    format_size(dataset_size), excerpt(last.name), format_size(*last.quota)),
        "end the tiers with the file system that has all of it, without a quota"};
  }
}

/// Refuses at once what would run for hours, or overflow a count.
void check_work(const Scenario& scenario, Bytes dataset_size) {
  const TrainingLoop& training = scenario.training;
  const std::int64_t epochs = std::int64_t{training.epochs} * scenario.runs;
  const auto refuse = [&](const std::string& problem, std::string_view hint) {
    throw InputError{{scenario.name}, problem, hint};
  };
  if (epochs > kMaxEpochsOfAllRuns) {
    refuse(fmt::format("its runs have more than {} epochs", format_count(kMaxEpochsOfAllRuns)),
           "lower training.epochs or runs");
  }
  if (open_files_a_node(scenario) * training.node_count() > kMaxOpenFiles) {
    refuse(fmt::format("more than {} files would be open at once", format_count(kMaxOpenFiles)),
           "lower reader.threads or reader.interleave");
  }
  // Readers and copies each move the dataset at most once an epoch.
  static_cast<void>(dataset_size * (std::int64_t{training.epochs} * 2));
  static_cast<void>(checked_product(
      checked_product(training.compute_per_batch, steps_an_epoch(scenario)), training.epochs));

  Bytes call = std::ranges::min(scenario.tiers, {}, &Tier::block_size).block_size;
  if (scenario.reader.request_size != Bytes{}) call = std::min(call, scenario.reader.request_size);
  const double reads =
      share_read(scenario) *
      std::max(static_cast<double>(dataset_size.count) / static_cast<double>(call.count),
               static_cast<double>(scenario.dataset.file_count()));
  const double batches = static_cast<double>(steps_an_epoch(scenario)) * training.node_count();
  if (const double calls = (reads + batches) * static_cast<double>(epochs); calls > kMaxCalls) {
    refuse(
        fmt::format("it has {:.3g} reads and batches, and the limit is {:.3g}", calls, kMaxCalls),
        reads > batches ? "check reader.request_size and block_size, or simulate fewer files or "
                          "epochs"
                        : "check training.batch, or simulate fewer files or epochs");
  }
}

Spread spread_of(std::span<const Time> times) {
  const auto count = static_cast<double>(times.size());
  double mean = 0;
  for (const Time time : times) mean += to_seconds(time) / count;
  double squares = 0;
  for (const Time time : times) squares += std::pow(to_seconds(time) - mean, 2);
  const auto [least, most] = std::ranges::minmax(times);
  if (least == most) return {.mean = least, .least = least, .most = most};
  return {.mean = from_seconds(mean),
          .deviation = from_seconds(std::sqrt(squares / (count - 1))),
          .least = least,
          .most = most};
}

}  // namespace

StorageResult simulate(const Scenario& scenario, unsigned threads, const OnProgress& progress) {
  const std::vector<Bytes> sizes = draw_file_sizes(scenario.dataset, Random{scenario.seed});
  const Bytes dataset_size = std::accumulate(sizes.begin(), sizes.end(), Bytes{});
  check_dataset_fits(scenario, dataset_size);
  check_work(scenario, dataset_size);

  const std::size_t epochs = scenario.training.epochs;
  const std::size_t all_steps =
      static_cast<std::size_t>(steps_an_epoch(scenario)) * epochs * scenario.runs;
  const std::size_t stride = 1 + (all_steps / kMostProgressReports);
  std::atomic<std::size_t> steps_done = 0;
  StorageResult result;
  // For each epoch, and then for the whole.
  std::vector<std::vector<Time>> times(epochs + 1, std::vector<Time>(scenario.runs));
  parallel_for(scenario.runs, threads, [&](std::size_t run) {
    std::size_t steps = 0;
    StorageResult played = play(scenario, sizes, static_cast<std::uint32_t>(run), [&] {
      if (++steps % stride == 0) progress("steps", steps_done += stride, all_steps);
    });
    for (std::size_t epoch = 0; epoch < epochs; ++epoch) {
      times[epoch][run] = played.epochs[epoch].time;
    }
    times.back()[run] = played.total.time;
    if (run == 0) result = std::move(played);
  });

  result.dataset_size = dataset_size;
  result.contents.back() = {
      .files = std::ssize(sizes), .bytes = dataset_size, .fullest = dataset_size};
  Warnings warnings = scenario.warnings;
  warnings.add(result.warnings);
  result.warnings = std::move(warnings);
  if (scenario.runs > 1) {
    result.epoch_spreads.reserve(epochs);
    for (const auto& runs : std::span{times}.first(epochs)) {
      result.epoch_spreads.push_back(spread_of(runs));
    }
    result.total_spread = spread_of(times.back());
  }
  return result;
}

}  // namespace astra::simulation::storage
