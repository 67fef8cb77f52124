#include "workloads/text/reader.hpp"

#include <memory>

#include <fmt/core.h>

#include "workloads/grid_groups.hpp"
#include "workloads/text/pipeline.hpp"

namespace astra::workloads {
namespace {

/// The most times that layers may run, over all passes and stages. Each run becomes at most ten
/// operations.
constexpr double kMaxLayerRuns = 1 << 22;

void check_text_options(const TextFile& file, const WorkloadFiles& options) {
  if (!options.groups.empty() || options.replicate > 0) {
    throw InputError{{options.path},
                     "a text workload makes its own groups, and runs on every rank as it is",
                     "leave out --groups and --replicate, which are for Chakra traces"};
  }
  double runs = 0;
  for (std::uint32_t layer = 0; layer < file.layers.size(); ++layer) {
    runs += 1 + layer - file.recompute_from[layer];
  }
  runs *= static_cast<double>(options.passes) * file.stages;
  if (runs > kMaxLayerRuns) {
    throw InputError{{options.path},
                     fmt::format("layers run {:.0f} times over all passes, stages and "
                                 "recomputations, and the limit is {:.0f}",
                                 runs, kMaxLayerRuns),
                     "simulate fewer passes, and multiply the time"};
  }
}

PipelineRows pipeline_rows(const TextFile& file, Warnings& warnings) {
  if (file.stages == 1) return {.micro_batches = {{0, size32(file.layers)}}};
  if (!file.stage_message) {
    warnings.add(WarningCode::suspect,
                 "the workload has no pp_comm, so the messages between its stages are empty");
  }
  PipelineRows rows = find_micro_batches(file, warnings);
  find_chunks(file, rows, warnings);
  return rows;
}

}  // namespace

Workload read_text_workload(std::string_view text, const WorkloadFiles& options,
                            const RankGrid& grid, Warnings& warnings) {
  const TextFile file = parse_text_workload(text, options.path, warnings);
  check_text_options(file, options);
  const std::uint32_t ranks = file.ranks > 0 ? file.ranks : grid.ranks;
  if (ranks == 0) {
    throw InputError{{options.path},
                     "a text workload takes its number of ranks from the cluster",
                     "give one with --cluster or --network"};
  }
  Workload workload{.source = options.path,
                    .format = file.dialect == TextDialect::astra_sim
                                  ? WorkloadFormat::astra_sim_text
                                  : WorkloadFormat::simai_text};
  GridGroups groups{workload.groups, ranks, grid.sides};
  const TextLayout layout{file, ranks, std::min(groups.sides().front(), ranks)};
  const PipelineRows rows = pipeline_rows(file, warnings);
  const PipelineTable table = schedule_of(file, rows);

  workload.ranks.reserve(ranks);
  for (std::uint32_t stage = 0; stage < file.stages; ++stage) {
    StepStream stream{options.in_program_order};
    TrainingLoop loop{file, layout, options, stream};
    for (std::uint32_t pass = 0; pass < options.passes; ++pass) {
      run_stage(file, rows, table, stage, loop, stream);
    }
    if (stage == 0 && loop.lone_collectives() > 0) {
      warnings.add(WarningCode::ignored,
                   "collectives whose group is a single rank here are left out",
                   loop.lone_collectives());
    }
    if (stage == 0 && loop.unused_collectives() > 0) {
      warnings.add(WarningCode::ignored,
                   "collectives in a column that this type of workload does not run are left out",
                   loop.unused_collectives());
    }
    // Deep stages with few micro-batches do the same work.
    auto program = std::make_shared<const Program>(stream.finish());
    if (stage == 0 || *program != *workload.programs.back()) workload.programs.push_back(program);

    const RankBinding& pattern = stream.builder().binding();
    for (Rank offset = 0; offset < layout.ranks_per_stage(); ++offset) {
      const Rank rank = size32(workload.ranks);
      RankBinding& binding = workload.ranks.emplace_back(pattern);
      binding.program = size32(workload.programs) - 1;
      for (std::uint32_t& group : binding.groups) {
        const GroupShape shape = layout.shape(static_cast<TextScope>(group));
        group = groups.strided(rank, shape.size, shape.stride, shape.label);
      }
      for (Peer& peer : binding.peers) peer.rank = (peer.rank * layout.ranks_per_stage()) + offset;
    }
  }
  if (workload.programs.front()->ops.empty()) {
    throw InputError{{options.path},
                     fmt::format("the workload has nothing to do on {} rank(s)", ranks),
                     "give its layers a compute time, or a collective on several ranks"};
  }
  return workload;
}

}  // namespace astra::workloads
