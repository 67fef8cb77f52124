#pragma once

#include <compare>
#include <cstdint>
#include <functional>
#include <optional>
#include <vector>

#include "simulation/planning/step_bounds.hpp"

namespace astra::simulation::parallelism {

/// Plans that share some choices. Each step settles more of them, or tightens the bound, and costs
/// more than the one before.
struct Branch {
  enum class Step : std::uint8_t {
    bound_compute,  ///< Only the shape is settled.
    bound_shape,
    choose_stages,
    choose_replicas,   ///< So is PP. DP is at most that of the choices.
    choose_recompute,  ///< So are DP and the order. Recomputation is at least that of the choices.
    choose_schedule,   ///< And VPP with it.
    choose_sharding,   ///< ZeRO, the shard size, offloading, and more layers recomputed if need be.
    bound_stages,      ///< Before or after that.
    bound_traffic,     ///< It is one plan, which can run and fits.
    play_replica,
    simulate,
  };

  double estimate = 0;  ///< Seconds that its best plan may well take. At least `bound`.
  double bound = 0;     ///< Seconds that none of its plans can beat.
  Choices choices;
  Step next = Step::bound_compute;
  double handicap = 1;  ///< Multiplies the estimate where branches are put in order.
  friend auto operator<=>(const Branch&, const Branch&) = default;
};

/// Takes the steps before a simulation. For one thread.
class Brancher {
 public:
  /// A plan's tensors must leave the share `reserve` of an NPU's memory free, whatever the runtime
  /// needs. A plan is left out if it fits with less offloaded, or with fewer layers recomputed; and
  /// unless `exact`, if it fits with any less recomputation. That is all but sure to be faster.
  /// Keeps references to the others.
  Brancher(const Problem& problem, const Space& space, double reserve, bool exact, WorkMeter& meter)
      : problem_{problem},
        space_{space},
        reserve_{reserve},
        exact_{exact},
        bounds_{problem, space, meter} {}

  /// Branches that between them have all of its plans which can run and fit.
  /// An estimate costs as much as the last bound, so a plan has none unless `may_lead` holds of it.
  [[nodiscard]] std::vector<Branch> grow(const Branch& branch,
                                         const std::function<bool(const Branch&)>& may_lead);

  /// From now on its branches have no plain plans, which another search has covered.
  void leave_out_plain_plans() { skips_plain_ = true; }

  /// Of the plans that can run, one that needs least memory.
  [[nodiscard]] std::optional<Choices> smallest();

 private:
  struct Shardings {
    std::vector<Choices> plans;  ///< That can run, and fit.
    bool lacks_memory = false;   ///< For another, which more layers recomputed could make fit.
  };

  [[nodiscard]] bool fits(Bytes peak, Bytes required) const;
  [[nodiscard]] bool fits(const Choices& choices);
  [[nodiscard]] bool recomputes_needlessly(Choices choices);
  /// Of these choices up to the schedule.
  [[nodiscard]] Shardings shardings(Choices choices);
  /// Adds those with these choices up to the shard size. Returns whether any plan with them fits.
  bool add_offloads(Choices choices, Shardings& found);
  /// False only if it fits with no order, no VPP and no smaller DP.
  [[nodiscard]] bool may_fit(const Choices& choices);

  const Problem& problem_;
  const Space& space_;
  double reserve_;
  bool exact_;
  bool skips_plain_ = false;
  StepBounds bounds_;
};

}  // namespace astra::simulation::parallelism
