#include "workloads/transformer/step/rank_layout.hpp"

#include <algorithm>
#include <numeric>

namespace astra {

RankLayout::RankLayout(const Plan& plan) : stages_{plan.pp} {
  std::uint32_t dense_places = 1;
  std::uint32_t expert_places = 1;
  const auto next = [](std::uint32_t size, std::uint32_t& places) {
    const Axis axis{size, places};
    places *= size;
    return axis;
  };
  for (const ParallelAxis axis : plan.order) {
    if (axis == ParallelAxis::tensor) {
      tensor_ = next(plan.tp, dense_places);
      expert_tensor_ = next(plan.etp, expert_places);
    } else if (axis == ParallelAxis::context) {
      context_ = next(plan.cp, dense_places);
    } else if (axis == ParallelAxis::expert) {
      expert_ = next(plan.ep, expert_places);
      expert_node_ = {plan.expert_node_size(), expert_.stride};
    } else if (axis == ParallelAxis::data) {
      data_ = next(plan.dp, dense_places);
      expert_data_ = next(plan.expert_replicas(), expert_places);
    } else {
      // The axes of both grids that come before the pipeline's stay among neighbouring ranks.
      stage_stride_ = std::lcm(dense_places, expert_places);
    }
  }
}

std::array<RankLayout::Axis, 2> RankLayout::axes_of(Partner group) const {
  switch (group) {
    case Partner::tensor_group:
      return {tensor_};
    case Partner::context_group:
      return {context_};
    case Partner::expert_group:
      return {expert_};
    case Partner::expert_node_group:
      return {expert_node_};
    case Partner::expert_tensor_group:
      return {expert_tensor_};
    case Partner::data_group:
      return {data_, context_};
    default:
      return {expert_data_};
  }
}

Rank RankLayout::leader(Rank rank, Partner group) const {
  if (group == Partner::embedding_group) return in_stage(rank, 0);
  const auto [first, second] = axes_of(group);
  return rank_at(stage(rank), first.origin(second.origin(place(rank))));
}

std::vector<Rank> RankLayout::members(Rank rank, Partner group) const {
  if (group == Partner::embedding_group) return {in_stage(rank, 0), in_stage(rank, stages_ - 1)};
  const auto [first, second] = axes_of(group);
  const std::uint32_t origin = place(leader(rank, group));
  std::vector<Rank> ranks;
  ranks.reserve(std::size_t{first.size} * second.size);
  for (std::uint32_t along = 0; along < first.size; ++along) {
    for (std::uint32_t across = 0; across < second.size; ++across) {
      ranks.push_back(
          rank_at(stage(rank), origin + (along * first.stride) + (across * second.stride)));
    }
  }
  std::ranges::sort(ranks);
  return ranks;
}

std::uint32_t RankLayout::span(Partner group) const {
  if (group == Partner::embedding_group) return stage_stride_ * stages_;
  std::uint32_t places = 1;
  for (const Axis& axis : axes_of(group)) {
    if (axis.size > 1) places = std::max(places, axis.size * axis.stride);
  }
  if (stages_ == 1 || stage_stride_ % places == 0) return places;
  return std::lcm(places, stage_stride_) * stages_;
}

Peer RankLayout::peer(Rank rank, Partner role) const {
  // Both ends of a pipeline link take chunks and micro-batches in one order, so one tag will do.
  constexpr std::int64_t kActivationsTag = 0;
  constexpr std::int64_t kGradientsTag = 1;
  constexpr std::int64_t kRingTag = 2;
  const std::uint32_t own = place(rank);
  const auto along_pipeline = [&](std::uint32_t steps) {
    return rank_at((stage(rank) + steps) % stages_, own);
  };
  const auto along_ring = [&](std::uint32_t steps) {
    const std::uint32_t position = (context_.position(own) + steps) % context_.size;
    return rank_at(stage(rank), context_.origin(own) + (position * context_.stride));
  };
  switch (role) {
    case Partner::activations_to:
      return {along_pipeline(1), kActivationsTag};
    case Partner::activations_from:
      return {along_pipeline(stages_ - 1), kActivationsTag};
    case Partner::gradients_to:
      return {along_pipeline(stages_ - 1), kGradientsTag};
    case Partner::gradients_from:
      return {along_pipeline(1), kGradientsTag};
    case Partner::ring_to:
      return {along_ring(1), kRingTag};
    default:
      return {along_ring(context_.size - 1), kRingTag};
  }
}

std::uint32_t RankLayout::place(Rank rank) const {
  return (rank / stage_stride_ / stages_ * stage_stride_) + (rank % stage_stride_);
}

Rank RankLayout::rank_at(std::uint32_t stage, std::uint32_t place) const {
  return (((place / stage_stride_ * stages_) + stage) * stage_stride_) + (place % stage_stride_);
}

}  // namespace astra
