#include "workloads/transformer/step/rank_layout.hpp"

#include <algorithm>
#include <numeric>

#include "workloads/pipeline/table.hpp"

namespace astra::workloads {

RankLayout::RankLayout(const Plan& plan) : stages_{plan.pp}, end_stages_{0, plan.pp - 1} {
  if (plan.pipeline_schedule == PipelineSchedule::table && plan.schedule_table) {
    const std::vector<std::uint32_t>& stage_of = plan.schedule_table->layout.stage_of;
    end_stages_ = {stage_of.front(), stage_of.back()};
    std::ranges::sort(end_stages_);
  }
  std::uint32_t dense_places = 1;
  std::uint32_t expert_places = 1;
  const auto next = [](std::uint32_t size, std::uint32_t& places) {
    const Axis axis{size, places};
    places *= size;
    return axis;
  };
  const auto along = [&](Partner group, Axis axis) {
    patterns_[index_of(group)] = {axis, {}, {axis.size, 1}};
  };
  Axis data;
  Axis expert_data;
  for (const ParallelAxis axis : plan.order) {
    if (axis == ParallelAxis::tensor) {
      along(Partner::tensor_group, next(plan.tp, dense_places));
      along(Partner::expert_tensor_group, next(plan.etp, expert_places));
    } else if (axis == ParallelAxis::context) {
      context_ = next(plan.cp, dense_places);
      along(Partner::context_group, context_);
    } else if (axis == ParallelAxis::expert) {
      expert_ = next(plan.ep, expert_places);
      along(Partner::expert_group, expert_);
      along(Partner::expert_node_group, {plan.expert_node_size(), expert_.stride});
    } else if (axis == ParallelAxis::data) {
      data = next(plan.dp, dense_places);
      expert_data = next(plan.expert_replicas(), expert_places);
    } else {
      // The axes of both grids that come before the pipeline's stay among neighbouring ranks.
      stage_stride_ = std::lcm(dense_places, expert_places);
    }
  }
  const bool context_first = context_.size > 1 && (data.size == 1 || context_.stride < data.stride);
  for (std::uint32_t index = index_of(Partner::data_group); index < patterns_.size(); ++index) {
    const auto group = static_cast<Partner>(index);
    const ReplicaRun run = replica_run(group, plan);
    patterns_[index] = is_of_experts(group) ? Pattern{expert_data, {}, run}
                       : context_first      ? Pattern{context_, data, run}
                                            : Pattern{data, context_, run};
  }
}

std::uint32_t RankLayout::Pattern::member(std::uint32_t place, std::uint32_t position) const {
  if (outer.size == 1 && run.size == inner.size) {
    return inner.origin(place) + (position * inner.stride);  // The usual case, in fewer divisions.
  }
  const std::uint32_t own = inner.position(place) + (inner.size * outer.position(place));
  const std::uint32_t number = Axis{run.size, run.stride}.origin(own) + (position * run.stride);
  return inner.origin(outer.origin(place)) + (number % inner.size * inner.stride) +
         (number / inner.size * outer.stride);
}

std::array<std::uint32_t, 2> RankLayout::stages_of(Rank rank, Partner group) const {
  if (group == Partner::embedding_group) return end_stages_;
  const std::uint32_t nearer = std::min(stage(rank), stages_ - 1 - stage(rank));
  return {nearer, stages_ - 1 - nearer};
}

Rank RankLayout::leader(Rank rank, Partner group) const {
  if (joins_stages(group)) return in_stage(rank, stages_of(rank, group)[0]);
  return rank_at(stage(rank), patterns_[index_of(group)].member(place(rank), 0));
}

std::vector<Rank> RankLayout::members(Rank rank, Partner group) const {
  if (joins_stages(group)) {
    const auto [first, second] = stages_of(rank, group);
    return {in_stage(rank, first), in_stage(rank, second)};
  }
  const Pattern& pattern = patterns_[index_of(group)];
  const std::uint32_t own_stage = stage(rank);
  const std::uint32_t own_place = place(rank);
  std::vector<Rank> ranks(pattern.run.size);
  for (std::uint32_t position = 0; position < ranks.size(); ++position) {
    ranks[position] = rank_at(own_stage, pattern.member(own_place, position));
  }
  return ranks;
}

std::uint32_t RankLayout::span(Partner group) const {
  return joins_stages(group) ? stage_stride_ * stages_ : span_of(patterns_[index_of(group)]);
}

std::uint32_t RankLayout::span_of_replicas(Partner group) const {
  const auto& [inner, outer, run] = patterns_[index_of(group)];
  return span_of({inner, outer, {inner.size * outer.size, 1}});
}

std::uint32_t RankLayout::span_of(const Pattern& pattern) const {
  const auto& [inner, outer, run] = pattern;
  if (run.size <= 1) return 1;
  const std::uint32_t numbers = run.size * run.stride;
  const std::uint32_t places = inner.size % numbers == 0
                                   ? numbers * inner.stride
                                   : std::lcm(numbers, inner.size) / inner.size * outer.stride;
  if (stages_ == 1 || stage_stride_ % places == 0) return places;
  return std::lcm(places, stage_stride_) * stages_;
}

Peer RankLayout::peer(Rank rank, Role role) const {
  // Two stages exchange activations in one order, and gradients in one, so a tag each will do.
  constexpr std::int64_t kActivationsTag = 0;
  constexpr std::int64_t kGradientsTag = 1;
  constexpr std::int64_t kRingTag = 2;
  const std::uint32_t own = place(rank);
  if (role.partner == Partner::ring_to || role.partner == Partner::ring_from) {
    const std::uint32_t steps = role.partner == Partner::ring_to ? 1 : context_.size - 1;
    const std::uint32_t position = (context_.position(own) + steps) % context_.size;
    return {rank_at(stage(rank), context_.origin(own) + (position * context_.stride)), kRingTag};
  }
  const bool of_activations =
      role.partner == Partner::activations_to || role.partner == Partner::activations_from;
  return {rank_at((stage(rank) + role.ahead) % stages_, own),
          of_activations ? kActivationsTag : kGradientsTag};
}

std::uint32_t RankLayout::place(Rank rank) const {
  return (rank / stage_stride_ / stages_ * stage_stride_) + (rank % stage_stride_);
}

Rank RankLayout::rank_at(std::uint32_t stage, std::uint32_t place) const {
  return (((place / stage_stride_ * stages_) + stage) * stage_stride_) + (place % stage_stride_);
}

}  // namespace astra::workloads
