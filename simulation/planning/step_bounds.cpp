#include "simulation/planning/step_bounds.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "simulation/local_steps.hpp"
#include "workloads/transformer/step/host_costs.hpp"
#include "workloads/transformer/step/jitter.hpp"
#include "workloads/transformer/step/schedule.hpp"

namespace astra::simulation::parallelism {

using workloads::PerBlock;
using workloads::PipelineTable;
using workloads::Plan;

namespace {

// Each of these caches holds some tens of megabytes.
constexpr std::size_t kMostBlocksKept = 1'000;
constexpr std::size_t kMostReplicasKept = 4'000;
constexpr std::size_t kMostPlacedRanksKept = 8'000'000;

Choices shape_of(const Choices& choices) {
  Choices shape{
      .split = choices.split, .micro_batch = choices.micro_batch, .recompute = choices.recompute};
  shape.split.pp = shape.split.dp = 1;
  shape.recomputed_eighths = choices.recomputed_eighths;
  return shape;
}

Choices layout_of(const Choices& choices) {
  return {.split = choices.split, .data_outermost = choices.data_outermost};
}

/// The least that one micro-batch waits for the host in a chunk, at an NPU's nominal speed.
class HostWaits {
 public:
  HostWaits(const Problem& problem, const Plan& plan) {
    const workloads::HostCosts costs{plan, problem.machine.npu};
    slot_ = costs.slot * problem.job().host_factor();
    // A backward pass that is split takes a third slot, but not for every micro-batch.
    slots_ = workloads::pairs_passes(plan) ? 1 : 2;
    comm_op_ = workloads::overlaps_sends(plan) ? 0 : costs.exchange * problem.job().host_factor();
  }

  [[nodiscard]] double of_a_slot() const { return slot_; }
  [[nodiscard]] double of_both_passes(const workloads::ChunkLayout& layout,
                                      std::uint32_t chunk) const {
    double seconds = slots_ * slot_;
    const workloads::PipelinePass forward{.chunk = chunk};
    for (const std::uint32_t other : {layout.source_of(forward), layout.target_of(forward)}) {
      // A neighbour on another stage means one send and one receive.
      if (other != kNone && layout.stage_of[other] != layout.stage_of[chunk]) {
        seconds += 2 * comm_op_;
      }
    }
    return seconds;
  }

 private:
  double slot_;
  double slots_;
  double comm_op_;
};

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
      sibling_times_{problem, meter} {}

bool StepBounds::has_plain_passes(const Plan& plan) {
  return !workloads::traits_of(plan.pipeline_schedule).splits_backward &&
         !workloads::pairs_passes(plan);
}

const StepBounds::Locality& StepBounds::locality(const Choices& choices) {
  if (const auto known = localities_.find(layout_of(choices)); known != localities_.end()) {
    return known->second;
  }
  Plan plan = space_.plan(layout_of(choices));
  problem_.placer.locate(problem_.job(), plan);
  if ((!problem_.packed && plan.ep > 1) || plan.local_steps > 1) {
    meter_.add(WorkMeter::kRank, std::size_t{5} * plan.ranks());
  }
  return localities_[layout_of(choices)] = {
             .expert_node_ranks = plan.expert_node_ranks,
             .sites = count_sites(problem_.topology, problem_.placer, problem_.job(), plan)};
}

bool StepBounds::suits_sites(const Choices& choices) {
  return problem_.request.local_steps == 1 || locality(choices).sites.has_value();
}

Plan StepBounds::located(const Choices& choices) {
  Plan plan = space_.plan(choices);
  const Locality& found = locality(choices);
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
  meter_.add(WorkMeter::kCommOp);
  if (!places->equal_speeds) meter_.add(WorkMeter::kRank, plan.ranks() / 4);
  return replicas_
      .try_emplace(key, problem_, plan, places, sibling_times_, PipelineReplica::Pick::worst)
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
  BestPasses passes{.least = std::move(least), .plain = std::move(plain)};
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
  // The traffic of experts depends on where their ranks lie, which is not yet known.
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
  PipelineReplica first{problem_, plan, places_of(plan), sibling_times_,
                        PipelineReplica::Pick::best};
  BlockTimes& blocks = blocks_of(key, plan.expert_node_ranks);
  const PassTimes& times = blocks.passes(first, 0, Outlook::least);
  const BestPasses passes = summed(blocks.blocks(), times.least, times.both);
  if (sibling_times_.is_regular(ranks)) return best_passes_[key] = passes;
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

double StepBounds::pipeline_of(const Choices& choices, PipelineReplica* placed_on) {
  const Plan plan = located(choices);
  const bool is_plain = has_plain_passes(plan);
  const bool splits = workloads::traits_of(plan.pipeline_schedule).splits_backward;
  const BestPasses& best = best_passes(choices);
  BlockTimes& blocks = blocks_of(choices, plan.expert_node_ranks);
  const std::vector<std::uint32_t> layers =
      workloads::layers_by_chunk(blocks.blocks(), plan, blocks.nominal());
  const PipelineTable shape{workloads::chunk_layout(plan), plan.micro_batches()};
  const workloads::ChunkLayout& layout = shape.layout;
  meter_.add(WorkMeter::kStage, (placed_on != nullptr ? plan.pp : 0) + (problem_.model.layers / 4));
  std::vector<const PassTimes*> placed(plan.pp);
  for (std::uint32_t stage = 0; placed_on != nullptr && stage < plan.pp; ++stage) {
    placed[stage] = &blocks.passes(*placed_on, stage, Outlook::least);
  }
  // Weight gradients can fill the way back of a last gradient; and where a schedule carries them
  // over, or is not known to start with lone forward passes, the wait for a first input too.
  const bool waits_for_input =
      plan.pipeline_schedule != workloads::PipelineSchedule::zero_bubble_2p &&
      plan.pipeline_schedule != workloads::PipelineSchedule::table;
  const PerBlock& least = is_plain ? best.plain : best.least;
  const std::vector<std::span<const std::uint32_t>> kinds =
      workloads::layers_of_chunks(blocks.blocks(), layers);
  const HostWaits host_waits{problem_, plan};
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
    const double slowness =
        own == nullptr ? problem_.least_slowness : placed_on->slowness(layout.stage_of[chunk]);
    const double host = host_waits.of_both_passes(layout, chunk);
    const double passes = time(own == nullptr ? least
                               : is_plain     ? own->both
                                              : own->least) +
                          (host * slowness);
    StageSums& stage = stages[layout.stage_of[chunk]];
    stage.passes += shape.micro_batches_of(chunk) * passes;
    stage.compute += shape.micro_batches_of(chunk) * (time(blocks.compute()) + host);
    stage.wait = std::min(stage.wait, wait);
    stage.least_wait = std::min(stage.least_wait, least_wait);
    if (!splits) {
      wait += passes;
      least_wait += time(least) + (host * problem_.least_slowness);
    } else if (own != nullptr && waits_for_input) {
      wait += time(own->of(workloads::PassKind::forward)) + (host_waits.of_a_slot() * slowness);
    }
  }
  double longest = splits ? 0 : wait;  // One micro-batch, there and back.
  for (std::uint32_t index = 0; index < plan.pp; ++index) {
    const StageSums& stage = stages[index];
    longest = std::max(longest, stage.wait + stage.passes);
    if (placed_on == nullptr) continue;
    // The stage's slowest rank may be in another replica.
    longest =
        std::max(longest, stage.least_wait + (stage.compute * placed_on->most_slowness(index)));
  }
  return as_step(longest * jitter_ratio(plan.ranks()));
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
