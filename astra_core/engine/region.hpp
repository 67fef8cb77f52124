#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/group_clocks.hpp"

namespace astra {

/// A stretch of a program, with one entry and one exit, in which a group only computes and runs its
/// own collectives: a tensor group's pass over its layers. The members' ends are a max-plus
/// function of their starts and of those collectives' times, so each member plays it as one task.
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
  bool disturbed = false;  ///< Other traffic may be on its links, so the network must time it.
};

/// Works out a region that nothing disturbs, for one group at a time.
class RegionPlayer {
 public:
  using Entry = GroupClocks::Entry;
  /// The runs of one task on the critical path through a region.
  struct Piece {
    std::uint32_t member;
    std::uint32_t task;
    std::int64_t runs;
    double length;    ///< Picoseconds, of each run.
    double lateness;  ///< Of a collective: how long before this member the first one came.
  };

  /// `durations` are those of the collectives, by binding. Valid until the next call.
  [[nodiscard]] const GroupClocks& play(const Region& region, std::span<const Entry> entries,
                                        std::span<const Time> durations);
  /// From the end of `member` back to the start of its origin.
  [[nodiscard]] std::vector<Piece> trace(const Region& region, std::span<const Entry> entries,
                                         std::span<const Time> durations, std::uint32_t member);

 private:
  using Member = GroupClocks::Member;
  using Steps = std::span<const Region::Step>;

  void run(Steps steps);
  void run_loop(Steps body, std::int64_t times);
  [[nodiscard]] bool repeats(std::span<const Member> before) const;
  void extrapolate(std::span<const Member> before, std::int64_t rounds);
  std::uint32_t trace(Steps steps, std::uint32_t member, std::int64_t runs,
                      std::vector<Piece>& pieces);
  std::uint32_t trace_loop(Steps body, std::int64_t times, std::uint32_t member, std::int64_t runs,
                           std::vector<Piece>& pieces);

  std::span<const Time> durations_;
  GroupClocks clocks_;
  std::vector<Member> saved_;  ///< A stack: the members before the present round of each loop.
  double open_end_ = 0;        ///< Of the collective that is open.
};

}  // namespace astra
