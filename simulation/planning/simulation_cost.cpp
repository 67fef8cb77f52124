#include "simulation/planning/simulation_cost.hpp"

#include <algorithm>

#include "simulation/planning/work.hpp"

namespace astra::simulation::parallelism {

using topologies::Shape;

namespace {

/// Roughly the tasks that one rank runs for a layer and a micro-batch.
constexpr double kTasksALayer = 60;
/// Roughly the ranks of a regular stage that are left after symmetry reduction.
constexpr double kUnlikeRanks = 4;

/// Whether runs of this many NPUs end part of the way along an axis that has no switch.
bool cuts_an_axis(const Problem& problem, std::uint32_t npus) {
  return std::ranges::any_of(problem.topology.axes(), [&](const topologies::Axis& axis) {
    const Shape shape = problem.settings.cluster.network.dimensions[axis.dimension].shape;
    const bool is_direct = shape == Shape::torus || shape == Shape::mesh || shape == Shape::ring;
    return is_direct && npus > axis.stride && npus % (axis.stride * axis.size) != 0;
  });
}

}  // namespace

bool is_irregular(const Problem& problem, const Choices& choices) {
  const Split& split = choices.split;
  const std::uint32_t ranks = split.tp * split.cp * split.pp * split.dp;
  const std::uint32_t pipeline = choices.data_outermost ? ranks / split.dp : ranks;
  return cuts_an_axis(problem, ranks) || cuts_an_axis(problem, pipeline) ||
         cuts_an_axis(problem, pipeline / split.pp);
}

double likely_work(const Problem& problem, const Choices& choices) {
  const Split& split = choices.split;
  const double micro_batches = 1.0 * problem.request.global_batch / split.dp / choices.micro_batch;
  const double stage_ranks = 1.0 * split.tp * split.cp * split.dp;
  return WorkMeter::kSimulatedTask * kTasksALayer * micro_batches * problem.model.layers *
         (is_irregular(problem, choices) ? stage_ranks : std::min(stage_ranks, kUnlikeRanks));
}

}  // namespace astra::simulation::parallelism
