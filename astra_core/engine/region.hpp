#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/activity.hpp"

namespace astra {

/// A stretch of a program, with one entry and one exit, in which a group only computes and runs
/// collectives that nothing else can disturb: a tensor group's pass over its layers. The members'
/// ends are a max-plus function of their starts, so each member plays it as one task.
struct Region {
  struct Step {
    enum class Kind : std::uint8_t {
      compute,
      start,  ///< Joins a collective, and goes on. No other is open.
      wait,   ///< For the open collective.
      loop,   ///< The next `operand` steps, `amount` times. No collective is open at either end.
    };
    Kind kind{};
    std::uint32_t task = 0;
    std::uint32_t operand = 0;  ///< Of a start: the task's binding.
    double amount = 0;          ///< Of a compute: its picoseconds at nominal speed.
  };
  /// The runs of the collectives that have one binding.
  struct Calls {
    std::uint32_t task = 0;  ///< The first of them.
    std::uint32_t binding = 0;
    std::int64_t count = 0;
  };

  std::vector<Step> steps;
  std::vector<Calls> calls;
  std::uint32_t last = 0;  ///< The task whose successors follow the region.
  std::int64_t tasks = 0;  ///< The runs of tasks that it stands for.
  double work = 0;         ///< The picoseconds of all its compute, at nominal speed.
  std::uint8_t account = 0;
};

/// Works out a region for one group at a time.
class RegionPlayer {
 public:
  struct Entry {
    Time start;
    double slowness;
  };
  struct Exit {
    Time end;
    std::uint32_t origin;  ///< The member at whose start this one's critical path enters.
    RegionTimes times;
  };
  /// The runs of one task on the critical path through a region.
  struct Piece {
    std::uint32_t member;
    std::uint32_t task;
    std::int64_t runs;
    double length;    ///< Picoseconds, of each run.
    double lateness;  ///< Of a collective: how long before this member the first one came.
  };

  /// By member. `durations` are those of the collectives, by binding. Valid until the next call.
  [[nodiscard]] std::span<const Exit> play(const Region& region, std::span<const Entry> entries,
                                           std::span<const Time> durations);
  /// From the end of `member` back to the start of its origin.
  [[nodiscard]] std::vector<Piece> trace(const Region& region, std::span<const Entry> entries,
                                         std::span<const Time> durations, std::uint32_t member);

 private:
  /// Times are picoseconds since the first member's start.
  struct Member {
    double clock;
    double slowness;
    double joined;
    double exposed;
    double in_calls;
    double computing_in_calls;
    std::uint32_t origin;
  };
  using Steps = std::span<const Region::Step>;

  Time enter(std::span<const Entry> entries, std::span<const Time> durations);
  void run(Steps steps);
  void run_loop(Steps body, std::int64_t times);
  [[nodiscard]] bool repeats(std::span<const Member> before) const;
  void extrapolate(std::span<const Member> before, std::int64_t rounds);
  std::uint32_t trace(Steps steps, std::uint32_t member, std::int64_t runs,
                      std::vector<Piece>& pieces);
  std::uint32_t trace_loop(Steps body, std::int64_t times, std::uint32_t member, std::int64_t runs,
                           std::vector<Piece>& pieces);

  std::span<const Time> durations_;
  std::vector<Member> members_;
  std::vector<Member> saved_;  ///< A stack: the members before the present round of each loop.
  std::vector<Exit> exits_;
  // The collective that is open.
  double open_start_ = 0;
  double open_end_ = 0;
  std::uint32_t open_last_ = 0;  ///< The member that joined last.
  std::uint32_t open_origin_ = 0;
};

}  // namespace astra
