#include <algorithm>
#include <array>

#include "astra_core/text.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/set_option.hpp"
#include "simulation/storage/files/scenario_file.hpp"
#include "simulation/storage/simulate.hpp"
#include "simulation/storage/step_time.hpp"
#include "tools/command.hpp"
#include "tools/output_files.hpp"
#include "tools/report/report.hpp"
#include "tools/storage/output.hpp"

namespace astra {
namespace {

/// Whether a key, or a KEY=VALUE, is about the simulated step and not the storage scenario.
bool is_beyond_storage(std::string_view key) {
  const auto head = [](std::string_view name) {
    return trim_space(name.substr(0, name.find_first_of(".=")));
  };
  const auto begins_alike = [&](const KeyDescription& known) {
    return !known.key.name.empty() && same_name(head(known.key.name), head(key));
  };
  return std::ranges::none_of(storage::describe_keys(), begins_alike) &&
         std::ranges::any_of(describe_settings(), begins_alike);
}

void check_storage_key(std::string_view key) {
  if (is_beyond_storage(key)) {
    static_cast<void>(
        match_keys(settings_table().keys(), parse_set_option(std::string{key} + '=')));
  } else {
    storage::check_key(key);
  }
}

/// The settings of the step to simulate, if there is one.
std::optional<Settings> storage_step_settings(Arguments arguments, std::uint64_t seed) {
  for (const std::string& change : arguments.all("set")) {
    if (is_beyond_storage(change)) arguments.settings.push_back({"set", change});
  }
  if (arguments.settings.empty()) return std::nullopt;
  Settings settings = settings_of(arguments);
  if (settings.jobs.front().workload.path.empty()) {
    throw UsageError{"the cluster has no workload whose step could be timed",
                     "add --workload, or give only training.compute_per_batch"};
  }
  settings.seed = seed;
  settings.threads = threads_of(arguments);
  return settings;
}

storage::Scenario storage_scenario(const Arguments& arguments) {
  if (arguments.operand.empty()) {
    throw UsageError{"SCENARIO is missing",
                     "give a file such as examples/storage/imagenet.yml, or a preset such as "
                     "mlperf-unet3d-h100"};
  }
  std::vector<std::string> changes = arguments.all("set");
  std::erase_if(changes, is_beyond_storage);
  return storage::read_scenario(arguments.operand, changes);
}

std::vector<std::string> tier_names(const Arguments& arguments) {
  const std::vector<storage::Tier> tiers = storage_scenario(arguments).tiers;
  std::vector<std::string> names(tiers.size());
  std::ranges::transform(tiers, names.begin(), &storage::Tier::name);
  return names;
}

Report run_storage(const Arguments& arguments) {
  if (arguments.has("keys")) return {.data = storage::keys_json(), .summary = storage::key_list()};
  storage::Scenario scenario = storage_scenario(arguments);
  if (arguments.has("seed")) scenario.seed = seed_of(arguments);
  const std::optional<Settings> step = storage_step_settings(arguments, scenario.seed);

  if (arguments.has("report")) {
    std::vector<std::string> inputs = step ? input_files(*step) : std::vector<std::string>{};
    inputs.insert(inputs.end(), scenario.inputs.begin(), scenario.inputs.end());
    check_outputs(arguments, inputs);
  }
  if (step) storage::take_step_from(*step, scenario);
  storage::complete(scenario);
  const auto result = kept(storage::simulate(scenario, threads_of(arguments), arguments.progress));
  Report report{.data = storage::json(scenario, *result),
                .summary = storage::summary(scenario, *result),
                .warnings = result->warnings};
  report.draw = [scenario = kept(std::move(scenario)), result](const OnProgress&) {
    return storage::page(*scenario, *result);
  };
  return report;
}

}  // namespace

Command storage_command() {
  return {
      .name = "storage",
      .operand = "[SCENARIO]",
      .summary = "Runs training epochs over storage tiers, from a scenario file or a preset",
      .example = "storage examples/storage/imagenet.yml --set tiers.ssd.quota=150GiB",
      .flags = {{"set", "KEY=VALUE", "Overrides a key of the scenario, or a setting of the step",
                 CommandFlag::Role::repeatable},
                {"keys", "", "Lists the keys of a scenario"},
                kReportFlag,
                kSeedFlag,
                kThreadsFlag,
                kJsonFlag},
      .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::collectives,
                 Topic::simulation},
      .run = run_storage,
      .main_table = "epochs",
      .accuracy =
          "A prediction from the rates of the tiers. \"astra validate storage\" gives the errors "
          "against measured runs.",
      .check_key = check_storage_key,
      .items = {{"tier", "tiers.", tier_names}},
  };
}

}  // namespace astra
