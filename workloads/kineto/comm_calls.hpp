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
  std::uint32_t group = 0;  ///< An entry of `RankCalls::groups`.
  std::optional<Bytes> input;
  std::optional<Bytes> output;
  std::vector<std::int64_t> splits;  ///< In proportion to what an all-to-all sends each member.
  std::int64_t rank = kUnknown;      ///< This and the next two are as in `CommArguments`.
  std::int64_t peer = kUnknown;
  std::int64_t sequence = kUnknown;
  /// Its operation in the rank's program. That of a send or a receive comes straight after the
  /// operation in which the two ends wait for each other.
  std::uint32_t program_op = 0;
};

/// All the communication of one recorded rank.
struct RankCalls {
  /// The calls of each NCCL kernel, which has at least one.
  std::map<std::uint32_t, std::vector<CommCall>> by_op;
  /// The groups in order of first use. One that the profile does not name is called after its
  /// stream.
  std::vector<GroupFacts> groups;
};

/// Gathers what is known of each NCCL kernel from its arguments, and from the spans around its
/// launch.
[[nodiscard]] RankCalls find_comm_calls(const Timeline& timeline, const ProfileFile& file);

/// The size of the call's whole buffer, if it is known. Each end of a message, and each member of
/// an uneven all-to-all, has its own.
[[nodiscard]] std::optional<Bytes> size_of(const CommCall& call, std::size_t members);

/// The numbers of a list such as "[0, 8, 16]", as far as it goes before any "...".
[[nodiscard]] std::vector<std::int64_t> leading_numbers(std::string_view list);

/// Whether the profile named the group.
[[nodiscard]] inline bool is_named(const GroupFacts& group) {
  return !group.name.starts_with("stream ");
}

}  // namespace astra::workloads::kineto
