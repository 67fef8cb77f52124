#include "tools/parallelism/launch.hpp"

#include <algorithm>

#include "astra_core/io/file.hpp"
#include "astra_core/shell.hpp"
#include "simulation/settings/arguments.hpp"
#include "simulation/simulate.hpp"
#include "workloads/launch/write_launch.hpp"

namespace astra::tools::parallelism {

using simulation::Option;

namespace {

/// The user's flags, with the written file in place of those that described the job.
std::vector<std::string> words_to_read_back(std::span<const Option> options,
                                            const workloads::Plan& plan,
                                            const workloads::WrittenLaunch& written,
                                            const std::string& path) {
  std::vector<Option> kept{{"workload", path.empty() ? "FILE" : path}};
  for (const Option& option : options) {
    const auto sets = [&](std::string_view key) {
      return option.flag == "set" && option.text.starts_with(key);
    };
    const bool is_of_plan = simulation::gives_any(
        {&option, 1},
        {"tp", "cp", "pp", "dp", "ep", "etp", "vpp", "global-batch", "micro-batch", "seq-len",
         "recompute", "zero", "shard-size", "precision", "pipeline-schedule"});
    if (option.flag == "workload" || is_of_plan || sets("plan.") || sets("model.") ||
        sets("launch_plan"))
      continue;
    kept.push_back(option);
  }
  if (!simulation::gives_any(kept, {"npus", "gpus", "job-npus"}))
    kept.push_back({"npus", std::to_string(plan.ranks())});
  if (plan.stack.name != written.stack && !simulation::gives_any(kept, {"stack", "scenario"})) {
    kept.push_back({"stack", plan.stack.name});
  }
  for (const std::string& setting : written.unsaid) kept.push_back({"set", setting});
  return simulation::words_to_repeat(kept);
}

}  // namespace

void add_launched_plan(Report& report, const simulation::Settings& as_given,
                       const search::parallelism::Found& found) {
  try {
    const simulation::Result result = simulation::simulate(as_given);
    const simulation::JobResult& job = result.jobs.front();
    const workloads::ResolvedPlan& launched = job.model.value().planned.resolved;
    report.add({{"launched", "the launch's own plan",
                 Facts{{"time_ns", "step time", job.time()},
                       {"fits_in_memory", "fits in memory", launched.fits},
                       {"speedup", "speed of the best plan over it",
                        time_speedup(job.time(), found.best.front().second.time)}}}});
    report.gap();
    report.line(
        "As launched", "{launched.time_ns} with {}{}; the best plan is {launched.speedup} as fast",
        workloads::describe_plan(launched.plan), launched.fits ? "" : ", which does not fit");
    if (launched.fits && job.time() < found.best.front().second.time) {
      report.warnings.add(
          WarningCode::incomplete,
          "the launch's own plan is faster than the best that was found, so keep it");
    }
  } catch (const InputError& error) {
    // The flags may hold a part of the plan at a value that the rest of the launch's cannot have.
    report.warnings.add(WarningCode::incomplete,
                        fmt::format("the launch's own plan is not compared: {}", error.problem()));
  }
}

void add_launch_of(Report& report, std::span<const Option> options,
                   const simulation::Settings& settings, const search::parallelism::Found& found,
                   const std::string& path) {
  const auto& [plan, trial] = found.best.front();
  const std::optional<workloads::WrittenLaunch> written = workloads::write_launch(
      found.model, plan, trial.layers, settings.cluster.npu, settings.jobs.front().workload.path);
  if (!written) return;
  if (!path.empty()) write_file(path, written->text);
  // A plan that leaves NPUs idle must be started on fewer.
  std::vector<Option> sized{options.begin(), options.end()};
  if (plan.ranks() < found.machine.npus)
    sized.push_back({"job-npus", std::to_string(plan.ranks())});
  const std::vector<std::string> words = words_to_read_back(sized, plan, *written, path);
  report.add({{"launch", "the best plan as a launch",
               Facts{{"framework", "framework", written->framework},
                     {"npus", "NPUs to start it on", plan.ranks()},
                     {"arguments", "the lines that set the plan", written->plan_arguments},
                     {"text", "the whole file", written->text},
                     {"unsaid", "settings that the file cannot say", written->unsaid},
                     {"command", "words for simulate", words}},
               Fact::Role::detail}});
  report.heading(fmt::format("To launch it with {} on {}",
                             written->framework == "megatron" ? "Megatron" : "torchtitan",
                             counted(plan.ranks(), "NPU")));
  report.verbatim(fmt::format("{}\n", fmt::join(written->plan_arguments, "\n")));
  const auto of_plan = std::ranges::partition_point(
      written->unsaid, [](const std::string& setting) { return setting.starts_with("model."); });
  if (of_plan != written->unsaid.begin()) {
    report.note(
        fmt::format("The framework has no such model, so the launch is for another. Yours has {}.",
                    fmt::join(written->unsaid.begin(), of_plan, "; ")));
  }
  if (of_plan != written->unsaid.end()) {
    report.note(fmt::format("The framework has no argument for {}.",
                            fmt::join(of_plan, written->unsaid.end(), "; ")));
  }
  report.note(path.empty() ? "--write-launch FILE writes the whole launch, and this simulates it:"
                           : fmt::format("{} has the whole launch, and this simulates it:", path));
  report.verbatim(fmt::format("astra simulate {}\n", shell_line(words)));
}

}  // namespace astra::tools::parallelism
