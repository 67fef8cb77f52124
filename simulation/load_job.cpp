#include "simulation/load_job.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "astra_core/io/shared_inputs.hpp"
#include "simulation/planning/default_plan.hpp"
#include "simulation/settings/files/wrong_file.hpp"
#include "workloads/transformer/model_file.hpp"

namespace astra::simulation {

using topologies::Topology;
using workloads::Model;
using workloads::Workload;

namespace {

/// Suggests a model preset for a path that names nothing. A trace's prefix is no file itself, so
/// its first rank's file is looked for too.
void refuse_misspelt_model(const std::string& path) {
  std::error_code ignored;
  for (const char* ending : {"", ".0.et", ".0.et.gz", ".0.eg", ".0.eg.gz"}) {
    if (std::filesystem::exists(path + ending, ignored)) return;
  }
  const std::string_view meant =
      workloads::suggest_model(std::filesystem::path{path}.filename().string());
  if (meant.empty()) return;
  throw InputError{{path},
                   "there is no such model preset, file or trace",
                   fmt::format("did you mean {}? \"astra inspect --presets\" lists them", meant)};
}

/// `read_workload`, whose errors say what a wrong file is.
Workload read_workload_files(const Settings& settings, const workloads::WorkloadFiles& files,
                             const workloads::RankGrid& grid, Warnings& warnings,
                             const OnProgress& progress) {
  // Any JSON map of lists of numbers would pass for groups, so that file is looked at first.
  refuse_wrong_file(files.groups, FileKind::groups);
  try {
    return workloads::read_workload(files, grid, settings.threads, warnings, settings.shared,
                                    progress);
  } catch (const InputError& error) {
    if (error.where().file != files.groups)
      refuse_wrong_file(error.where().file, FileKind::workload);
    throw;
  }
}

/// Refuses a job that is too large for a list of links. The placer refuses it on any other network,
/// which --npus can make larger.
void refuse_beyond_link_list(const Settings& settings, const Job& job, const Topology& topology,
                             std::uint32_t ranks) {
  if (ranks <= topology.npu_count() ||
      settings.cluster.network.dimensions.back().shape != topologies::Shape::graph) {
    return;
  }
  throw InputError{{job.workload.path},
                   fmt::format("the workload has {} ranks, and the network has {} NPUs",
                               format_count(ranks), format_count(topology.npu_count())),
                   "a list of links has a fixed size, so give one that has enough NPUs"};
}

Workload read_job(const Settings& settings, const Job& job, const Topology& topology,
                  std::uint32_t npus, Warnings& warnings, const OnProgress& progress) {
  refuse_misspelt_model(job.workload.path);
  workloads::RankGrid grid{.ranks = npus};
  for (const topologies::Axis& axis : topology.axes()) grid.sides.push_back(axis.size);
  // Read first: if the file is missing or damaged, that is the fault to name.
  Workload workload = read_workload_files(settings, job.workload, grid, warnings, progress);
  if (job.training) {
    throw InputError{{job.workload.path},
                     fmt::format("{} applies to a model, and this is a trace or a text workload",
                                 job.training->first_given),
                     "leave it out, or give --workload a model such as llama3-70b"};
  }
  refuse_beyond_link_list(settings, job, topology, size32(workload.ranks));
  return workload;
}

void refuse_keys_of_files(const workloads::WorkloadFiles& files) {
  for (const auto& [flag, given] : {std::pair{"--groups", !files.groups.empty()},
                                    {"--replicate", files.replicate != 0},
                                    {"--passes", files.passes != 1}}) {
    if (!given) continue;
    throw InputError{{files.path},
                     fmt::format("{} does not apply to a model", flag),
                     "leave it out: the plan gives the ranks and the groups of one step"};
  }
}

PlannedModel plan_model(const Settings& settings, const Job& job, const Topology& topology,
                        const Placer& placer, Warnings& warnings, const OnProgress& progress) {
  const Training training = job.training.value_or(Training{});
  Model model = load_model(job, settings.shared, warnings);
  if (training.run.failures() == 0 && !training.run.has_usual_times()) {
    warnings.add(WarningCode::ignored,
                 "checkpoint and restart times have no effect without --failure-rate");
  }
  std::optional<workloads::PlanChoice> choice;
  if (!training.plan.gives_a_degree()) {
    choice = parallelism::choose_plan(settings, job, topology, placer, model, warnings, {progress});
  }
  workloads::ResolvedPlan resolved = workloads::resolve_plan(
      model, training.plan, parallelism::machine_for(settings, job, topology, placer), warnings,
      choice, [&](workloads::Plan& plan) { locate_plan(topology, placer, job, plan); });
  if (resolved.plan.local_steps > 1 && resolved.plan.sites == 1) {
    warnings.add(
        WarningCode::ignored,
        fmt::format("plan.local_steps has no effect, since the job lies in one member of {}",
                    settings.cluster.network.dimensions.back().name));
  }
  std::string changes;
  for (const auto& [key, text] : training.model_changes) {
    changes += fmt::format("{}{} = {}", changes.empty() ? "" : ", ", key, text);
  }
  if (!changes.empty()) {
    resolved.assumptions.push_back(fmt::format("The model is changed to {}.", changes));
  }
  return {std::move(model), std::move(resolved)};
}

}  // namespace

Model load_model(const Job& job, SharedInputs* shared, Warnings& warnings) {
  refuse_keys_of_files(job.workload);
  Model model =
      *read_once(shared, job.workload.path, kSmallInputsKept, warnings, [&](Warnings& own) {
        return read_as(FileKind::model,
                       [&] { return workloads::read_model(job.workload.path, own); });
      });
  workloads::change_model(model, job.training.value_or(Training{}).model_changes, warnings);
  return model;
}

LoadedJob load_job(const Settings& settings, const Job& job, const Topology& topology,
                   const Placer& placer, Warnings& warnings, const OnProgress& progress) {
  const std::uint32_t npus = placer.npus_for(job);
  if (!workloads::is_model(job.workload.path))
    return {read_job(settings, job, topology, npus, warnings, progress)};

  refuse_beyond_link_list(settings, job, topology, job.npus);
  PlannedModel planned = plan_model(settings, job, topology, placer, warnings, progress);
  planned.accuracy = accuracy_of(settings, job, planned.model, planned.resolved.plan);
  const workloads::Plan& plan = planned.resolved.plan;
  Warnings repeated;  // Placing the job gives these again.
  MeanStep step = generate_mean_step(
      settings, job, topology,
      plan.sites > 1 ? Placer{placer}.place(job, plan, repeated) : std::vector<NpuId>{},
      planned.model, plan);
  if (step.outer) planned.resolved.assumptions.push_back(step.outer->describe(plan));
  return {std::move(step.workload), std::move(planned), std::move(step.outer)};
}

std::vector<NpuId> place_job(Placer& placer, const Job& job, const Workload& workload,
                             const PlannedModel* model, Warnings& warnings) {
  return model != nullptr ? placer.place(job, model->resolved.plan, warnings)
                          : placer.place(job, workload);
}

}  // namespace astra::simulation
