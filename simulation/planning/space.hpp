#pragma once

#include <compare>
#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "simulation/planning/problem.hpp"
#include "workloads/transformer/planning/stack_offers.hpp"

namespace astra::simulation::parallelism {

/// The parallel degrees, which divide the NPUs. Plans with one split differ only in how they run
/// it.
struct Split {
  std::uint32_t tp = 1;
  std::uint32_t cp = 1;
  std::uint32_t pp = 1;
  std::uint32_t dp = 1;
  std::uint32_t ep = 1;
  std::uint32_t etp = 1;
  friend auto operator<=>(const Split&, const Split&) = default;
};

/// The least DP of a split. A stage holds whole expert groups, so any DP is a multiple of this.
[[nodiscard]] std::uint32_t least_dp(const Split& split);

constexpr std::uint8_t kAllEighths = 8;

/// All that a search chooses. Of plans that tie, the first in this order wins.
struct Choices {
  Split split;
  std::uint32_t micro_batch = 1;
  workloads::Recompute recompute = workloads::Recompute::none;
  std::uint32_t vpp = 1;
  workloads::Zero zero = workloads::Zero::optimizer;
  // At their defaults, the rest leave the request's values as they are.
  bool data_outermost = false;
  std::uint8_t recomputed_eighths = kAllEighths;
  workloads::PipelineSchedule schedule = workloads::PipelineSchedule::one_forward_one_backward;
  std::uint32_t shard_size = 0;
  workloads::Offloads offload = 0;

  [[nodiscard]] bool recomputes_some_layers() const { return recomputed_eighths < kAllEighths; }
  /// Whether the plan has the request's schedule and offloads no more activations than the request.
  /// Bounds on such plans are tighter, since they can count on a bubble and on the memory that
  /// activations need.
  [[nodiscard]] bool is_plain() const {
    return schedule == workloads::PipelineSchedule::one_forward_one_backward &&
           (offload & workloads::kOffloadActivations) == 0;
  }
  friend auto operator<=>(const Choices&, const Choices&) = default;
};

/// A schedule, with the chunks that a stage has under it.
struct Interleaving {
  workloads::PipelineSchedule schedule{};
  std::uint32_t vpp = 1;
};

/// The plans that a search considers. Each list has one value where the request gives one, and
/// depends only on the choices whose lists come before it.
class Space {
 public:
  /// Refuses a request that leaves no possible plan. Keeps a reference to the problem.
  explicit Space(const Problem& problem, bool only_plain = false);

  /// The shapes, which are the ways to run one layer: TP, CP, EP, ETP and the micro-batch. Each has
  /// the least activation recomputation.
  [[nodiscard]] const std::vector<Choices>& shapes() const { return shapes_; }
  [[nodiscard]] const std::vector<std::uint32_t>& pps() const { return pps_; }
  /// The largest possible DP below `above`, or 0 if there is none.
  [[nodiscard]] std::uint32_t next_dp(const Choices& choices, std::uint32_t above = kNone) const;
  /// The values of `data_outermost`.
  [[nodiscard]] std::vector<bool> orders(const Choices& choices) const;
  /// The kinds of recomputation, from the least to the most. Each covers all layers.
  [[nodiscard]] const std::vector<workloads::Recompute>& recomputations() const {
    return recomputations_;
  }
  /// Full recomputation may cover only some eighths of the layers. These two give the nearest share
  /// either way that can run. The first stops short of all layers.
  [[nodiscard]] std::optional<Choices> with_more_layers_recomputed(Choices choices) const;
  [[nodiscard]] Choices with_fewer_layers_recomputed(Choices choices) const;
  /// The pipeline schedules with their VPPs, the plainest first.
  [[nodiscard]] const std::vector<Interleaving>& interleavings(const Choices& choices) const {
    return interleavings_.at(choices.split.pp);
  }
  /// The ZeRO stages, from the one that needs most memory to the one that needs least.
  [[nodiscard]] std::vector<workloads::Zero> zeros(const Choices& choices) const;
  /// The shard sizes, from the one that needs least memory to the one that needs most.
  [[nodiscard]] std::vector<std::uint32_t> shard_sizes(const Choices& choices) const;
  /// The sets of things to offload. Each set comes after all its subsets.
  [[nodiscard]] std::vector<workloads::Offloads> offloads(const Choices& choices) const;

  // Whether any plan of the space does each of these.
  [[nodiscard]] bool may_choose_schedule() const { return may_choose_schedule_; }
  [[nodiscard]] bool may_choose_to_offload_activations() const;
  [[nodiscard]] bool may_split_backward() const { return may_split_backward_; }
  [[nodiscard]] bool may_pair_passes() const { return may_pair_passes_; }

  /// Whether the stack would start the plan, and its step is not too long to simulate.
  [[nodiscard]] bool can_run(const Choices& choices) const;
  /// The choices with the plainest schedule and the least ZeRO that can run. If the result cannot
  /// run, no schedule and no ZeRO stage lets these choices run.
  [[nodiscard]] Choices plainest(Choices choices) const;
  /// The choices that need least memory: the plainest, with the most recomputation, and the most
  /// ZeRO and offloading that can run.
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
  /// The number of combinations of the lists, including those that cannot run.
  [[nodiscard]] std::int64_t plan_count() const;
  [[nodiscard]] bool has_splits(std::size_t count) const;

  /// The plan that the choices make. It is resolved, but does not yet know where its ranks lie.
  [[nodiscard]] workloads::Plan plan(const Choices& choices) const;

 private:
  void add_shapes(const Split& split);
  [[nodiscard]] bool chooses_order(const Split& split) const;
  [[nodiscard]] bool chooses_zero(const Split& split) const;
  [[nodiscard]] std::uint32_t recomputed_layers(std::uint8_t eighths) const;
  [[nodiscard]] std::vector<Interleaving> possible_interleavings(std::uint32_t pp) const;
  void refuse_if_empty() const;

  const Problem& problem_;
  workloads::StackOffers offers_;
  double parameters_;
  std::vector<Choices> shapes_;
  std::vector<std::uint32_t> pps_;
  std::vector<std::uint32_t> dps_;  ///< Those that divide the batch, in ascending order.
  std::vector<workloads::Recompute> recomputations_;
  /// The shares of the layers that full recomputation may cover, short of all.
  std::vector<std::uint8_t> eighths_;
  std::vector<std::uint32_t> domains_;  ///< The NPUs in a member of each dimension but the first.
  std::map<std::uint32_t, std::vector<Interleaving>> interleavings_;  ///< By PP.
  bool may_choose_schedule_ = false;
  bool may_split_backward_ = false;
  bool may_pair_passes_ = false;
};

}  // namespace astra::simulation::parallelism
