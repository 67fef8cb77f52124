#pragma once

#include <cstdint>
#include <unordered_map>
#include <vector>

#include "workloads/kineto/events.hpp"

namespace astra::workloads::kineto {

/// Host and device clocks agree only roughly, so an end may seem this much later than what it
/// caused.
constexpr Nanos kClockSlack = 5'000;

/// One rank's events in order of time, with each op tied to its launch and its stream.
struct Timeline {
  /// What is known of an op beyond its own event.
  struct Link {
    /// The call that launched it, unless that was before the recording.
    std::uint32_t call = kNone;
    std::uint32_t previous = kNone;  ///< The op before it on its stream.
    bool in_graph = false;           ///< Its call launched other ops too.
    Nanos queued = INT64_MIN;        ///< When its launch began. It never falls along a stream.
    Nanos released = INT64_MIN;      ///< When the host had done its part.
  };

  RankEvents events;  ///< Each list is sorted by start. Only the outermost operators are kept.
  /// Whether each thread does work. One that only polls, as NCCL's watchdog does, holds nothing up.
  std::vector<bool> works;
  Interval span;                        ///< The time from the first work to the last.
  std::vector<Link> links;              ///< By op.
  std::vector<std::uint32_t> first_op;  ///< The first op that each call launched, or `kNone`.
  std::vector<std::vector<std::uint32_t>> by_stream;  ///< The ops of each stream, in order.
  std::vector<std::uint32_t> by_end;                  ///< All ops, in the order of their ends.
  std::unordered_map<std::int64_t, std::uint32_t> call_numbers;  ///< By correlation.

  /// The stream's last op that was launched before `time`, or `kNone`.
  [[nodiscard]] std::uint32_t last_queued(std::uint32_t stream, Nanos time) const;
  /// The last op to end within `ends` among those launched before `launched_before`, or `kNone`.
  /// Ops of the stream `other_than` do not count.
  [[nodiscard]] std::uint32_t last_ended(Interval ends, Nanos launched_before,
                                         std::uint32_t other_than = kNone) const;
};

/// Sorts and links a rank's events, which must include a device op.
[[nodiscard]] Timeline make_timeline(RankEvents given, const std::string& path);

}  // namespace astra::workloads::kineto
