#include "workloads/transformer/generate.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "simulation/load_job.hpp"
#include "simulation/lowering/placement.hpp"
#include "tools/command.hpp"
#include "tools/output/model.hpp"
#include "workloads/chakra/trace_files.hpp"
#include "workloads/chakra/writer.hpp"
#include "workloads/kineto/reader.hpp"
#include "workloads/loops.hpp"

namespace astra::tools {

using simulation::Settings;

namespace {

constexpr std::int64_t kMostTraceFiles = 16'384;
constexpr Bytes kMostTraceBytes = 2_GiB;
/// The mean size of a generated trace node, with its name, attributes and parents.
constexpr std::int64_t kTraceNodeBytes = 120;

struct GenerateRequest {
  std::optional<std::string> workload;
  std::string prefix;
};

std::int64_t ops_of_all_ranks(const workloads::Workload& workload) {
  std::vector<std::int64_t> by_program;
  by_program.reserve(workload.programs.size());
  for (const auto& program : workload.programs) by_program.push_back(workloads::op_count(*program));
  std::int64_t ops = 0;
  for (const workloads::RankBinding& rank : workload.ranks) ops += by_program[rank.program];
  return ops;
}

void refuse_huge_trace(const std::string& prefix, std::int64_t ranks, std::int64_t ops) {
  const Bytes size{ops * kTraceNodeBytes};
  if (ranks <= kMostTraceFiles && size <= kMostTraceBytes) return;
  throw InputError{
      {prefix},
      fmt::format("the trace would be about {} in {}, and the limits are {} and {}",
                  format_size(size), counted(ranks, "file"), format_size(kMostTraceBytes),
                  counted(kMostTraceFiles, "file")),
      "lower --npus or --global-batch; \"astra simulate\" takes the model itself, with no trace"};
}

void refuse_prefix_of_inputs(const std::string& prefix, const Settings& settings) {
  std::vector<std::string> inputs = settings.inputs;
  const workloads::WorkloadFiles& files = settings.jobs.front().workload;
  inputs.insert(inputs.end(), {files.path, files.groups});
  for (const std::string& input : inputs) {
    // An input that is named like a trace's file would be replaced by that file under our prefix.
    const std::size_t stem = workloads::trace_prefix_of(input).value_or(input).size();
    for (const std::string& output : {prefix + ".json", prefix + input.substr(stem)}) {
      if (std::error_code absent;
          output != prefix && std::filesystem::equivalent(input, output, absent)) {
        throw InputError{{output}, "this output is also an input", "give another --output"};
      }
    }
  }
}

Settings settings_to_generate(const GenerateRequest& request,
                              const simulation::Arguments& arguments) {
  std::vector<simulation::Option> options = arguments.settings;
  if (const auto& path = request.workload) {
    // A profile is the same on every cluster, so any will do unless one is given.
    if (!simulation::gives_any(options, {"cluster", "network", "scenario"}) &&
        !workloads::find_profiles(*path).empty()) {
      options.insert(options.begin(), {"cluster", "dgx-h100"});
    }
    options.push_back({"workload", *path});
  }
  Settings settings = simulation::resolve_settings(options);
  if (settings.jobs.front().workload.path.empty()) {
    throw simulation::UsageError{"no model is given",
                                 "add --workload with a preset such as llama3-8b"};
  }
  return settings;
}

Report run_generate(const GenerateRequest& request, const simulation::Arguments& arguments) {
  const std::string& prefix = request.prefix;
  if (std::filesystem::path{prefix}.filename().empty()) {
    throw simulation::UsageError{"no prefix for the files is given",
                                 "add one, as in --output traces/step"};
  }
  const Settings settings = settings_to_generate(request, arguments);
  refuse_prefix_of_inputs(prefix, settings);

  const simulation::Job& job = settings.jobs.front();
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  Warnings warnings = settings.warnings;
  auto [workload, planned, outer] = simulation::load_job(
      settings, job, *topology, simulation::Placer{*topology, settings.seed, settings.npus},
      warnings, arguments.progress);
  if (!planned && !workload.recording) {
    throw InputError{
        {job.workload.path},
        "this is a trace or a text workload, and only a model or a profile can be written",
        "give a PyTorch profile, a model file, a config.json, or a preset such as "
        "llama3-8b"};
  }
  if (outer) {
    workload = workloads::generate_step_for_trace(planned->model, planned->resolved.plan,
                                                  settings.cluster.npu);
    planned->resolved.assumptions.emplace_back(
        "The trace ends with that exchange's collectives, at one step's share of their bytes. No "
        "later step overlaps them.");
  }
  const std::int64_t ranks = std::ssize(workload.ranks);
  const std::int64_t ops = ops_of_all_ranks(workload);
  refuse_huge_trace(prefix, ranks, ops);
  std::error_code reported_by_the_writer;
  std::filesystem::create_directories(std::filesystem::path{prefix}.parent_path(),
                                      reported_by_the_writer);
  workloads::write_chakra(workloads::unrolled(workload), prefix);

  const std::string size = counted(ranks, "rank") + ", " + counted(ops, "trace node");
  Report report{.title = planned ? fmt::format("{}: one step on {}", planned->model.name, size)
                                 : fmt::format("{}: all that was recorded, on {}", job.name, size),
                .facts = {{"prefix", "prefix of the files", prefix},
                          {"ranks", "ranks", ranks},
                          {"program_nodes", "trace nodes of all ranks", ops}},
                .warnings = warnings};
  if (planned) add_plan(report, job, *planned);
  report.line("Traces", "{prefix}.0.et to {prefix}.{}.et", ranks - 1);
  report.line("Groups", "{prefix}.json");
  if (planned) add_caveats(report, *planned);
  return report;
}

}  // namespace

Command generate_command() {
  return make_command(
      {.name = "generate",
       .summary = "Writes a model's training step, or a PyTorch profile, as Chakra traces",
       .example = "generate --workload llama3-8b --cluster dgx-h100 --npus 8 --global-batch 8 "
                  "--output step",
       .topics = {Topic::trace, Topic::plan, Topic::cluster, Topic::simulation},
       .needs_output = true},
      run_generate,
      {
          {flag("workload", "MODEL|PATH",
                "A model preset, a model file, a config.json, or a profile"),
           &GenerateRequest::workload, flag_codec::kFile},
          {output_flag("output", "PREFIX", "Writes PREFIX.RANK.et, and the groups as PREFIX.json"),
           &GenerateRequest::prefix, flag_codec::kFile},
      });
}

}  // namespace astra::tools
