
#include "validation/collectives/refit.hpp"

namespace astra::validation {
namespace curves {
namespace {

/// Limits on the mean error of the quiet curves. Those on the fit only guard against regressions.
/// Those on a user's curves are wider, since those are predictions.
struct CurveLimits {
  double all_sizes;
  double large_sizes;
};
constexpr CurveLimits kFittedCurveLimits{.all_sizes = 0.12, .large_sizes = 0.08};
constexpr CurveLimits kUnseenCurveLimits{.all_sizes = 0.15, .large_sizes = 0.10};

std::vector<SampleSet> predict_all(std::span<const SystemCurve> curves, const SuiteRun& run) {
  std::vector<SampleSet> sets(curves.size());
  parallel_for(curves.size(), run.threads, run.progress, "curves", [&](std::size_t index) {
    sets[index] = predict(curves[index].curve, curves[index].curve.settings);
  });
  return sets;
}

Comparison compare_nccl_tests(SuiteRun& run) {
  const std::vector<SystemCurve> curves = read_nccl_curves(run);
  Comparison comparison{
      .key = "collectives",
      .title = "NCCL curves",
      .remark = run.measurements.built_in()
                    ? "A fit: the NCCL model's constants come from these curves. \"astra validate "
                      "collectives --refit\" gives the leave-one-out error."
                    : "The shipped constants, by GPU and by the system's name. A system that is "
                      "not known has the defaults.",
      .curves = true,
      .sets = predict_all(curves, run)};
  comparison.totals = totals_of(curves, comparison.sets, run.measurements);
  return comparison;
}

Comparison compare_with_astra_sim(SuiteRun& run) {
  Comparison comparison{
      .key = "astra_sim_curves",
      .title = "ASTRA-sim's GPU curves",
      .remark =
          "Ring all-reduce on one node; the limit is ASTRA-sim's own error. The V100 curves are "
          "predictions. For the H100 machine, both simulators are calibrated on it.",
      .curves = true,
      .peer = "ASTRA-sim",
      .sets = predict_all(read_astra_sim_curves(run), run)};
  for (const SampleSet& set : comparison.sets) {
    Score& total = comparison.totals.emplace_back(score_of(set.name, set.samples));
    total.limit = total.peer;
  }
  return comparison;
}

std::vector<Comparison> compare(SuiteRun& run) {
  std::vector<Comparison> comparisons{compare_nccl_tests(run), compare_with_astra_sim(run)};
  std::erase_if(comparisons, [](const Comparison& one) { return one.sets.empty(); });
  return comparisons;
}

}  // namespace

std::vector<Score> totals_of(std::span<const SystemCurve> curves,
                             std::span<const SampleSet> predicted, const Measurements& source) {
  const CurveLimits& limits = source.built_in() ? kFittedCurveLimits : kUnseenCurveLimits;
  std::vector<Score> totals;
  for (const bool noisy : {false, true}) {
    for (const bool large : {false, true}) {
      std::vector<SampleSet> sets;
      for (std::size_t index = 0; index < curves.size(); ++index) {
        if (curves[index].noisy != noisy) continue;
        sets.push_back(large ? large_sizes(predicted[index]) : predicted[index]);
      }
      const std::string name = noisy ? "noisy systems" : "quiet systems";
      Score total = score_of(large ? name + " from 64 MiB" : name, sets);
      if (!noisy) total.limit = large ? limits.large_sizes : limits.all_sizes;
      if (total.count > 0) totals.push_back(std::move(total));
    }
  }
  return totals;
}

}  // namespace curves

Suite collectives_suite() {
  return {.name = "collectives", .compare = curves::compare, .refit = curves::refit_constants};
}

}  // namespace astra::validation
