#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <utility>

#include "simulation/planning/block_times.hpp"
#include "simulation/planning/space.hpp"

namespace astra::simulation::parallelism {

/// Lower bounds on a step's time in seconds, from the cheapest to the tightest, and on its memory.
/// The first bounds add up the generator's blocks, and the last are the engine on a simpler
/// network. For one thread.
class StepBounds {
 public:
  /// Keeps references to all three.
  StepBounds(const Problem& problem, const Space& space, WorkMeter& meter);

  /// The model's compute, shared evenly among all the NPUs. It holds for any plan of the shape.
  [[nodiscard]] double compute(const Choices& choices);

  // The next three time each block's passes, with their tensor, context and expert traffic, where
  // they are fastest: at the start of the cluster. If the network may have faster places, they
  // count only compute, and `likely_ratio` is the factor that the traffic would add.
  /// The model's passes, shared evenly among all the NPUs. It holds for any plan of the shape.
  [[nodiscard]] double shape(const Choices& choices);
  /// The passes of the mean stage. It holds for any order, schedule and sharding, for more
  /// recomputation, and for a smaller DP.
  [[nodiscard]] double mean_stage(const Choices& choices);
  /// The busiest stage's passes with their waits for the host; and unless the schedule can fill
  /// them, the wait for its first input and the way back of its last gradient. It holds for any
  /// sharding.
  [[nodiscard]] double pipeline(const Choices& choices);
  [[nodiscard]] double likely_ratio(const Choices& choices);

  /// The same as `pipeline`, with each stage's passes timed where its ranks lie.
  [[nodiscard]] double placed_pipeline(const Choices& choices);
  /// The middle stage's traffic with one data group, one neighbour or its host, op after op. It is
  /// zero unless each micro-batch adds the same traffic.
  [[nodiscard]] double traffic(const Choices& choices);
  /// A stage's slots, one after another, after the wait for its first input. It is zero unless the
  /// plan pairs passes or offloads activations, which is where `pipeline` is far from tight.
  [[nodiscard]] double slots(const Choices& choices);
  /// One pipeline replica, played by the engine.
  [[nodiscard]] double replica(const Choices& choices);
  /// The replica with the contention that is likely but not certain, so this is no bound. It is
  /// zero without `has_estimate`, when it would equal `replica`.
  [[nodiscard]] double estimate(const Choices& choices);
  [[nodiscard]] bool has_estimate(const Choices& choices);

  /// A bound on the peak memory. It holds for any order and schedule, for a smaller DP, and with
  /// less recomputed, sharded or offloaded.
  [[nodiscard]] Bytes least_peak(const Choices& choices);
  [[nodiscard]] workloads::MemoryUse memory(const Choices& choices);

  /// Whether the split and the order leave whole replicas at each site, if local steps need that.
  [[nodiscard]] bool suits_sites(const Choices& choices);

 private:
  /// A simulation rounds each time to a picosecond, and sums them in another order.
  static constexpr double kBelowRounding = 1 - 1e-7;

  struct BestPasses {
    workloads::PerBlock least;  ///< The least under any of the space's schedules.
    workloads::PerBlock plain;  ///< Under a schedule that neither splits nor pairs passes.
    double whole_model = 0;     ///< The sum of `least` over the model.
    double least_layer = 0;
    double likely_ratio = 1;
  };
  /// What a plan must know of where its ranks lie.
  struct Locality {
    std::uint32_t expert_node_ranks = 0;
    std::optional<std::uint32_t> sites;
  };

  /// Whether each pass is a whole forward or backward one, in a slot of its own.
  [[nodiscard]] static bool has_plain_passes(const workloads::Plan& plan);
  [[nodiscard]] const Locality& locality(const Choices& choices);

  /// The plan that the choices make, with its `Locality`.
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
  /// Turns the time of the passes into a bound on the step: it adds the step's fixed overhead, and
  /// allows for rounding.
  [[nodiscard]] double as_step(double passes) const;
  [[nodiscard]] double shared_by_all(const Choices& choices, const BestPasses& passes) const;
  [[nodiscard]] static BestPasses summed(const workloads::BlockOrder& order,
                                         workloads::PerBlock least, workloads::PerBlock plain);
  [[nodiscard]] double pipeline_of(const Choices& choices, PipelineReplica* placed_on);
  [[nodiscard]] double play(const Choices& choices, Outlook outlook);

  const Problem& problem_;
  const Space& space_;
  WorkMeter& meter_;
  double step_overhead_;
  SiblingTimes sibling_times_;
  // Caches. Each is keyed by choices in which all that it does not depend on has its default.
  std::map<Choices, BestPasses> least_computes_;
  std::map<Choices, BestPasses> best_passes_;
  std::map<Choices, Locality> localities_;
  std::map<std::pair<Choices, std::uint32_t>, BlockTimes> blocks_;
  std::map<Choices, PipelineReplica> replicas_;
  /// By the count of ranks and the placer's key.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::shared_ptr<const RankPlaces>> places_;
  std::size_t placed_ranks_ = 0;
};

}  // namespace astra::simulation::parallelism
