#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <vector>

#include "backends/flow/finish_heap.hpp"
#include "backends/flow/max_min.hpp"

namespace astra::backends {

/// Flows with sizes, at their max-min fair rates: says when each ends.
///
/// The flows of a cohort have one rate, so the cohort counts the bytes that each has been served,
/// and a flow ends at a fixed reading of that count. A change of rate then visits no flow.
class SharedFlows {
 public:
  struct Entrant {
    std::uint32_t tag;  ///< The caller's name for it.
    double bytes;       ///< That it has left at the next update.
    Time earliest;      ///< It ends no sooner, whatever the rounding.
  };

  explicit SharedFlows(std::span<const Resource> resources) : solver_{resources} {}

  /// `way` may give a small number to flows that have the same loads and cap. One that starts as
  /// another of its way ends then takes that one's place, and the solver hears of neither.
  void add(std::span<const Load> loads, Bandwidth cap, const Entrant& entrant,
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
  [[nodiscard]] std::vector<Entrant> withdraw(Time now,
                                              const std::function<bool(std::uint32_t)>& is_chosen);
  /// What the flows have left at `now`, together. It lies from the last update to the next finish.
  [[nodiscard]] double bytes_left(Time now) const;

 private:
  struct Member {
    std::uint32_t tag;
    std::uint32_t cohort;  ///< None until its first update.
    double goal;           ///< Its cohort's count at which it ends; without a cohort, its bytes.
    Time earliest;
    std::uint32_t way = kNone;
    std::uint32_t next_ended = kNone;  ///< Of its way, while it keeps its place.
  };
  struct Meter {
    double rate = 0;
    double served = 0;  ///< At `since`.
    Time since{};
    IdHeap<double> goals;
    bool is_stale = false;  ///< Its place among the finishes is out of date.

    [[nodiscard]] double served_at(Time now) const {
      return served + (rate * static_cast<double>((now - since).count()) / 1e12);
    }
  };

  Meter& change_meter(std::uint32_t cohort);
  void enter(std::uint32_t flow, std::uint32_t cohort, Time now);
  void move(std::uint32_t flow, std::uint32_t cohort, Time now);
  [[nodiscard]] Time first_finish(const Meter& meter) const;

  MaxMinSolver solver_;
  bool is_unsolved_ = false;
  std::vector<Member> members_;        ///< By flow.
  std::vector<std::uint32_t> places_;  ///< By flow: in its cohort's heap.
  std::vector<Meter> meters_;          ///< By cohort.
  std::vector<std::uint32_t> stale_;
  std::vector<std::uint32_t> due_;
  // Flows that have ended, and keep their places in the solver until the next update.
  std::vector<std::uint32_t> last_ended_;  ///< By way.
  std::vector<std::uint32_t> ended_ways_;
  Time ended_at_{};
  FinishHeap<> finishes_;  ///< The first of each cohort.
};

}  // namespace astra::backends
