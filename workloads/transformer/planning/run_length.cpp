#include "workloads/transformer/planning/run_length.hpp"

#include <array>
#include <cmath>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra::workloads {
namespace {

constexpr double kSecondsADay = 86'400;

/// Reads a count such as "15T", "300B" or "2e12".
double parse_token_count(const Field& field) {
  constexpr auto kScales =
      std::to_array<Named<double>>({{"K", 1e3}, {"M", 1e6}, {"B", 1e9}, {"G", 1e9}, {"T", 1e12}});
  Field number = field;
  number.text = trim_space(field.text);
  double scale = 1;
  for (const auto& [suffix, value] : kScales) {
    if (number.text.size() > 1 && same_name(number.text.substr(number.text.size() - 1), suffix)) {
      number.text.remove_suffix(1);
      scale = value;
      break;
    }
  }
  const double tokens = parse_number(number) * scale;
  if (tokens < 1 || tokens > 1e21) field.refuse("is out of range", "write it like 300B or 15T");
  return tokens;
}

/// Daly's refinement of Young's sqrt(2 * checkpoint * between).
double best_checkpoint_interval(double checkpoint, double between) {
  if (checkpoint >= 2 * between) return between;
  const double ratio = checkpoint / (2 * between);
  return (std::sqrt(2 * checkpoint * between) * (1 + (std::sqrt(ratio) / 3) + (ratio / 9))) -
         checkpoint;
}

}  // namespace

const Section<TrainingRun>& run_keys() {
  static const Section<TrainingRun> keys{
      {{"tokens", "Tokens of the whole run, such as 15T"},
       &TrainingRun::tokens,
       codec::kNumber<parse_token_count>},
      {{"failure_rate",
        "Failures that stop the job, for each NPU and year; none by default. In a forecast, it "
        "replaces the rates of all the parts"},
       &TrainingRun::failure_rate,
       codec::kNumber<parse_number>},
      {{"checkpoint_time",
        "For how long a checkpoint stops training. By default 1min, and a forecast works it out"},
       &TrainingRun::checkpoint_time,
       codec::long_time},
      {{"restart_time",
        "The time from a failure until training resumes. By default 10min, and a forecast works it "
        "out"},
       &TrainingRun::restart_time,
       codec::long_time},
  };
  return keys;
}

RunEstimate estimate_run(const TrainingRun& run, const Plan& plan, Time step) {
  const auto length = [&](double seconds) {
    return RunLength{seconds / kSecondsADay, seconds / 3600 * plan.ranks()};
  };
  const double step_seconds = to_seconds(step);
  const double seconds = std::ceil(run.tokens / plan.global_batch / plan.seq_len) * step_seconds;
  if (run.failures() == 0) return {length(seconds)};

  const double between = 365 * kSecondsADay / (run.failures() * plan.ranks());
  const double checkpoint = to_seconds(run.checkpoint());
  // A checkpoint can only follow a step.
  const double interval = std::fmax(best_checkpoint_interval(checkpoint, between), step_seconds);
  // The expected time for one interval and its checkpoint, when failures are a Poisson process.
  const double expected = between * std::exp(to_seconds(run.restart()) / between) *
                          std::expm1((interval + checkpoint) / between);
  const double goodput = interval / expected;
  if (!(goodput > 1e-6)) {
    throw InputError{{},
                     fmt::format("the job fails every {:.3g} s, so it would never finish", between),
                     "the failure rate counts failures for each NPU and year, such as 0.2"};
  }
  return {length(seconds), RunWithFailures{between, interval, goodput, length(seconds / goodput)}};
}

}  // namespace astra::workloads
