#include "validation/runs/logged_runs.hpp"

#include <algorithm>
#include <filesystem>
#include <utility>

#include <fmt/core.h>

#include "simulation/settings/arguments.hpp"
#include "workloads/kineto/reader.hpp"
#include "workloads/launch/megatron_log.hpp"
#include "workloads/recording.hpp"

namespace astra::validation::runs {

using simulation::Option;

namespace {

/// A step that saved a checkpoint or waited for data would move a mean, but not the median.
double median_seconds(std::vector<double> steps) {
  std::ranges::sort(steps);
  return (steps[(steps.size() - 1) / 2] + steps[steps.size() / 2]) / 2;
}

/// The part of a log that has its last batch size. While a batch ramps up, it is smaller than the
/// arguments say, and the steps are shorter.
struct LastBatch {
  std::string_view size;   ///< Empty if the steps do not give it.
  std::string_view steps;  ///< The log from the first line that has this batch.
};

LastBatch last_batch_of(std::string_view log) {
  constexpr std::string_view kLabel = "global batch size:";
  LastBatch last{.steps = log};
  for (auto at = log.find(kLabel); at != std::string_view::npos; at = log.find(kLabel, at + 1)) {
    const std::size_t begin = log.find_first_not_of(' ', at + kLabel.size());
    const std::size_t end = log.find_first_not_of("0123456789", begin);
    // A number that ends the text may have been cut short.
    if (end == std::string_view::npos || end == begin) continue;
    if (const std::string_view size = log.substr(begin, end - begin); size != last.size) {
      last = {.size = size, .steps = log.substr(log.find_last_of("\r\n", at) + 1)};
    }
  }
  return last;
}

MeasuredRun run_of_file(const std::string& path, std::vector<Option> options, double seconds) {
  const std::filesystem::path file{path};
  const std::string name = (file.has_filename() ? file : file.parent_path()).filename().string();
  return with_settings(
      {.name = name, .where = {path}, .options = std::move(options), .seconds = seconds});
}

}  // namespace

MeasuredRun run_of_log(const std::string& path, std::string_view text,
                       std::span<const Option> common) {
  const bool has_arguments = workloads::is_megatron_log(text);
  if (!has_arguments && !simulation::gives_any(common, {"workload", "scenario"})) {
    throw InputError{{path},
                     "this Megatron log has step times, but not the job's arguments",
                     "give the log from its start, or add --workload with a file of the arguments"};
  }
  const LastBatch batch = last_batch_of(text);
  std::vector<double> steps = workloads::logged_step_seconds(batch.steps);
  // The first step also compiles kernels and sets up communicators.
  if (steps.size() < 2) {
    throw InputError{{path},
                     "has no step time but that of the first step, which includes the start",
                     "give a log with at least two lines of \"elapsed time per iteration\" at its "
                     "last batch size"};
  }
  steps.erase(steps.begin());
  std::vector<Option> options;
  if (!batch.size.empty()) options.push_back({"global-batch", std::string{batch.size}});
  options.insert(options.end(), common.begin(), common.end());
  if (has_arguments) options.push_back({"workload", path});
  return run_of_file(path, std::move(options), median_seconds(std::move(steps)));
}

MeasuredRun run_of_profile(const std::string& path, const std::vector<std::string>& files,
                           std::span<const Option> common, Warnings& warnings) {
  const workloads::Workload profile =
      workloads::read_profile(files, {.path = path}, available_threads(), warnings);
  const workloads::Recording& recording = *profile.recording;
  std::vector<double> steps;
  for (std::size_t mark = 1; mark < recording.marks.size(); ++mark) {
    steps.push_back(to_seconds(recording.marks[mark] - recording.marks[mark - 1]));
  }
  if (steps.empty()) {
    throw InputError{{path},
                     "marks no training step, so it gives no step time",
                     "record with torch.profiler.schedule and call profiler.step(), or leave out "
                     "--workload to fit its collectives"};
  }
  std::vector<Option> options{{"npus", std::to_string(recording.job_ranks)}};
  options.insert(options.end(), common.begin(), common.end());
  return run_of_file(path, std::move(options), median_seconds(std::move(steps)));
}

}  // namespace astra::validation::runs
