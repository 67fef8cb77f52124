#include <algorithm>
#include <array>

#include "astra_core/text.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/set_option.hpp"
#include "simulation/storage/files/scenario_file.hpp"
#include "simulation/storage/simulate.hpp"
#include "simulation/storage/step_time.hpp"
#include "tools/command.hpp"
#include "tools/report/report.hpp"
#include "tools/storage/report.hpp"

namespace astra::tools {

using simulation::Arguments;
using simulation::Settings;

namespace {

struct StorageRequest {
  std::string scenario;
  std::vector<std::string> changes;
  bool lists_keys = false;
  std::optional<std::uint64_t> seed;
  std::optional<std::uint32_t> threads;
};

Section<StorageRequest> storage_flags() {
  using R = StorageRequest;
  return {
      {operand("scenario"), &R::scenario, flag_codec::kFile},
      {flag("set", "KEY=VALUE", "Overrides a key of the scenario, or a setting of the step"),
       &R::changes, codec::text},
      {flag("keys", "", "Lists the keys of a scenario"), &R::lists_keys, codec::boolean},
      {seed_flag(), &R::seed, flag_codec::kSeed},
      {threads_flag(), &R::threads, flag_codec::kThreads},
  };
}

/// Whether a key, or a KEY=VALUE, is about the simulated step and not the storage scenario.
bool is_beyond_storage(std::string_view key) {
  const auto head = [](std::string_view name) {
    return trim_space(name.substr(0, name.find_first_of(".=")));
  };
  const auto begins_alike = [&](const KeyDescription& known) {
    return !known.key.name.empty() && same_name(head(known.key.name), head(key));
  };
  return std::ranges::none_of(simulation::storage::describe_keys(), begins_alike) &&
         std::ranges::any_of(simulation::describe_settings(), begins_alike);
}

void check_storage_key(std::string_view key) {
  if (is_beyond_storage(key)) {
    static_cast<void>(match_keys(simulation::settings_table().keys(),
                                 simulation::parse_set_option(std::string{key} + '=')));
  } else {
    simulation::storage::check_key(key);
  }
}

/// The settings of the step to simulate, if there is one.
std::optional<Settings> storage_step_settings(const StorageRequest& request, Arguments arguments,
                                              std::uint64_t seed) {
  for (const std::string& change : request.changes) {
    if (is_beyond_storage(change)) arguments.settings.push_back({"set", change});
  }
  if (arguments.settings.empty()) return std::nullopt;
  Settings settings = simulation::settings_of(arguments);
  if (settings.jobs.front().workload.path.empty()) {
    throw simulation::UsageError{"the cluster has no workload whose step could be timed",
                                 "add --workload, or give only training.compute_per_batch"};
  }
  settings.seed = seed;
  settings.threads = request.threads.value_or(available_threads());
  return settings;
}

simulation::storage::Scenario storage_scenario(const StorageRequest& request) {
  if (request.scenario.empty()) {
    throw simulation::UsageError{
        "SCENARIO is missing",
        "give a file such as examples/storage/imagenet.yml, or a preset such as "
        "mlperf-unet3d-h100"};
  }
  std::vector<std::string> changes = request.changes;
  std::erase_if(changes, is_beyond_storage);
  return simulation::storage::read_scenario(request.scenario, changes);
}

std::vector<std::string> tier_names(const Arguments& arguments) {
  return each(storage_scenario(read_request(storage_flags(), arguments)).tiers,
              [](const simulation::storage::Tier& tier) { return tier.name; });
}

std::vector<std::string> scenario_inputs(const Arguments& arguments) {
  return storage_scenario(read_request(storage_flags(), arguments)).inputs;
}

Report run_storage(const StorageRequest& request, const Arguments& arguments) {
  if (request.lists_keys) return storage::keys_report();
  simulation::storage::Scenario scenario = storage_scenario(request);
  scenario.seed = request.seed.value_or(scenario.seed);
  const std::optional<Settings> step = storage_step_settings(request, arguments, scenario.seed);

  std::vector<std::string> inputs =
      step ? simulation::input_files(*step) : std::vector<std::string>{};
  inputs.insert(inputs.end(), scenario.inputs.begin(), scenario.inputs.end());
  simulation::check_outputs(arguments, inputs);
  if (step) simulation::storage::take_step_from(*step, scenario);
  simulation::storage::complete(scenario);
  const auto result = kept(simulation::storage::simulate(
      scenario, request.threads.value_or(available_threads()), arguments.progress));
  return storage::storage_report(kept(std::move(scenario)), result);
}

}  // namespace

Command storage_command() {
  return make_command(
      {.name = "storage",
       .operand = "[SCENARIO]",
       .summary = "Runs training epochs over storage tiers, from a scenario file or a preset",
       .example = "storage examples/storage/imagenet.yml --set tiers.ssd.quota=150GiB",
       .topics = {Topic::workload, Topic::trace, Topic::plan, Topic::cluster, Topic::collectives,
                  Topic::simulation},
       .main_table = "epochs",
       .accuracy =
           "A prediction from the rates of the tiers. \"astra validate storage\" gives the errors "
           "against measured runs.",
       .check_key = check_storage_key,
       .items = {{"tier", "tiers.", tier_names}},
       .more_inputs = scenario_inputs},
      run_storage, storage_flags());
}

}  // namespace astra::tools
