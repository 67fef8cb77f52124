#include "simulation/planning/step_bounds.hpp"

#include <algorithm>
#include <limits>
#include <map>
#include <utility>

#include "simulation/local_steps.hpp"
#include "workloads/transformer/step/host_costs.hpp"
#include "workloads/transformer/step/jitter.hpp"
#include "workloads/transformer/step/schedule.hpp"
#include "workloads/transformer/step/sharding.hpp"

namespace astra::simulation::parallelism {

using workloads::ModelBlocks;
using workloads::OpSequence;
using workloads::PerBlock;
using workloads::PipelineTable;
using workloads::Plan;
using workloads::Role;

namespace {

/// A simulation rounds each time to a picosecond, and sums them in another order.
constexpr double kBelowRounding = 1 - 1e-7;
/// With more passes than this, the sum of the blocks is as tight as a play, and far quicker.
constexpr double kMostPlayedPasses = 100'000;
/// What a layer's two passes make of exchanges, where they are played in full.
constexpr double kPiecesALayer = 8;

// Each is some tens of megabytes.
constexpr std::size_t kMostBlocksKept = 1'000;
constexpr std::size_t kMostReplicasKept = 4'000;
constexpr std::size_t kMostPlacedRanksKept = 8'000'000;

Choices shape_of(const Choices& choices) {
  Choices shape{choices.split, choices.micro_batch, choices.recompute};
  shape.split.pp = shape.split.dp = 1;
  shape.recomputed_eighths = choices.recomputed_eighths;
  return shape;
}

Choices layout_of(const Choices& choices) {
  return {.split = choices.split, .data_outermost = choices.data_outermost};
}

/// Whether each pass is a whole forward or backward one in a slot of its own.
bool has_plain_passes(const Plan& plan) {
  return !workloads::traits_of(plan.pipeline_schedule).splits_backward &&
         !workloads::pairs_passes(plan);
}

/// The blocks without their passes, for the traffic that a stage puts around them.
ModelBlocks without_passes(const ModelBlocks& blocks, const Plan& plan) {
  ModelBlocks brief = blocks;
  for (workloads::Block& block : brief.kinds) {
    block.forward = block.backward = block.input_gradient = block.weight_gradient =
        OpSequence{plan};
  }
  return brief;
}

/// A stage's work in a step, and what must happen on other stages before and after it.
struct StageSums {
  double passes = 0;
  double compute = 0;
  double wait = std::numeric_limits<double>::infinity();
  double least_wait = wait;  ///< If the other stages had the fastest NPUs and places.
};

}  // namespace

StepBounds::StepBounds(const Problem& problem, const Space& space, WorkMeter& meter)
    : problem_{problem},
      space_{space},
      meter_{meter},
      step_overhead_{workloads::HostCosts{space.plan({}), problem.machine.npu}.step *
                     problem.job().host_factor() * problem.least_slowness},
      crowds_{problem, meter} {}

const StepBounds::Whereabouts& StepBounds::whereabouts(const Choices& choices) {
  if (const auto known = whereabouts_.find(layout_of(choices)); known != whereabouts_.end()) {
    return known->second;
  }
  Plan plan = space_.plan(layout_of(choices));
  problem_.placer.locate(problem_.job(), plan);
  if ((!problem_.packed && plan.ep > 1) || plan.local_steps > 1) {
    meter_.add(WorkMeter::kRank, std::size_t{5} * plan.ranks());
  }
  return whereabouts_[layout_of(choices)] = {
             plan.expert_node_ranks,
             count_sites(problem_.topology, problem_.placer, problem_.job(), plan)};
}

bool StepBounds::suits_sites(const Choices& choices) {
  return problem_.request.local_steps == 1 || whereabouts(choices).sites.has_value();
}

Plan StepBounds::located(const Choices& choices) {
  Plan plan = space_.plan(choices);
  const Whereabouts& found = whereabouts(choices);
  plan.expert_node_ranks = found.expert_node_ranks;
  plan.sites = found.sites.value_or(1);
  return plan;
}

std::shared_ptr<const RankPlaces> StepBounds::places_of(const Plan& plan) {
  std::shared_ptr<const RankPlaces>& places = places_[{plan.ranks(), problem_.placer.key(plan)}];
  if (!places) {
    places = std::make_shared<const RankPlaces>(problem_, plan);
    placed_ranks_ += plan.ranks();
    meter_.add(WorkMeter::kRank, plan.ranks());
  }
  return places;
}

PipelineReplica& StepBounds::replica_of(const Choices& choices) {
  Choices key = layout_of(choices);
  key.shard_size = choices.shard_size;
  if (const auto known = replicas_.find(key); known != replicas_.end()) return known->second;
  if (replicas_.size() >= kMostReplicasKept || placed_ranks_ > kMostPlacedRanksKept) {
    replicas_.clear();
    places_.clear();
    placed_ranks_ = 0;
  }
  const Plan plan = located(key);
  const std::shared_ptr<const RankPlaces> places = places_of(plan);
  meter_.add(WorkMeter::kExchange);
  if (!places->equal_speeds) meter_.add(WorkMeter::kRank, plan.ranks() / 4);
  return replicas_.try_emplace(key, problem_, plan, places, crowds_, PipelineReplica::Pick::worst)
      .first->second;
}

BlockTimes& StepBounds::blocks_of(const Choices& choices, std::uint32_t node_ranks) {
  // Tied embeddings are held once on a single stage.
  Choices key = shape_of(choices);
  if (problem_.model.tied_embeddings) key.split.pp = std::min(choices.split.pp, 2U);
  const auto known = blocks_.find({key, node_ranks});
  if (known != blocks_.end()) return known->second;
  if (blocks_.size() >= kMostBlocksKept) blocks_.clear();
  Plan plan = space_.plan(key);
  plan.expert_node_ranks = node_ranks;
  return blocks_.try_emplace({key, node_ranks}, problem_, space_, std::move(plan), meter_)
      .first->second;
}

StepBounds::BestPasses StepBounds::summed(const workloads::BlockOrder& order, PerBlock least,
                                          PerBlock plain) {
  BestPasses passes{std::move(least), std::move(plain)};
  passes.least_layer = passes.whole_model =
      workloads::total_time(workloads::block_counts(order), passes.least);
  for (const std::uint32_t kind : order.layers) {
    passes.least_layer = std::min(passes.least_layer, passes.least[kind]);
  }
  return passes;
}

const StepBounds::BestPasses& StepBounds::least_compute(const Choices& choices) {
  const Choices key = shape_of(choices);
  if (const auto known = least_computes_.find(key); known != least_computes_.end()) {
    return known->second;
  }
  Plan plan = space_.plan(key);
  // What experts exchange depends on where their ranks lie, which is not yet known.
  if (plan.ep > 1) plan.stack.exchange_traffic = 0;
  const BlockTimes blocks{problem_, space_, std::move(plan), meter_};
  PerBlock times = blocks.compute();
  for (double& time : times) time *= problem_.least_slowness;
  return least_computes_[key] = summed(blocks.blocks(), times, times);
}

const StepBounds::BestPasses& StepBounds::best_passes(const Choices& choices) {
  const Choices key = shape_of(choices);
  if (const auto known = best_passes_.find(key); known != best_passes_.end()) return known->second;
  const workloads::AxisOrder& order = problem_.request.order;
  if (!problem_.packed ||
      (order != workloads::kPipelineOutermost && order != workloads::kDataOutermost)) {
    return best_passes_[key] = least_compute(key);
  }
  // Twice the fewest ranks, since a group of all of a job's ranks is planned in another way.
  Choices smallest = key;
  const std::uint32_t ranks = key.split.tp * key.split.cp * least_dp(key.split);
  smallest.split.dp = least_dp(key.split) * (2 * ranks <= problem_.machine.npus ? 2 : 1);
  const Plan plan = located(smallest);
  PipelineReplica first{problem_, plan, places_of(plan), crowds_, PipelineReplica::Pick::best};
  BlockTimes& blocks = blocks_of(key, plan.expert_node_ranks);
  const PassTimes& times = blocks.passes(first, 0, Outlook::least);
  const BestPasses passes = summed(blocks.blocks(), times.least, times.both);
  if (crowds_.is_regular(ranks)) return best_passes_[key] = passes;
  BestPasses least = least_compute(key);
  if (least.whole_model > 0) least.likely_ratio = passes.whole_model / least.whole_model;
  return best_passes_[key] = least;
}

double StepBounds::likely_ratio(const Choices& choices) {
  return best_passes(choices).likely_ratio;
}

double StepBounds::micro_batches(const Choices& choices) const {
  return 1.0 * problem_.request.global_batch / choices.micro_batch / choices.split.dp;
}

double StepBounds::jitter_ratio(std::uint32_t ranks) const {
  const auto stretch = [&](std::uint32_t count) {
    return 1 + workloads::jitter_share(problem_.request.stack, problem_.machine.npu, count);
  };
  return stretch(ranks) / stretch(problem_.machine.npus);
}

double StepBounds::as_step(double passes) const {
  return kBelowRounding * (passes + step_overhead_);
}

double StepBounds::shared_by_all(const Choices& choices, const BestPasses& passes) const {
  const std::uint32_t groups = problem_.machine.npus / choices.split.tp / choices.split.cp;
  const double share = 1.0 * problem_.request.global_batch / choices.micro_batch / groups;
  // One micro-batch goes through the whole model, but its weight gradients may not be on its way.
  const std::uint32_t group = choices.split.tp * choices.split.cp;
  const double alone = space_.may_split_backward() ? 0 : jitter_ratio(group);
  return as_step(passes.whole_model * std::max(share * jitter_ratio(groups * group), alone));
}

double StepBounds::compute(const Choices& choices) {
  return shared_by_all(choices, least_compute(choices));
}

double StepBounds::shape(const Choices& choices) {
  return shared_by_all(choices, best_passes(choices));
}

double StepBounds::mean_stage(const Choices& choices) {
  const BestPasses& passes = best_passes(choices);
  const double pp = choices.split.pp;
  // A smaller DP adds more work to a rank than it spares it jitter, but not to one micro-batch.
  const std::uint32_t replica = choices.split.tp * choices.split.cp * choices.split.pp;
  const double mean =
      passes.whole_model * micro_batches(choices) / pp * jitter_ratio(replica * choices.split.dp);
  const double steadiest = jitter_ratio(replica);
  if (space_.may_split_backward() || !problem_.request.chunk_layers.empty()) return as_step(mean);
  // A stage waits for a layer of each stage before it, but for the first, which may have none.
  const double mean_wait = passes.least_layer * (pp - 1) * (pp - 2) / (2 * pp);
  return as_step(std::max(passes.whole_model * steadiest, (mean_wait * steadiest) + mean));
}

double StepBounds::pipeline(const Choices& choices) { return pipeline_of(choices, nullptr); }

double StepBounds::placed_pipeline(const Choices& choices) {
  return pipeline_of(choices, &replica_of(layout_of(choices)));
}

double StepBounds::pipeline_of(const Choices& choices, PipelineReplica* pipeline_replica) {
  const Plan plan = located(choices);
  const bool is_plain = has_plain_passes(plan);
  const bool splits = workloads::traits_of(plan.pipeline_schedule).splits_backward;
  const BestPasses& best = best_passes(choices);
  BlockTimes& blocks = blocks_of(choices, plan.expert_node_ranks);
  const std::vector<std::uint32_t> layers =
      workloads::layers_by_chunk(blocks.blocks(), plan, blocks.nominal());
  const PipelineTable shape{workloads::chunk_layout(plan), plan.micro_batches()};
  const workloads::ChunkLayout& layout = shape.layout;
  meter_.add(WorkMeter::kStage,
             (pipeline_replica != nullptr ? plan.pp : 0) + (problem_.model.layers / 4));
  std::vector<const PassTimes*> placed(plan.pp);
  for (std::uint32_t stage = 0; pipeline_replica != nullptr && stage < plan.pp; ++stage) {
    placed[stage] = &blocks.passes(*pipeline_replica, stage, Outlook::least);
  }
  // Weight gradients can fill the way back of a last gradient; and where a schedule carries them
  // over, or is not known to start with lone forward passes, the wait for a first input too.
  const bool waits_for_input =
      plan.pipeline_schedule != workloads::PipelineSchedule::zero_bubble_2p &&
      plan.pipeline_schedule != workloads::PipelineSchedule::table;
  const PerBlock& least = is_plain ? best.plain : best.least;
  const std::vector<std::span<const std::uint32_t>> kinds =
      workloads::layers_of_chunks(blocks.blocks(), layers);
  std::vector<StageSums> stages(plan.pp);
  double wait = 0;
  double least_wait = 0;
  for (std::uint32_t chunk = 0; chunk < layout.stage_of.size(); ++chunk) {
    const std::uint32_t part = layout.part_of(chunk);
    const auto time = [&](const PerBlock& times) {
      return workloads::chunk_time(blocks.blocks(), kinds, part, times);
    };
    if (part == 0) wait = least_wait = 0;
    const PassTimes* own = placed[layout.stage_of[chunk]];
    const double passes = time(own == nullptr ? least : is_plain ? own->both : own->least);
    StageSums& stage = stages[layout.stage_of[chunk]];
    stage.passes += shape.micro_batches_of(chunk) * passes;
    stage.compute += shape.micro_batches_of(chunk) * time(blocks.compute());
    stage.wait = std::min(stage.wait, wait);
    stage.least_wait = std::min(stage.least_wait, least_wait);
    if (!splits) {
      wait += passes;
      least_wait += time(least);
    } else if (own != nullptr && waits_for_input) {
      wait += time(own->of(workloads::PassKind::forward));
    }
  }
  double longest = splits ? 0 : wait;  // One micro-batch, there and back.
  for (std::uint32_t index = 0; index < plan.pp; ++index) {
    const StageSums& stage = stages[index];
    longest = std::max(longest, stage.wait + stage.passes);
    if (pipeline_replica == nullptr) continue;
    // The stage's slowest rank may be in another column.
    longest = std::max(longest,
                       stage.least_wait + (stage.compute * pipeline_replica->most_slowness(index)));
  }
  return as_step(longest * jitter_ratio(plan.ranks()));
}

/// Each micro-batch after the first adds the same exchanges, so steps of one and two tell all.
double StepBounds::traffic(const Choices& choices) {
  Plan plan = located(choices);
  if (!has_plain_passes(plan) ||
      workloads::Sharding{plan}.keeps == workloads::KeepWeights::backward)
    return 0;
  PipelineReplica& pipeline_replica = replica_of(choices);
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
    meter_.add(WorkMeter::kExchange);
    meter_.add(WorkMeter::kAction, program.lowered.graph.tasks.size());
    const auto add = [&, share = weight](Role role, const collectives::CollectiveRequest& request,
                                         std::int64_t times) {
      busy[role] += share * static_cast<double>(times) *
                    pipeline_replica.seconds(middle, role, request, Outlook::least);
    };
    for (const auto& site : program.lowered.calls) {
      add(program.groups[site.group], site.request, site.times);
    }
    for (const auto& port : program.lowered.endpoints) {
      if (port.sends) add(program.role_of(port), {.size = port.carried}, port.times);
    }
  }
  double most = 0;
  for (const auto& [role, seconds] : busy) most = std::max(most, seconds);
  return kBelowRounding * most / std::max(problem_.settings.cluster.streams, 1U);
}

