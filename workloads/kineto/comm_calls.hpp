#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "workloads/kineto/timeline.hpp"
#include "workloads/kineto/vocabulary.hpp"

namespace astra::workloads::kineto {

/// A rank's part in a collective, a send or a receive. One NCCL kernel may run several.
struct CommCall : Interval {
  CommFunction operation;
  std::uint32_t group = 0;  ///< In the rank's own list.
  std::optional<Bytes> input;
  std::optional<Bytes> output;
  std::vector<std::int64_t> splits;  ///< In proportion to what an all-to-all sends each member.
  std::int64_t rank = kUnknown;      ///< As in CommArguments, as are the next two.
  std::int64_t peer = kUnknown;
  std::int64_t sequence = kUnknown;
  /// In the rank's program. A send's or a receive's comes straight after one in which the two meet.
  std::uint32_t program_op = 0;
};

struct RankCalls {
  std::map<std::uint32_t, std::vector<CommCall>> by_op;  ///< At least one for each NCCL kernel.
  /// By first use. A group that the profile does not name is called after its stream.
  std::vector<GroupFacts> groups;
};

/// Gathers what is known of each NCCL kernel from its arguments, and from the spans around its
/// launch.
[[nodiscard]] RankCalls find_comm_calls(const Timeline& timeline, const ProfileFile& file);

/// The numbers of a list such as "[0, 8, 16]", as far as it goes before any "...".
[[nodiscard]] std::vector<std::int64_t> leading_numbers(std::string_view list);

/// Whether the profile named the group.
[[nodiscard]] inline bool is_named(const GroupFacts& group) {
  return !group.name.starts_with("stream ");
}

}  // namespace astra::workloads::kineto
