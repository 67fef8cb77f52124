#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/region.hpp"
#include "astra_core/engine/slots.hpp"

namespace astra {

/// A run of a region whose collectives other traffic may disturb. The group still moves as one, but
/// stops at each collective until the network has played it.
class SteppedRegion {
 public:
  /// The collective that the group has come to.
  struct Launch {
    TaskId id;  ///< Of the last member to join.
    Time start{};
  };

  /// `members` are the region's first task on each. Their holds on paths are taken over.
  void enter(const Region& region, std::span<const Running> members,
             std::span<const GroupClocks::Entry> entries);
  /// Goes on until the group waits for a collective, which is then `launch()`, or to its end.
  /// Says whether it has ended.
  [[nodiscard]] bool advance(PathTree& paths);
  [[nodiscard]] const Launch& launch() const { return launch_; }
  void end_collective(Time now, PathTree& paths);

  /// Once it has ended. The caller takes over the hold on the path.
  [[nodiscard]] Time end(std::size_t member) const {
    return clocks_.time(clocks_.members()[member].clock);
  }
  [[nodiscard]] RegionTimes times(std::size_t member) const {
    return clocks_.times(member, trails_[member].entered, region_->work, in_flight_);
  }
  [[nodiscard]] std::uint32_t path(std::size_t member, PathTree& paths);

 private:
  /// A member's critical path. Most are soon dropped for a collective's, so the compute that
  /// follows `path` is added to it only when it is needed.
  struct Trail {
    std::uint32_t rank;
    std::uint32_t path;
    std::size_t next;  ///< In `computed_`.
    double clock;      ///< At the end of `path`.
    Time entered;
  };
  struct OpenLoop {
    std::size_t head;
    std::int64_t rounds_left;
  };

  void join(std::uint32_t task, PathTree& paths);

  const Region* region_ = nullptr;
  GroupClocks clocks_;
  std::size_t next_step_ = 0;
  std::vector<OpenLoop> loops_;
  std::vector<Trail> trails_;
  std::vector<const Region::Step*> computed_;
  Launch launch_;
  std::uint32_t through_collective_ = kNone;  ///< The path to the end of the one that is open.
  Time in_flight_{};
};

}  // namespace astra