double StepBounds::replica(const Choices& choices) {
  return kBelowRounding * play(choices, Outlook::least);
}

double StepBounds::estimate(const Choices& choices) {
  return replica_of(choices).has_estimates() ? play(choices, Outlook::likely) : 0;
}

/// Each pass over a block is cut down to one piece of compute that takes the pass's time. Only
/// pipeline and data-parallel traffic is left, so the programs are some tens of times shorter.
/// Passes that hide each other's exchanges have no time of their own, and are played in full.
double StepBounds::play(const Choices& choices, Outlook outlook) {
  PipelineReplica& pipeline_replica = replica_of(choices);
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
    const double slowness = pipeline_replica.slowness(stage);
    const PassTimes& times = blocks.passes(pipeline_replica, stage, outlook);
    for (std::size_t pass = 0; pass < times.by_kind.size(); ++pass) {
      for (std::size_t kind = 0; kind < brief.kinds.size(); ++kind) {
        OpSequence& sequence =
            brief.kinds[kind].*workloads::sequence_of(static_cast<workloads::PassKind>(pass)) =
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
          return pipeline_replica.seconds(stage, role, request, outlook);
        },
        [&](Role role) { return pipeline_replica.peer(stage, role); });
    meter_.add(WorkMeter::kExchange);
  }
  meter_.add(WorkMeter::kTimedTask, run.tasks());
  return std::ranges::max(run.finishes()) * jitter_ratio(plan.ranks());
}

Bytes StepBounds::least_peak(const Choices& choices) {
  return workloads::least_peak(problem_.model, space_.plan(choices),
                               blocks_of(choices, 0).blocks());
}

workloads::MemoryUse StepBounds::memory(const Choices& choices) {
  const std::size_t chunks = std::size_t{choices.split.pp} * choices.vpp;
  meter_.add(WorkMeter::kStage, (problem_.model.layers / 2) + (chunks * choices.split.pp / 8));
  const Plan plan = located(choices);
  return workloads::memory_use(problem_.model, plan,
                               blocks_of(choices, plan.expert_node_ranks).blocks());
}

}  // namespace astra::simulation::parallelism
