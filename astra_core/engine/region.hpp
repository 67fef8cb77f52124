#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/group_clocks.hpp"

namespace astra {

/// A stretch of a program, with one entry and one exit, in which a rank only computes and waits for
/// collectives, as code in order would: a pass over its layers. The engine plays it as one task.
///
/// If its collectives are all of one group, and nothing can disturb them, the members' ends are a
/// max-plus function of their starts, which `RegionPlayer` works out. Any other region is played by
/// `SteppedRegion`.
struct Region {
  struct Step {
    enum class Kind : std::uint8_t {
      compute,
      start,  ///< Joins a collective, and goes on. Only in a stepped region may another be open.
      wait,   ///< Waits for all open collectives.
      loop,   ///< The next `operand` steps, `amount` times. No collective is open at either end.
    };
    Kind kind{};
    bool is_own = false;  ///< For a start: the group's collective, with no other open beside it.
    bool is_isolated = false;  ///< Such a collective that is sure to take its isolated time.
    std::uint8_t account = 0;  ///< For a start.
    std::uint32_t task = 0;
    std::uint32_t operand = 0;  ///< For a start, the task's binding.
    double amount = 0;          ///< For a compute, its picoseconds at nominal speed.
  };
  /// The runs of the isolated collectives that have one binding.
  struct Calls {
    std::uint32_t task = 0;  ///< The first of them.
    std::uint32_t binding = 0;
    std::int64_t count = 0;
  };
  /// How many collectives a stepped region can have open at once.
  static constexpr std::size_t kMostOpen = 2;

  std::vector<Step> steps;
  std::vector<Calls> calls;
  std::uint32_t first = 0;
  std::uint32_t last = 0;        ///< The task whose successors follow the region.
  std::int64_t tasks = 0;        ///< The runs of tasks that the region stands for.
  std::int64_t collectives = 0;  ///< The runs of collectives among them.
  std::int64_t on_network = 0;   ///< Those runs that are not isolated.
  double work = 0;               ///< The picoseconds of all its compute, at nominal speed.
  std::uint8_t account = 0;      ///< That of all its collectives, unless it is stepped.
  bool is_stepped = false;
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
    double length;    ///< The picoseconds of each run.
    double lateness;  ///< For a collective, how much earlier its first member came.
  };

  /// Gives the members' clocks at the end, valid until the next call. `durations` are the
  /// collectives' isolated times, by binding.
  [[nodiscard]] const GroupClocks& play(const Region& region, std::span<const Entry> entries,
                                        std::span<const Time> durations);
  /// The critical path through the region, from the end of `member` backwards.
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
  double open_end_ = 0;        ///< When the open collective ends.
};

}  // namespace astra
