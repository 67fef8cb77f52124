#pragma once

#include <algorithm>
#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/activity.hpp"

namespace astra {

/// The clocks of a group's members as they go through the same code in order, each at its own
/// speed. Times are whole picoseconds since the first member's start.
class GroupClocks {
 public:
  struct Entry {
    Time start;
    double slowness;
  };
  struct Member {
    double clock;
    double slowness;
    double joined;  ///< When the member came to the open collective.
    double exposed;
    double in_calls;
    double computing_in_calls;
    std::uint32_t origin;  ///< The member at whose start its critical path enters.
  };

  void reset(std::span<const Entry> entries);

  /// A member's time for `work`, which is at nominal speed. It is rounded as a compute task's is.
  [[nodiscard]] static double compute_time(double work, const Member& member) {
    constexpr double kLongest = 0x1p62;
    return static_cast<double>(
        static_cast<std::int64_t>(std::min((work * member.slowness) + 0.5, kLongest)));
  }
  void compute(double work) {
    for (Member& member : members_) member.clock += compute_time(work, member);
  }
  /// All members join a collective, which starts with the last of them.
  void join() {
    std::uint32_t last = 0;
    double start = 0;
    for (std::uint32_t place = 0; place < members_.size(); ++place) {
      const double clock = members_[place].joined = members_[place].clock;
      last = clock >= start ? place : last;
      start = std::max(start, clock);
    }
    last_to_join_ = last;
    open_origin_ = members_[last].origin;
    open_start_ = start;
  }
  /// All members wait for that collective, which ends at `end`.
  void wait(double end) {
    const double start = open_start_;
    const std::uint32_t origin = open_origin_;
    for (Member& member : members_) {
      const double busy_until = std::min(member.clock, end);
      member.exposed += end - std::max(busy_until, start);
      member.in_calls += end - member.joined;
      member.computing_in_calls += busy_until - member.joined;
      member.origin = member.clock <= end ? origin : member.origin;
      member.clock = std::max(member.clock, end);
    }
  }

  [[nodiscard]] std::span<Member> members() { return members_; }
  [[nodiscard]] std::span<const Member> members() const { return members_; }
  [[nodiscard]] std::uint32_t last_to_join() const { return last_to_join_; }
  [[nodiscard]] double open_start() const { return open_start_; }

  [[nodiscard]] Time time(double clock) const {
    return checked_sum(zero_, from_picoseconds(clock));
  }
  [[nodiscard]] double clock(Time time) const {
    return static_cast<double>((time - zero_).count());
  }
  /// The times of a member that started at `start`, has done `work` in all, and whose group's
  /// collectives were `in_flight` for so long.
  [[nodiscard]] RegionTimes times(std::size_t member, Time start, double work,
                                  Time in_flight) const;

 private:
  std::vector<Member> members_;
  Time zero_{};
  double open_start_ = 0;
  std::uint32_t last_to_join_ = 0;
  std::uint32_t open_origin_ = 0;
};

}  // namespace astra
