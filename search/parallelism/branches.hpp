#pragma once

#include <compare>
#include <cstdint>
#include <vector>

#include "search/parallelism/step_bounds.hpp"

namespace astra::parallelism {

/// Plans that share some choices. Each step settles more of them, or tightens the bound, and costs
/// more than the one before.
struct Branch {
  enum class Step : std::uint8_t {
    bound_compute,  ///< Only the split is settled.
    choose_batching,
    bound_traffic,  ///< The micro-batch and the recomputation are settled too.
    choose_vpp,
    choose_zero,  ///< And VPP.
    bound_chain,  ///< It is one plan, which fits.
    bound_links,
    simulate,
  };

  double bound = 0;  ///< Seconds that none of its plans can beat.
  Choices choices;
  Step next = Step::bound_compute;
  friend auto operator<=>(const Branch&, const Branch&) = default;
};

/// Takes the steps before a simulation. For one thread.
class Brancher {
 public:
  /// Any plan fits if the NPU's memory is unknown. Keeps references to the first two.
  Brancher(const Problem& problem, const Space& space, Bytes usable_memory)
      : problem_{problem}, space_{space}, usable_memory_{usable_memory}, bounds_{problem, space} {}

  /// Branches that between them have all of its plans which fit.
  [[nodiscard]] std::vector<Branch> grow(const Branch& branch);

 private:
  [[nodiscard]] bool fits(const Choices& choices) const;
  [[nodiscard]] bool fits_with_any_vpp(Choices choices) const;

  const Problem& problem_;
  const Space& space_;
  Bytes usable_memory_;
  StepBounds bounds_;
};

}  // namespace astra::parallelism
