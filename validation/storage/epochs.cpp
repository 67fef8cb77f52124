#include "validation/storage/epochs.hpp"

#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra_core/ids.hpp"
#include "validation/fit.hpp"

namespace astra::validation::storage::frontera {
namespace {

/// One of the constants, and the range in which it makes sense.
struct FreeConstant {
  double* value;
  double least;
  double most;
};

/// Moves the `free` ones among `constants`, so that the epochs of the chosen runs come out right.
void fit_to_runs(Constants& constants, std::initializer_list<FreeConstant> free,
                 std::span<const MeasuredRun> measured, const auto& is_chosen, unsigned threads) {
  std::vector<MeasuredRun> runs;
  for (const MeasuredRun& one : measured) {
    if (is_chosen(one.run)) runs.push_back(one);
  }
  if (runs.empty()) return;
  std::vector<FitParameter> parameters;
  parameters.reserve(free.size());
  for (const auto& [value, least, most] : free) {
    parameters.push_back({.prior = *value, .least = least, .most = most, .prior_weight = 0.01});
  }
  const auto assign = [&](std::span<const double> values) {
    for (std::size_t index = 0; index < values.size(); ++index) {
      *free.begin()[index].value = values[index];
    }
  };
  const auto residuals_at = [&](std::span<const double> values) {
    assign(values);
    std::vector<double> residuals(runs.size() * kEpochs);
    parallel_for(runs.size(), threads, [&](std::size_t index) {
      const simulation::storage::StorageResult result = simulate_run(runs[index].run, constants);
      for (std::size_t epoch = 0; epoch < kEpochs; ++epoch) {
        residuals[(index * kEpochs) + epoch] = std::log(to_seconds(result.epochs[epoch].time) *
                                                        kScale / runs[index].epoch_seconds[epoch]);
      }
    });
    return residuals;
  };
  // The page cache holds whole files, so the Jacobian needs a wide finite difference.
  assign(fit(parameters, residuals_at, {.difference_step = 0.1, .most_rounds = 8}));
}

}  // namespace

Run read_run(const CsvTable& table, std::size_t row, Setup setup) {
  const CsvRow cells{table, row};
  return {parse_choice(cells["framework"], kFrameworks),
          parse_choice(cells["dataset_gib"], kSizesInGib), parse_choice(cells["model"], kNetworks),
          setup};
}

std::vector<MeasuredRun> read_epochs(const Measurements& measurements) {
  const std::optional<CsvTable> table = measurements.table(
      "measured_epochs", {"framework", "dataset_gib", "model", "setup", "epoch1_min", "epoch2_min",
                          "epoch3_min", "total_min"});
  std::vector<MeasuredRun> runs;
  for (std::size_t row = 0; table && row < table->row_count(); ++row) {
    const CsvRow cells{*table, row};
    const Setup setup = parse_choice(cells["setup"], kSetups);
    if (setup == Setup::cache) continue;
    MeasuredRun& measured = runs.emplace_back(read_run(*table, row, setup));
    for (std::size_t epoch = 0; epoch < kEpochs; ++epoch) {
      measured.epoch_seconds[epoch] =
          60 * parse_measured(cells[fmt::format("epoch{}_min", epoch + 1)]);
    }
    measured.total_seconds = 60 * parse_measured(cells["total_min"]);
  }
  return runs;
}

// The constants are fitted in turn, since each kind of run informs its own. Local runs are bound by
// compute, TensorFlow's on Lustre have a known request size, and PyTorch's then reveal theirs.
Constants fit_constants(std::span<const MeasuredRun> measured, SuiteRun& suite) {
  Constants constants;
  constexpr std::size_t kFits = (kFrameworks.size() * kNetworks.size()) + 2;
  std::size_t done = 0;
  const auto fit_to = [&](std::initializer_list<FreeConstant> free, const auto& is_chosen) {
    suite.progress("fits", done++, kFits);
    fit_to_runs(constants, free, measured, is_chosen, suite.threads);
  };
  for (const auto& framework : kFrameworks) {
    for (const auto& network : kNetworks) {
      double& step = constants.step_times[index_of(framework.value)][index_of(network.value)];
      fit_to({{.value = &step, .least = 1e-3, .most = 10}}, [&](const Run& run) {
        return run == Run{framework.value, run.size, network.value, Setup::local};
      });
    }
  }
  const auto on_lustre = [](Framework framework) {
    return [=](const Run& run) { return run.framework == framework && run.setup == Setup::lustre; };
  };
  fit_to({{.value = &constants.pfs_latency, .least = 1e-4, .most = 1},
          {.value = &constants.page_cache, .least = 0x1p30, .most = 68 * 0x1p30}},
         on_lustre(Framework::tensorflow));
  fit_to({{.value = &constants.fault_size, .least = 0x1p15, .most = 0x1p26}},
         on_lustre(Framework::pytorch));
  return constants;
}

}  // namespace astra::validation::storage::frontera
