#include <array>

#include "astra_core/io/shared_inputs.hpp"
#include "astra_core/keys/codec.hpp"
#include "search/parallelism/search.hpp"
#include "simulation/settings/launches.hpp"
#include "tools/command.hpp"
#include "tools/parallelism/launch.hpp"
#include "tools/parallelism/report.hpp"
#include "tools/report/report.hpp"
#include "tools/search_flags.hpp"
#include "workloads/launch/write_launch.hpp"

namespace astra::tools {

using simulation::Arguments;

namespace {

struct ParallelismRequest : simulation::parallelism::SearchOptions {
  std::string launch_file;
};

Report run_optimize_parallelism(const ParallelismRequest& request, const Arguments& given) {
  // A scenario and a model are each asked for many times, and may come through a pipe.
  SharedInputs inputs{1};
  Arguments arguments = given;
  if (given.shared == nullptr) arguments.shared = &inputs;
  const simulation::Settings settings = simulation::settings_for_search(arguments);
  if (settings.jobs.front().workload.path.empty()) {
    throw simulation::UsageError{
        "no model is given", "add --workload with a preset such as llama3-70b, or a model file"};
  }
  simulation::parallelism::SearchOptions options =
      static_cast<const simulation::parallelism::SearchOptions&>(request);
  // A sweep's table has room for the best alone, and that is quicker to find.
  if (given.shared != nullptr && !simulation::gives_any(given.own, {"top"})) options.wanted = 1;
  simulation::check_outputs(arguments, simulation::input_files(settings));
  const std::optional<simulation::Training>& training = settings.jobs.front().training;
  if (!request.launch_file.empty() && training &&
      !workloads::can_write_launch(training->plan.stack)) {
    throw simulation::UsageError{
        fmt::format("astra writes no launch for the stack {}", training->plan.stack.name),
        "leave out --write-launch, or use a --stack of Megatron or torchtitan"};
  }

  const auto found = kept(search::parallelism::find_plans(settings, options, arguments.progress));
  Report report = parallelism::plans_report(arguments.settings, settings.cluster, found);
  if (given.shared == nullptr) {  // A sweep's row has no room for a launch.
    Arguments as_given = arguments;
    as_given.settings = given.settings;
    if (arguments.settings != given.settings)
      parallelism::add_launched_plan(report, simulation::settings_of(as_given), *found);
    parallelism::add_launch_of(report, arguments.settings, settings, *found, request.launch_file);
  }
  return report;
}

}  // namespace

Command optimize_parallelism_command() {
  using R = ParallelismRequest;
  return make_command(
      {.name = "optimize parallelism",
       .summary = "Finds the fastest ways to train a model that fit in memory",
       .example = "optimize parallelism --workload llama3-8b --cluster dgx-h100 --npus 8 "
                  "--global-batch 8",
       .topics = {Topic::workload, Topic::plan, Topic::run, Topic::cluster, Topic::collectives,
                  Topic::simulation},
       .main_table = "plans",
       .accuracy =
           "Each time is a simulated step. A plan's own simulate command gives the error of such "
           "steps against measured runs; plans that are closer than that may rank otherwise on "
           "hardware."},
      run_optimize_parallelism,
      {
          {flag("top", "N", "How many plans to give; fewer are quicker to find"), &R::wanted,
           codec::kCount<100>},
          {memory_reserve_flag(), &R::memory_reserve, codec::share},
          {work_limit_flag(), &R::work_limit, codec::kNumber<parse_work_limit>},
          {output_flag("write-launch", "FILE",
                       "Writes the best plan as Megatron's arguments or torchtitan's TOML"),
           &R::launch_file, flag_codec::kFile},
      });
}

}  // namespace astra::tools
