// The keys of a job that trains a model: changes to its shape, stack, plan, and whole run.

#include <algorithm>
#include <array>
#include <utility>

#include "simulation/settings/sections/sections.hpp"
#include "simulation/settings/stacks.hpp"
#include "workloads/transformer/model.hpp"

namespace astra::simulation {
namespace {

/// The flags of training keys, each with the name of its key. The other keys are set with --set.
constexpr auto kTrainingFlags = std::to_array<Flag>({
    {"tp", "N", Topic::plan},
    {"pp", "N", Topic::plan},
    {"dp", "N", Topic::plan},
    {"cp", "N", Topic::plan},
    {"ep", "N", Topic::plan},
    {"etp", "N", Topic::plan},
    {"vpp", "N", Topic::plan},
    {"global-batch", "N", Topic::plan},
    {"micro-batch", "N", Topic::plan},
    {"seq-len", "N", Topic::plan},
    {"recompute", "NAME", Topic::plan},
    {"zero", "STAGE", Topic::plan},
    {"shard-size", "N", Topic::plan},
    {"precision", "NAME", Topic::plan},
    {"pipeline-schedule", "NAME", Topic::plan},
    {"tokens", "COUNT", Topic::run},
    {"failure-rate", "RATE", Topic::run},
    {"checkpoint-time", "TIME", Topic::run},
    {"restart-time", "TIME", Topic::run},
});

Flag training_flag(std::string_view key) {
  const auto found = std::ranges::find_if(
      kTrainingFlags, [&](const Flag& flag) { return same_name(flag.name, key); });
  return found == kTrainingFlags.end() ? Flag{} : *found;
}

Training& training_for(Job& job, const Value& value) {
  if (!job.training) job.training = Training{.plan = default_stack(), .first_given = value.key};
  return *job.training;
}

/// `part` finds the part in a `Training`.
template <typename Part>
void add_training_part(Section<Job>& section, std::string_view prefix, const Section<Part>& keys,
                       auto part) {
  for (std::size_t row = 0; row < keys.keys().size(); ++row) {
    SettingKey key = keys.keys()[row];
    key.flag = training_flag(key.name);
    key.name.insert(0, prefix);
    section.add(
        std::move(key),
        [=, &keys](Job& job, const Value& value, Reading& reading) {
          keys.apply(std::invoke(part, training_for(job, value)), {row, value}, reading);
        },
        [=, &keys](const Job& job) {
          return job.training ? keys.write(std::invoke(part, *job.training), row) : Value{};
        });
  }
}

/// The model is read later, so that a change holds whichever layer names the workload.
void add_model_change(Section<Job>& section, std::size_t row) {
  SettingKey key = workloads::model_keys().keys()[row];
  const std::string name = std::exchange(key.name, "model." + key.name);
  section.add(
      std::move(key),
      [=](Job& job, const Value& value, Reading& reading) {
        workloads::Model changed;
        workloads::model_keys().apply(changed, {row, value}, reading);
        training_for(job, value).model_changes[name] =
            workloads::model_keys().write(changed, row).text;
      },
      [=](const Job& job) {
        const bool is_changed = job.training && job.training->model_changes.contains(name);
        return is_changed ? scalar(job.training->model_changes.at(name)) : Value{};
      });
}

}  // namespace

void add_training_keys(Section<Job>& section) {
  for (std::size_t row = 0; row < workloads::model_keys().keys().size(); ++row)
    add_model_change(section, row);
  section.add(
      {"stack",
       "The training software stack: a file, or a preset such as nemo-25.02. It gives the plan's "
       "default overlaps and the fitted constants; the default is megatron-bridge-26.02",
       {"stack", "FILE|PRESET", Topic::plan},
       SettingKey::Role::source},
      [](Job& job, const Value& value, Reading& reading) {
        training_for(job, value).plan = read_stack(value, reading);
      });
  add_training_part(section, "stack.", workloads::stack_keys(),
                    [](auto& training) -> auto& { return training.plan.stack; });
  add_training_part(section, "plan.", workloads::plan_keys(), &Training::plan);
  add_training_part(section, "run.", workloads::run_keys(), &Training::run);
}

}  // namespace astra::simulation
