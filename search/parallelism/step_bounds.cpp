#include "search/parallelism/step_bounds.hpp"

#include <algorithm>
#include <numeric>
#include <ranges>

#include "search/parallelism/stage_programs.hpp"

namespace astra::parallelism {
namespace {

/// A simulation rounds each time to a picosecond, and sums them in another order.
constexpr double kBelowRounding = 1 - 1e-7;
/// Some tens of megabytes of routes.
constexpr std::size_t kMostMembersKept = 200'000;

double dot(const auto& counts, const auto& times) {
  return std::inner_product(counts.begin(), counts.end(), times.begin(), 0.0);
}

/// The ends of a pipeline may hold few layers, or only dense ones.
std::uint32_t typical_stage(const Plan& plan) { return plan.pp / 2; }

}  // namespace

auto StepBounds::with_column(const Plan& plan, const auto& work) {
  std::unique_ptr<ExchangeBounds> exchanges = std::move(exchanges_);
  if (!exchanges)
    exchanges = std::make_unique<ExchangeBounds>(problem_.settings, *problem_.topology);
  Column column{problem_, plan, *exchanges};
  auto result = work(column);
  if (exchanges->members() <= kMostMembersKept) exchanges_ = std::move(exchanges);
  return result;
}

ModelBlocks StepBounds::blocks_of(const Plan& plan) const {
  return build_blocks(problem_.model, plan, {problem_.machine.npu, plan},
                      busiest_expert_load(problem_.model, plan));
}

const StepBounds::PerBlock& StepBounds::compute_times(const Choices& choices) {
  Choices key{choices.split, choices.micro_batch, choices.recompute};
  key.split.pp = key.split.dp = 1;
  const auto known = compute_times_.find(key);
  if (known != compute_times_.end()) return known->second;
  const Plan plan = space_.plan(choices);
  PerBlock times{};
  std::ranges::transform(blocks_of(plan), times.begin(), [&](const Block& block) {
    return problem_.least_slowness * (block.forward.work() + block.backward.work()).seconds;
  });
  return compute_times_[key] = times;
}

const std::vector<StepBounds::StageBlocks>& StepBounds::stages_of(const Choices& choices) {
  const Choices key{.split = {.pp = choices.split.pp}, .vpp = choices.vpp};
  std::vector<StageBlocks>& counts = stages_[key];
  if (!counts.empty()) return counts;
  const Plan plan = space_.plan(key);
  const ModelBlocks blocks = blocks_of(plan);
  for (const PipelineStage& stage : build_stages(problem_.model, plan, blocks)) {
    StageBlocks& count = counts.emplace_back();
    for (const ModelChunk& chunk : stage) {
      for (const Bucket& bucket : chunk) {
        for (const Block* block : bucket.blocks) ++count.all[block - blocks.data()];
      }
      if (&chunk == stage.data()) count.first_chunk = count.all;
    }
  }
  return counts;
}

double StepBounds::compute(const Choices& choices) {
  const double whole_model = dot(stages_of({}).front().all, compute_times(choices));
  const double micro_batches = space_.plan(choices).micro_batches();
  return kBelowRounding * whole_model * std::max(micro_batches / choices.split.pp, 1.0);
}

std::vector<double> StepBounds::pipeline(const Choices& choices) {
  return pipeline(choices, 0, compute_times(choices));
}

std::vector<double> StepBounds::pipeline_with_traffic(const Choices& choices) {
  const Plan plan = space_.plan(choices);
  const std::uint32_t stage = typical_stage(plan);
  return pipeline(choices, stage, with_column(plan, [&](Column& column) {
                    PerBlock times{};
                    std::ranges::transform(blocks_of(plan), times.begin(), [&](const Block& block) {
                      return column.least_time(stage, block.forward) +
                             column.least_time(stage, block.backward);
                    });
                    return times;
                  }));
}

std::vector<double> StepBounds::pipeline(const Choices& choices, std::uint32_t known,
                                         const PerBlock& times) {
  const PerBlock& bare = compute_times(choices);
  const double micro_batches = space_.plan(choices).micro_batches();
  std::vector<double> bounds;
  bounds.reserve(space_.vpps(choices.split).size());
  for (const std::uint32_t vpp : space_.vpps(choices.split)) {
    const std::vector<StageBlocks>& stages = stages_of({.split = choices.split, .vpp = vpp});
    double there_and_back = 0;
    double one_micro_batch = 0;
    double longest = 0;
    for (std::uint32_t stage = 0; stage < stages.size(); ++stage) {
      const PerBlock& own = stage == known ? times : bare;
      const double work = dot(stages[stage].all, own);
      longest = std::max(longest, there_and_back + (micro_batches * work));
      there_and_back += dot(stages[stage].first_chunk, own);
      one_micro_batch += work;
    }
    bounds.push_back(kBelowRounding * std::max(longest, one_micro_batch));
  }
  return bounds;
}

/// Each micro-batch after the first adds the same collectives, so steps of one and two tell all.
double StepBounds::data_traffic(const Choices& choices) {
  const Choices key{.split = choices.split, .vpp = choices.vpp, .zero = choices.zero};
  auto known = data_traffic_.find(key);
  if (known == data_traffic_.end()) {
    Plan plan = space_.plan(key);
    const DataTraffic traffic = with_column(plan, [&](Column& column) {
      StagePrograms programs{problem_, plan, blocks_of(plan)};
      const auto in_step_of = [&](std::uint32_t micro_batches) {
        plan.global_batch = micro_batches * plan.dp;
        return programs.data_traffic(column, typical_stage(plan));
      };
      const double first = in_step_of(1);
      return DataTraffic{first, in_step_of(2) - first};
    });
    known = data_traffic_.emplace(key, traffic).first;
  }
  const auto [first, further] = known->second;
  return kBelowRounding * (first + (further * (space_.plan(choices).micro_batches() - 1)));
}

double StepBounds::longest_chain(const Choices& choices) {
  const Plan plan = space_.plan(choices);
  return kBelowRounding * with_column(plan, [&](Column& column) {
           return StagePrograms{problem_, plan, blocks_of(plan)}.longest_chain(column);
         });
}

double StepBounds::pipeline_traffic(const Choices& choices) {
  const Plan plan = space_.plan(choices);
  return kBelowRounding * with_column(plan, [&](Column& column) {
           return StagePrograms{problem_, plan, blocks_of(plan)}.pipeline_traffic(column);
         });
}

}  // namespace astra::parallelism
