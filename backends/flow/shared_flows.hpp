#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backends/flow/finish_heap.hpp"
#include "backends/flow/fluid.hpp"
#include "backends/flow/max_min.hpp"

namespace astra::backends {

/// Flows with sizes on any set of resources, at their max-min fair rates: says when each ends.
///
/// `MaxMinSolver` gives the rates. The flows of a cohort have one rate, and so share a `ByteMeter`.
class SharedFlows {
 public:
  explicit SharedFlows(std::span<const Resource> resources) : solver_{resources} {}

  /// `way` may give a small number to flows that have the same loads and cap. A flow that starts
  /// just as another of its way ends then takes its place, and the solver hears of neither.
  void add(std::span<const Load> loads, Bandwidth cap, const FlowInProgress& entrant,
           std::uint32_t way = kNone);
  [[nodiscard]] bool is_used(ResourceId resource) { return solver_.is_used(resource); }
  [[nodiscard]] std::uint32_t resources_met() const { return solver_.resources_met(); }

  /// Sets the rates from `now` on, after flows have been added or have ended.
  void update(Time now);
  /// As of the last update. A finish past the end of time is `Time::max()`.
  [[nodiscard]] bool empty() const { return finishes_.empty(); }
  [[nodiscard]] Time next_finish() const { return finishes_.next_time(); }
  /// Ends the flows that are due at `next_finish()`, and appends their tags.
  void end_due(std::vector<std::uint32_t>& tags);
  /// Takes out the flows whose tags are chosen, and gives what each has left at `now`. No flow may
  /// have been added since the last update.
  [[nodiscard]] std::vector<FlowInProgress> withdraw(
      Time now, const std::function<bool(std::uint32_t)>& is_chosen);
  /// The bytes that all flows have left at `now`, which lies from the last update to the next
  /// finish.
  [[nodiscard]] double bytes_left(Time now) const;

 private:
  struct Member {
    std::uint32_t tag;
    std::uint32_t cohort;  ///< None until its first update.
    double
        goal;  ///< The reading of its cohort's meter at which it ends; without a cohort, its bytes.
    Time earliest;
    std::uint32_t way = kNone;
    std::uint32_t next_ended = kNone;  ///< The next ended flow of its way, in `last_ended_`.
  };
  struct Service {
    ByteMeter meter;
    IdHeap<double> goals;   ///< Of the cohort's flows.
    bool is_stale = false;  ///< The cohort's place among the finishes is out of date.
  };

  Service& change(std::uint32_t cohort);
  void enter(std::uint32_t flow, std::uint32_t cohort, Time now);
  void move(std::uint32_t flow, std::uint32_t cohort, Time now);
  [[nodiscard]] Time first_finish(const Service& service) const;

  MaxMinSolver solver_;
  bool is_unsolved_ = false;
  std::vector<Member> members_;        ///< By flow.
  std::vector<std::uint32_t> places_;  ///< By flow: in its cohort's heap.
  std::vector<Service> services_;      ///< By cohort.
  std::vector<std::uint32_t> stale_;
  std::vector<std::uint32_t> due_;
  // Flows that have ended, and keep their places in the solver until the next update.
  std::vector<std::uint32_t> last_ended_;  ///< By way.
  std::vector<std::uint32_t> ended_ways_;
  Time ended_at_{};
  FinishHeap<> finishes_;  ///< The first of each cohort.
};

}  // namespace astra::backends
