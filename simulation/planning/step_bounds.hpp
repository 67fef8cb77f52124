#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "simulation/planning/block_times.hpp"
#include "simulation/planning/space.hpp"

namespace astra::simulation::parallelism {

/// Lower bounds on a step's time in seconds, the quickest to work out first, and on its memory.
/// The first ones add up the generator's blocks, and the last are the engine on a simpler network.
/// For one thread.
class StepBounds {
 public:
  /// Keeps references to all three.
  StepBounds(const Problem& problem, const Space& space, WorkMeter& meter);

  /// The model's compute, shared evenly among all the NPUs. It holds for any plan of the shape.
  [[nodiscard]] double compute(const Choices& choices);

  // The next three take each block's passes, with their tensor, context and expert traffic, where
  // they are fastest: at the start of the cluster. Where the network may have faster places, they
  // take only the compute, and `likely_ratio` is what the traffic would multiply that by.
  /// As `compute`.
  [[nodiscard]] double shape(const Choices& choices);
  /// It holds for any order, schedule and sharding, for more recomputation, and for a smaller DP.
  [[nodiscard]] double mean_stage(const Choices& choices);
  /// For any sharding: a stage's passes; and unless the schedule can fill them, the wait for its
  /// first input and the way back of its last gradient.
  [[nodiscard]] double pipeline(const Choices& choices);
  [[nodiscard]] double likely_ratio(const Choices& choices);

  /// As `pipeline`, with each stage's passes where its ranks lie, for any sharding too.
  [[nodiscard]] double placed_pipeline(const Choices& choices);
  /// What the middle stage exchanges with one data group, one neighbour or its host, one after
  /// another. It is zero unless each micro-batch adds the same exchanges.
  [[nodiscard]] double traffic(const Choices& choices);
  /// One rank of each stage, as played together.
  [[nodiscard]] double replica(const Choices& choices);
  /// The same with the contention that is likely but not certain. It is no bound. It is zero if it
  /// would be no more than `column`.
  [[nodiscard]] double estimate(const Choices& choices);

  /// For any order and schedule, and for a smaller DP, or less recomputed, sharded or offloaded.
  [[nodiscard]] Bytes least_peak(const Choices& choices);
  [[nodiscard]] workloads::MemoryUse memory(const Choices& choices);

  /// Whether the split and the order leave whole replicas at each site, if local steps need that.
  [[nodiscard]] bool suits_sites(const Choices& choices);

 private:
  struct BestPasses {
    workloads::PerBlock least;  ///< Under any of the space's schedules.
    workloads::PerBlock plain;  ///< Under one that neither splits nor pairs passes.
    double whole_model = 0;     ///< Of `least`, as is the next.
    double least_layer = 0;
    double likely_ratio = 1;
  };
  /// What a plan has to be told of where its ranks lie.
  struct Whereabouts {
    std::uint32_t expert_node_ranks = 0;
    std::optional<std::uint32_t> sites;
  };

  [[nodiscard]] const Whereabouts& whereabouts(const Choices& choices);

  /// With the batch and all else of the choices.
  [[nodiscard]] workloads::Plan located(const Choices& choices);
  [[nodiscard]] std::shared_ptr<const RankPlaces> places_of(const workloads::Plan& plan);
  [[nodiscard]] PipelineReplica& replica_of(const Choices& choices);
  /// `node_ranks` is the plan's `expert_node_ranks`.
  [[nodiscard]] BlockTimes& blocks_of(const Choices& choices, std::uint32_t node_ranks);
  [[nodiscard]] const BestPasses& least_compute(const Choices& choices);
  [[nodiscard]] const BestPasses& best_passes(const Choices& choices);
  [[nodiscard]] double micro_batches(const Choices& choices) const;
  /// Blocks are timed with the jitter of all the machine's NPUs. A job of so many ranks takes at
  /// least this share of any time that is made from them.
  [[nodiscard]] double jitter_ratio(std::uint32_t ranks) const;
  /// With what every step adds once, and less what rounding could take.
  [[nodiscard]] double as_step(double passes) const;
  [[nodiscard]] double shared_by_all(const Choices& choices, const BestPasses& passes) const;
  [[nodiscard]] static BestPasses summed(const workloads::BlockOrder& order,
                                         workloads::PerBlock least, workloads::PerBlock plain);
  [[nodiscard]] double pipeline_of(const Choices& choices, PipelineReplica* pipeline_replica);
  [[nodiscard]] double play(const Choices& choices, Outlook outlook);

  const Problem& problem_;
  const Space& space_;
  WorkMeter& meter_;
  double step_overhead_;
  Crowds crowds_;
  // Each is keyed by choices in which all that it does not depend on has its default.
  std::map<Choices, BestPasses> least_computes_;
  std::map<Choices, BestPasses> best_passes_;
  std::map<Choices, Whereabouts> whereabouts_;
  std::map<std::pair<Choices, std::uint32_t>, BlockTimes> blocks_;
  std::map<Choices, PipelineReplica> replicas_;
  /// By the count of ranks and the placer's key.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::shared_ptr<const RankPlaces>> places_;
  std::size_t placed_ranks_ = 0;
};

}  // namespace astra::simulation::parallelism
