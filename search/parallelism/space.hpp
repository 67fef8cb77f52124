#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <vector>

#include "search/parallelism/problem.hpp"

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

/// All that a search chooses. Of plans that tie, the first in this order wins.
struct Choices {
  Split split;
  std::uint32_t micro_batch = 1;
  Recompute recompute = Recompute::none;
  std::uint32_t vpp = 1;
  Zero zero = Zero::optimizer;
  friend auto operator<=>(const Choices&, const Choices&) = default;
};

/// The plans that a search considers: for each split, every combination of the four lists. Each is
/// in ascending order and not empty, and has one value where the request gives one.
class Space {
 public:
  /// Refuses a request that leaves no possible plan. Keeps a reference to the problem.
  Space(const Problem& problem, bool hold_zero);

  [[nodiscard]] const std::vector<Split>& splits() const { return splits_; }
  [[nodiscard]] std::vector<std::uint32_t> micro_batches(const Split& split) const;
  [[nodiscard]] const std::vector<Recompute>& recomputations() const { return recomputations_; }
  [[nodiscard]] const std::vector<std::uint32_t>& vpps(const Split& split) const {
    return vpps_.at(split.pp);
  }
  [[nodiscard]] std::vector<Zero> zeros(const Split& split) const;

  [[nodiscard]] std::int64_t plan_count(const Split& split) const;
  /// Of those with this split and VPP, the one that needs least memory.
  [[nodiscard]] Choices thriftiest(const Split& split, std::uint32_t vpp) const {
    return {split, micro_batches(split).front(), recomputations_.back(), vpp, zeros(split).back()};
  }
  /// Resolved: nothing in it is left open.
  [[nodiscard]] Plan plan(const Choices& choices) const;

 private:
  [[nodiscard]] std::vector<std::uint32_t> possible_vpps(std::uint32_t pp) const;
  void add_split(Split split);

  const Problem& problem_;
  bool hold_zero_;
  std::vector<Split> splits_;
  std::vector<std::uint32_t> micro_batches_;  ///< Those that divide the whole batch.
  std::vector<Recompute> recomputations_;
  std::map<std::uint32_t, std::vector<std::uint32_t>> vpps_;  ///< By PP.
};

}  // namespace astra::parallelism
