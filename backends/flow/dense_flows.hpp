#pragma once

#include <cstdint>
#include <functional>
#include <limits>
#include <vector>

#include "astra_core/engine/pool.hpp"
#include "backends/flow/dense_parts.hpp"
#include "backends/flow/fluid.hpp"

namespace astra::backends {

/// Flows on a dense part of a fabric, at their max-min fair rates: says when each ends.
///
/// Here an event moves many rates, and hands many flows from one bottleneck to another. The flows
/// of one bottleneck are a cohort, which has a row with its weight on every link. A solve is plain
/// progressive filling over those rows, of the cohorts that are connected to the change and no
/// slower than it. It visits only the flows of cohorts that lose some.
class DenseFlows {
 public:
  /// The part must outlive the flows.
  explicit DenseFlows(const DensePart& part);

  /// A `cap` of zero is none. The other functions are as those of `SharedFlows`.
  void add(std::uint32_t route, Bandwidth cap, const FlowInProgress& flow);
  /// False only if no flow is on any link of the route.
  [[nodiscard]] bool may_be_used(std::uint32_t route) const {
    return (used_ & part_.zones(route)) != 0;
  }
  void update(Time now);
  [[nodiscard]] bool empty() const { return live_.empty(); }
  [[nodiscard]] Time next_finish() const { return next_finish_; }
  void end_due(std::vector<std::uint32_t>& tags);
  [[nodiscard]] std::vector<FlowInProgress> withdraw(
      Time now, const std::function<bool(std::uint32_t)>& is_chosen);

  /// A measure of its memory, in table entries.
  [[nodiscard]] std::size_t size() const {
    return (2 * std::size_t{cohorts_.size()} * part_.links()) + (16 * std::size_t{details_.size()});
  }

 private:
  static constexpr double kNoLimit = std::numeric_limits<double>::infinity();

  struct Flow {
    double goal = 0;  ///< The reading of its cohort's meter at which it ends.
    Zones zones = 0;
    std::uint32_t route = 0;
    std::uint32_t details = 0;
  };
  /// What a scan of a cohort seldom needs of a flow.
  struct Details {
    double cap = kNoLimit;
    Time earliest{};
    std::uint32_t tag = 0;
  };
  /// What holds a cohort back: a link, or else the cap of its flows, which is then `rate`.
  struct Bottleneck {
    std::uint32_t link = kNone;
    double rate = kNoLimit;
  };
  struct Cohort {
    Zones zones = 0;  ///< Of its flows' routes.
    ByteMeter meter;
    Time finish{};
    Bottleneck bottleneck;
    Flow first;  ///< The flow with the lowest goal.
    double lowest_cap = kNoLimit;
    bool is_stale = false;  ///< `finish` is out of date.
    std::vector<Flow> flows;
    LinkRow weights;
  };

  [[nodiscard]] std::uint32_t open_cohort(Bottleneck bottleneck, Time now);
  void drop_empty(std::vector<std::uint32_t>& cohorts);
  /// Moves the flows for which `leaves(flow)` is true out of a cohort, into `moving_`.
  void take_out(Cohort& cohort, const auto& leaves);
  /// Puts `moving_` into a cohort, with goals that are higher by `shift`.
  void put_in(Cohort& cohort, double shift);
  /// Sets the weights and the zones of `moving_`.
  void weigh_moving();
  /// Takes flows out for good. `moving_` still lists them.
  void remove(Cohort& cohort, const auto& leaves);

  /// Moves the cohorts whose rates may change from `live_` to `unsettled_`, and sets up their
  /// solve.
  void unsettle();
  /// If not in doubt, no link fills before that of the last unsettled cohort.
  [[nodiscard]] Bottleneck next_bottleneck(bool is_in_doubt) const;
  /// Makes the last unsettled cohort that of all unsettled flows on the bottleneck.
  void gather(Bottleneck bottleneck, Time now);
  /// Progressive filling, until every cohort is back in `live_`.
  void fill(Time now);

  const DensePart& part_;
  Pool<Cohort> cohorts_;
  Pool<Details> details_;
  std::vector<std::uint32_t> live_;  ///< The cohorts that have their rates.
  std::vector<Flow> newcomers_;      ///< Each has its bytes as its goal.
  LinkRow weights_;                  ///< Of all cohorts.
  Zones used_ = 0;
  bool has_caps_ = false;  ///< Some flow has had one.
  Time next_finish_ = Time::max();

  // Where flows have come or gone since the last solve, and the lowest rate that this can move.
  Zones changed_ = 0;
  double lowest_changed_ = kNoLimit;

  // The state of a solve.
  std::vector<std::uint32_t> unsettled_;  ///< Fastest first, by the last solve's rates.
  LinkPairs span_;                        ///< It holds all their links.
  /// The capacity that the other cohorts leave. A full link that no unsettled flow crosses has
  /// `kNoLimit`, so that its rounding errors never make it look like the next bottleneck.
  LinkRow room_;
  LinkRow rising_;  ///< The weight of the unsettled ones.

  std::vector<Flow> moving_;
  Zones moving_zones_ = 0;
  LinkRow moving_weights_;     ///< Valid in the span of those zones.
  std::vector<double> steps_;  ///< By link; zero between calls.
};

}  // namespace astra::backends
