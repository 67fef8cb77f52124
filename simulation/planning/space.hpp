#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <vector>

#include "simulation/planning/problem.hpp"

namespace astra::parallelism {

/// How the NPUs are divided. Plans that share one differ only in how they use it.
struct Split {
  std::uint32_t tp = 1;
  std::uint32_t cp = 1;
  std::uint32_t pp = 1;
  std::uint32_t dp = 1;
  std::uint32_t ep = 1;
  std::uint32_t etp = 1;
  friend auto operator<=>(const Split&, const Split&) = default;
};

/// A stage holds whole groups of experts, so its DP is a multiple of this.
[[nodiscard]] std::uint32_t least_dp(const Split& split);

/// All that a search chooses. Of plans that tie, the first in this order wins.
struct Choices {
  Split split;
  std::uint32_t micro_batch = 1;
  Recompute recompute = Recompute::none;
  std::uint32_t vpp = 1;
  Zero zero = Zero::optimizer;
  bool data_outermost = false;  ///< In place of the request's order of the axes.
  friend auto operator<=>(const Choices&, const Choices&) = default;
};

/// The plans that a search considers. Each list has one value where the request gives one, and
/// depends only on the choices whose lists come before it.
class Space {
 public:
  /// Refuses a request that leaves no possible plan. Keeps a reference to the problem.
  explicit Space(const Problem& problem);

  /// The ways to run one layer: TP, CP, EP, ETP and the micro-batch.
  [[nodiscard]] const std::vector<Choices>& shapes() const { return shapes_; }
  [[nodiscard]] const std::vector<std::uint32_t>& pps() const { return pps_; }
  /// The largest below `above`, or 0 if there is none.
  [[nodiscard]] std::uint32_t next_dp(const Choices& choices, std::uint32_t above = kNone) const;
  /// The values of `data_outermost`.
  [[nodiscard]] std::vector<bool> orders(const Choices& choices) const;
  /// From the least to the most. So are the next two.
  [[nodiscard]] const std::vector<Recompute>& recomputations() const { return recomputations_; }
  [[nodiscard]] const std::vector<std::uint32_t>& vpps(const Choices& choices) const {
    return vpps_.at(choices.split.pp);
  }
  [[nodiscard]] std::vector<Zero> zeros(const Choices& choices) const;

  /// Whether the stack would start the plan, and its step is not too long to simulate.
  [[nodiscard]] bool can_run(const Choices& choices) const;
  /// The choices with the least VPP and ZeRO. If that plan cannot run, no other VPP or ZeRO can.
  [[nodiscard]] Choices plainest(Choices choices) const;
  /// The choices with the least VPP, the most recomputation, and the most ZeRO that can run.
  [[nodiscard]] Choices thriftiest(Choices choices) const;

  /// Calls `visit` with each combination of a shape, a PP and a DP.
  void for_each_split(const auto& visit) const {
    for (Choices choices : shapes_) {
      for (const std::uint32_t pp : pps_) {
        choices.split.pp = pp;
        for (choices.split.dp = next_dp(choices); choices.split.dp > 0;
             choices.split.dp = next_dp(choices, choices.split.dp)) {
          visit(choices);
        }
      }
    }
  }
  /// All the combinations of the lists, with those that cannot run.
  [[nodiscard]] std::int64_t plan_count() const;
  [[nodiscard]] bool has_splits(std::size_t count) const;

  /// Resolved, except that it does not know where its ranks lie.
  [[nodiscard]] Plan plan(const Choices& choices) const;

 private:
  void add_shapes(const Split& split);
  [[nodiscard]] bool chooses_order(const Split& split) const;
  [[nodiscard]] bool chooses_zero(const Split& split) const;
  [[nodiscard]] std::vector<std::uint32_t> possible_vpps(std::uint32_t pp) const;
  void refuse_if_empty() const;

  const Problem& problem_;
  std::vector<Choices> shapes_;
  std::vector<std::uint32_t> pps_;
  std::vector<std::uint32_t> dps_;  ///< Those that divide the batch, in ascending order.
  std::vector<Recompute> recomputations_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> vpps_;  ///< By PP.
};

}  // namespace astra::parallelism
