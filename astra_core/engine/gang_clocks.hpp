#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "astra_core/engine/group_clocks.hpp"

namespace astra {

/// How one member of a gang differs from the gang's own times.
struct MemberTimes {
  Time finish{};
  Time compute{};
  Time more_exposed{};  ///< Extra waiting in the gang's own collectives; may be negative.
};

/// A table of times, with a row for each task of a pool and a column for each member of a gang.
class MemberTable {
 public:
  explicit MemberTable(std::uint32_t members) : members_{members} {}

  [[nodiscard]] std::span<Time> operator[](std::uint32_t index) {
    const std::size_t first = std::size_t{index} * members_;
    if (first >= times_.size()) times_.resize(2 * (first + members_));
    return {times_.data() + first, members_};
  }

 private:
  std::uint32_t members_;
  std::vector<Time> times_;
};

/// A clock for each member of each gang. The engine plays a gang's task once, when its last member
/// gets there. A member's *lead* is how much earlier it got there. A transfer or a delay keeps the
/// leads as they are.
class GangClocks {
 public:
  /// The graph has gangs, and must outlive the clocks.
  explicit GangClocks(const ExecutionGraph& graph);

  /// When each member begins a task that the gang begins now. Valid until the next call.
  [[nodiscard]] std::span<const Time> starts(std::uint32_t rank, Time now);
  void note_leads(std::uint32_t rank, Time now, std::span<Time> leads);
  /// Ends a task now for the gang, and earlier by its lead for each member.
  void end_with_leads(std::uint32_t rank, Time now, std::span<const Time> leads);
  void end_together(std::uint32_t rank, Time now);

  /// Returns when the last member ends the compute. `work` is its time at nominal speed.
  [[nodiscard]] Time begin_compute(std::uint32_t rank, Time now, Time work);
  /// Replaces `entries` with the members' clocks and speeds as they enter a region.
  void enter_region(std::uint32_t rank, Time now, std::vector<GroupClocks::Entry>& entries);
  struct RegionEnd {
    Time time;
    RegionTimes times;  ///< The slowest member's times, which stand for the gang's.
  };
  /// Takes the members' ends from `clocks`, which have played the region from `entries`.
  [[nodiscard]] RegionEnd end_region(std::uint32_t rank, const GroupClocks& clocks,
                                     std::span<const GroupClocks::Entry> entries, double work,
                                     Time in_flight);
  /// Notes that the gang's compute or region has ended.
  void leave_device(std::uint32_t rank);

  /// By rank and member.
  [[nodiscard]] std::vector<MemberTimes> times() const;

 private:
  struct Member {
    double slowness = 1;
    Time clock{};       ///< The latest end among the tasks that the member has waited for.
    Time device_end{};  ///< When the member's present compute ends.
    Time compute{};
    Time more_exposed{};
  };

  [[nodiscard]] std::span<Member> of(std::uint32_t rank) {
    return {members_.data() + (rank * starts_.size()), starts_.size()};
  }

  std::vector<Member> members_;
  std::vector<Time> starts_;
};

}  // namespace astra
