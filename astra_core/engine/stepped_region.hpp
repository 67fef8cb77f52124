#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/region.hpp"
#include "astra_core/engine/slots.hpp"

namespace astra {

/// One rank's run of a stepped region. The rank has a clock of its own, which runs ahead of the
/// engine's, without events, until it must wait for a collective whose end is not yet known.
class SteppedRegion {
 public:
  enum class Stop : std::uint8_t { joins, waits, ends };

  /// `run` is the region's first task. Its reference to a path is taken over.
  void enter(const Region& region, const Running& run, double slowness);

  /// Goes on until the rank joins a collective, which is then `joining()`, waits for one, or ends.
  [[nodiscard]] Stop advance(PathTree& paths);
  [[nodiscard]] const Region::Step& joining() const { return next_[-1]; }
  [[nodiscard]] std::uint32_t rank() const { return rank_; }
  [[nodiscard]] Time clock() const { return clock_; }

  /// A reference to the critical path up to the rank's start of an open collective.
  [[nodiscard]] std::uint32_t path_to(std::uint32_t task, PathTree& paths) const {
    return extended_path(open_[place_of(task)].computed, paths);
  }
  /// When an open collective is in flight, and a reference to the critical path through it.
  struct Flight {
    Time start{};
    Time end{};
    std::uint32_t path = kNone;
  };
  /// Says whether the rank was waiting, and can now go on.
  bool end_collective(std::uint32_t task, const Flight& flight) {
    open_[place_of(task)].flight = flight;
    return --unknown_ == 0 && is_waiting_;
  }

  /// Forgets the rank's own critical path, if it is sure to be replaced by that through the open
  /// collective. Most paths end so, and freeing them is far cheaper while they are in the cache.
  void drop_overtaken_path(PathTree& paths) {
    if (is_waiting_ && open_count_ == 1 && clock_ == open_[0].joined) drop_path(paths);
  }
  void drop_path(PathTree& paths);
  /// Takes the step that waits for the open collectives, whose flights are known.
  void end_wait(PathTree& paths);

  // For ranks in lockstep.
  /// Whether the two are at one step, at one time, by one critical path.
  [[nodiscard]] bool is_level_with(const SteppedRegion& other) const;
  /// Begins a run that goes on from where `member` is, with no times of its own yet.
  void stand_for(const SteppedRegion& member, PathTree& paths);
  /// Adds the times of the run that has stood for this one, and moves to where that is.
  void catch_up(const SteppedRegion& run, PathTree& paths);

  // Once the rank has ended.
  [[nodiscard]] const RegionTimes& times() const { return times_; }
  [[nodiscard]] std::span<const RegionAccount> accounts() const { return accounts_; }
  /// Gives the caller the reference to the critical path up to the end.
  [[nodiscard]] std::uint32_t take_path(PathTree& paths);

 private:
  struct OpenCollective {
    Flight flight;
    Time joined{};
    std::uint32_t task = 0;
    std::uint32_t computed = 0;  ///< How many of `computed_` came before it.
  };
  struct Computed {
    Time start;
    std::uint32_t task;
  };
  struct OpenLoop {
    const Region::Step* body;
    const Region::Step* outer_end;
    std::int64_t rounds_left;
    friend bool operator==(const OpenLoop&, const OpenLoop&) = default;
  };

  [[nodiscard]] std::size_t place_of(std::uint32_t task) const {
    static_assert(Region::kMostOpen == 2);
    return open_[0].task == task ? 0 : 1;
  }
  /// A reference to `path_`, extended by so many of `computed_`.
  [[nodiscard]] std::uint32_t extended_path(std::size_t computed, PathTree& paths) const;
  /// Adds the times of a collective, or takes them off for a `sign` of -1.
  void book(Time joined, Time start, Time end, std::int64_t sign);
  void clear_times();
  void move_to(const SteppedRegion& other, PathTree& paths);

  const Region::Step* next_ = nullptr;
  const Region::Step* end_ = nullptr;  ///< Of the innermost loop, or of the region.
  Time clock_{};
  double slowness_ = 1;
  std::uint32_t rank_ = 0;
  std::uint32_t open_count_ = 0;
  std::uint32_t unknown_ = 0;  ///< Open collectives whose flights are not yet known.
  std::uint8_t account_ = 0;   ///< That of the open collectives.
  bool is_waiting_ = false;
  /// The critical path is `path_` and then `computed_`. Most paths are soon dropped for one through
  /// a collective, so compute goes into the tree only when it is needed.
  std::uint32_t path_ = kNone;
  std::vector<Computed> computed_;
  std::array<OpenCollective, Region::kMostOpen> open_{};
  RegionTimes times_;
  std::array<RegionAccount, kAccounts> accounts_{};
  std::vector<OpenLoop> loops_;
};

}  // namespace astra
