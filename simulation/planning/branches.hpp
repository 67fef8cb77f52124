#pragma once

#include <compare>
#include <cstdint>
#include <optional>
#include <vector>

#include "simulation/planning/step_bounds.hpp"

namespace astra::simulation::parallelism {

/// A set of plans that share some choices. Each step settles more choices or tightens the bound,
/// and costs more than the step before.
struct Branch {
  enum class Step : std::uint8_t {
    bound_compute,  ///< Only the shape is settled.
    bound_shape,
    choose_stages,
    choose_replicas,   ///< PP is settled. DP is at most that of the choices.
    choose_recompute,  ///< DP and the order are settled. Recomputation may only grow.
    choose_schedule,   ///< Chooses the schedule and its VPP.
    choose_sharding,   ///< Chooses ZeRO, the shard size, offloading, and more recomputed layers.
    bound_stages,      ///< Comes before `choose_sharding` if NPUs differ in speed, or else after.
    bound_traffic,     ///< The branch is now one plan, which can run and fits.
    play_replica,
    estimate_replica,  ///< Plays the replica again, with the contention that is likely.
    simulate,
  };

  double estimate = 0;  ///< The seconds that its best plan is likely to take; at least `bound`.
  double bound = 0;     ///< The seconds that none of its plans can beat.
  Choices choices;
  Step next = Step::bound_compute;
  double handicap = 1;  ///< Multiplies the estimate where branches are put in order.
  friend auto operator<=>(const Branch&, const Branch&) = default;
};

/// Takes a branch through the steps before a simulation. For one thread.
class Brancher {
 public:
  /// A plan's tensors must leave the share `reserve` of an NPU's memory free, whatever the runtime
  /// needs. A plan is skipped if it fits with less offloaded or with fewer layers recomputed; and
  /// unless `exact`, if it fits with a lighter kind of recomputation. The other plan is all but
  /// sure to be faster. Keeps references to the other arguments.
  Brancher(const Problem& problem, const Space& space, double reserve, bool exact, WorkMeter& meter)
      : problem_{problem},
        space_{space},
        reserve_{reserve},
        exact_{exact},
        bounds_{problem, space, meter} {}

  /// Takes the branch's next step. Between them, the children have all of its plans that can run
  /// and fit.
  [[nodiscard]] std::vector<Branch> grow(const Branch& branch);

  /// From now on, branches have no plain plans, since an earlier round has covered those.
  void skip_plain_plans() { skips_plain_ = true; }

  /// Of the plans that can run, one that needs least memory.
  [[nodiscard]] std::optional<Choices> smallest();

 private:
  struct Shardings {
    std::vector<Choices> plans;  ///< Those that can run and fit.
    /// Another plan does not fit, and might with more layers recomputed.
    bool lacks_memory = false;
  };

  [[nodiscard]] bool fits(Bytes peak, Bytes required) const;
  [[nodiscard]] bool fits(const Choices& choices);
  [[nodiscard]] bool recomputes_needlessly(Choices choices);
  /// The ways to shard and offload, for choices that are settled up to the schedule.
  [[nodiscard]] Shardings shardings(Choices choices);
  /// Adds the ways to offload, for choices that are settled up to the shard size. Returns whether
  /// any of them fits.
  bool add_offloads(Choices choices, Shardings& found);
  /// False only if the choices fit under no order, no VPP and no smaller DP.
  [[nodiscard]] bool may_fit(const Choices& choices);

  const Problem& problem_;
  const Space& space_;
  double reserve_;
  bool exact_;
  bool skips_plain_ = false;
  StepBounds bounds_;
};

}  // namespace astra::simulation::parallelism
