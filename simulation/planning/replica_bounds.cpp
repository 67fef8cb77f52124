// The bounds of `StepBounds` that hold for one plan only. They follow a pipeline replica's traffic
// with its data groups, its neighbours and its hosts.

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <utility>
#include <vector>

#include "simulation/planning/step_bounds.hpp"
#include "workloads/transformer/step/schedule.hpp"
#include "workloads/transformer/step/sharding.hpp"

namespace astra::simulation::parallelism {

using workloads::ModelBlocks;
using workloads::OpSequence;
using workloads::PassKind;
using workloads::PipelinePass;
using workloads::PipelineTable;
using workloads::Plan;
using workloads::Role;

namespace {

/// With more passes than this, the sum of the blocks is as tight as a play, and far quicker.
constexpr double kMostPlayedPasses = 100'000;
/// The pieces into which communication cuts a layer's two passes, if they are played in full.
constexpr double kPiecesALayer = 8;

/// The blocks without their passes, for the traffic that a stage puts around them.
ModelBlocks without_passes(const ModelBlocks& blocks, const Plan& plan) {
  ModelBlocks brief = blocks;
  for (workloads::Block& block : brief.kinds) {
    block.forward = block.backward = block.input_gradient = block.weight_gradient =
        OpSequence{plan};
  }
  return brief;
}

/// The least seconds of the passes over one chunk, by `PassKind`.
struct ChunkTimes {
  /// With the copies of activations that the pass waits for: those of all its buckets but one.
  std::array<double, 4> alone{};
  std::array<double, 4> hidden{};  ///< Without those, or the waits that a pair can hide.
  double copies = 0;               ///< Of all its activations, one way.
  double longest_copy = 0;
};

/// The least seconds of a stage's list of passes.
double sum_of_slots(std::span<const PipelinePass> passes, std::span<const ChunkTimes> chunks) {
  double slots = 0;
  // Each load but the step's first lies in a slot with a backward pass, though maybe another's.
  double loads = 0;
  double first_load = 0;
  double forward_slots = 0;
  for (auto pass = passes.begin(); pass != passes.end(); ++pass) {
    const auto time = [&](const auto member) {
      return (chunks[pass->chunk].*member)[index_of(pass->kind)];
    };
    double slot = time(&ChunkTimes::alone);
    if (pass->with_next) {
      const double forward = time(&ChunkTimes::hidden);
      ++pass;
      slot = std::max({slot, time(&ChunkTimes::alone), forward + time(&ChunkTimes::hidden)});
    }
    slots += slot;
    if (pass->kind == PassKind::forward) {
      forward_slots += slot;
    } else if (pass->kind != PassKind::weight_gradient) {
      loads += chunks[pass->chunk].copies;
      first_load = std::max(first_load, chunks[pass->chunk].longest_copy);
    }
  }
  return std::max(slots, forward_slots + loads - first_load);
}

}  // namespace

/// Each micro-batch after the first adds the same traffic, so steps of one and two tell all.
double StepBounds::traffic(const Choices& choices) {
  Plan plan = located(choices);
  if (!has_plain_passes(plan) ||
      workloads::Sharding{plan}.keeps == workloads::KeepWeights::backward)
    return 0;
  PipelineReplica& ranks = replica_of(choices);
  const BlockTimes& blocks = blocks_of(choices, plan.expert_node_ranks);
  const ModelBlocks brief = without_passes(blocks.blocks(), plan);
  const std::uint32_t middle = plan.pp / 2;
  const std::vector<workloads::ModelChunk> chunks =
      workloads::build_chunks(problem_.model, plan, workloads::chunk_layout(plan), brief,
                              workloads::layers_by_chunk(brief, plan, blocks.nominal()));
  std::map<Role, double> busy;
  const double further = micro_batches(choices) - 1;
  for (const auto& [count, weight] : {std::pair{1U, 1 - further}, {2U, further}}) {
    plan.global_batch = count * plan.dp * plan.micro_batch;
    const PipelineTable table = workloads::pipeline_table(plan, brief);
    const RoleProgram program{
        workloads::build_stage_program({problem_.model, plan, problem_.machine.npu, table, chunks},
                                       middle),
        problem_.job(), problem_.settings.cluster};
    meter_.add(WorkMeter::kCommOp);
    meter_.add(WorkMeter::kAction, program.lowered.graph.tasks.size());
    const auto add = [&, share = weight](Role role, const collectives::CollectiveRequest& request,
                                         std::int64_t times) {
      busy[role] +=
          share * static_cast<double>(times) * ranks.seconds(middle, role, request, Outlook::least);
    };
    for (const auto& site : program.lowered.calls) {
      add(program.groups[site.group], site.request, site.times);
    }
    for (const auto& endpoint : program.lowered.endpoints) {
      if (endpoint.sends)
        add(program.role_of(endpoint), {.size = endpoint.carried}, endpoint.times);
    }
  }
  double most = 0;
  for (const auto& [role, seconds] : busy) most = std::max(most, seconds);
  return kBelowRounding * most / std::max(problem_.settings.cluster.streams, 1U);
}

double StepBounds::slots(const Choices& choices) {
  const Plan plan = located(choices);
  if ((!plan.offloads(workloads::kOffloadActivations) && !workloads::pairs_passes(plan)) ||
      micro_batches(choices) * workloads::model_chunks(plan) > kMostPlayedPasses) {
    return 0;
  }
  PipelineReplica& ranks = replica_of(choices);
  BlockTimes& blocks = blocks_of(choices, plan.expert_node_ranks);
  const std::vector<std::uint32_t> layers =
      workloads::layers_by_chunk(blocks.blocks(), plan, blocks.nominal());
  const workloads::ChunkLayers kinds = workloads::layers_of_chunks(blocks.blocks(), layers);
  const PipelineTable table = workloads::pipeline_table(plan, blocks.blocks());
  const workloads::ChunkLayout& layout = table.layout;
  const std::vector<workloads::ModelChunk> buckets =
      workloads::build_chunks(problem_.model, plan, layout, blocks.blocks(), layers);
  meter_.add(WorkMeter::kStage, plan.pp + problem_.model.layers);

  std::vector<ChunkTimes> chunks(layout.stage_of.size());
  std::vector<double> first_input(chunks.size());
  for (std::uint32_t chunk = 0; chunk < chunks.size(); ++chunk) {
    const std::uint32_t stage = layout.stage_of[chunk];
    const std::uint32_t part = layout.part_of(chunk);
    ChunkTimes& own = chunks[chunk];
    double last_copy = 0;
    for (const workloads::Bucket& bucket : buckets[part]) {
      const Bytes size{bucket.offloads ? static_cast<std::int64_t>(bucket.saved_bytes) : 0};
      last_copy = ranks.seconds(stage, workloads::Partner::to_host, {.size = size}, Outlook::least);
      own.copies += last_copy;
      own.longest_copy = std::max(own.longest_copy, last_copy);
    }
    const PassTimes& times = blocks.passes(ranks, stage, Outlook::least);
    for (std::size_t kind = 0; kind < own.alone.size(); ++kind) {
      const bool copies = kind != index_of(PassKind::weight_gradient);
      own.alone[kind] =
          std::max(workloads::chunk_time(blocks.blocks(), kinds, part, times.by_kind[kind]),
                   copies ? own.copies - last_copy : 0);
      own.hidden[kind] = workloads::chunk_time(blocks.blocks(), kinds, part, times.hidden[kind]);
    }
    // A stage sends before it waits for its last store, so only the hidden time is sure to pass.
    if (part > 0) {
      first_input[chunk] =
          first_input[chunk - 1] + chunks[chunk - 1].hidden[index_of(PassKind::forward)];
    }
  }
  double longest = 0;
  for (const std::vector<PipelinePass>& passes : table.passes) {
    if (passes.empty()) continue;
    meter_.add(WorkMeter::kAction, passes.size());
    // Weight gradients that are carried over from the step before fill that wait.
    const double wait = table.carried_over.empty() ? first_input[passes.front().chunk] : 0;
    longest = std::max(longest, wait + sum_of_slots(passes, chunks));
  }
  return as_step(longest * jitter_ratio(plan.ranks()));
}

double StepBounds::replica(const Choices& choices) {
  return kBelowRounding * play(choices, Outlook::least);
}

bool StepBounds::has_estimate(const Choices& choices) {
  return replica_of(choices).has_estimates();
}

double StepBounds::estimate(const Choices& choices) {
  return has_estimate(choices) ? play(choices, Outlook::likely) : 0;
}

/// Each pass over a block is cut down to one piece of compute that takes the pass's time. Only
/// pipeline and data-parallel traffic is left, so the programs are some tens of times shorter.
/// Passes that hide each other's all-to-alls have no time of their own, and are played in full.
double StepBounds::play(const Choices& choices, Outlook outlook) {
  PipelineReplica& ranks = replica_of(choices);
  const Plan plan = located(choices);
  BlockTimes& blocks = blocks_of(choices, plan.expert_node_ranks);
  const double scale = problem_.job().device_factor();
  const bool in_full = workloads::pairs_passes(plan) && blocks.has_all_to_alls();
  const workloads::Sharding sharding{plan};
  const bool by_layer = sharding.reduces_each_pass || sharding.frees_weights ||
                        plan.offloads(workloads::kOffloadActivations);
  const double pieces = in_full    ? kPiecesALayer * problem_.model.layers
                        : by_layer ? problem_.model.layers
                                   : workloads::model_chunks(plan);
  if (scale == 0 || micro_batches(choices) * pieces > kMostPlayedPasses) return 0;

  ModelBlocks brief = without_passes(blocks.blocks(), plan);
  const PipelineTable table = workloads::pipeline_table(plan, blocks.blocks());
  const std::vector<workloads::ModelChunk> chunks =
      workloads::build_chunks(problem_.model, plan, table.layout, in_full ? blocks.blocks() : brief,
                              workloads::layers_by_chunk(brief, plan, blocks.nominal()));
  // Cut down, the passes have lost what they lose beside their collectives, and must not do so
  // twice.
  TimedRun run{in_full ? problem_.machine.npu.overlap_loss : 0};
  for (std::uint32_t stage = 0; stage < plan.pp; ++stage) {
    const double slowness = ranks.slowness(stage);
    const PassTimes& times = blocks.passes(ranks, stage, outlook);
    for (std::size_t pass = 0; pass < times.by_kind.size(); ++pass) {
      for (std::size_t kind = 0; kind < brief.kinds.size(); ++kind) {
        OpSequence& sequence =
            brief.kinds[kind].*workloads::sequence_of(static_cast<PassKind>(pass)) =
                OpSequence{plan};
        sequence.compute("", {times.by_kind[pass][kind] / slowness / scale});
      }
    }
    run.add_rank(
        {workloads::build_stage_program({problem_.model, plan, problem_.machine.npu, table, chunks},
                                        stage),
         problem_.job(), problem_.settings.cluster},
        slowness,
        [&](Role role, const collectives::CollectiveRequest& request) {
          return ranks.seconds(stage, role, request, outlook);
        },
        [&](Role role) { return ranks.peer(stage, role); });
    meter_.add(WorkMeter::kCommOp);
  }
  meter_.add(WorkMeter::kTimedTask, run.tasks());
  return std::ranges::max(run.finishes()) * jitter_ratio(plan.ranks());
}

}  // namespace astra::simulation::parallelism
