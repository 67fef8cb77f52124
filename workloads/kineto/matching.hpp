#pragma once

#include <cstdint>
#include <span>
#include <utility>
#include <vector>

#include "workloads/chakra/group_lists.hpp"
#include "workloads/kineto/channel.hpp"

// Which calls of the recorded ranks were one collective instance, or one message.

namespace astra::workloads::kineto {

/// The calls of all recorded ranks, matched with each other.
struct MatchedJob {
  std::vector<Channel> channels;
  /// What to add to each draft's times, to put all on one clock.
  std::vector<Nanos> clock_offsets;
  std::vector<std::pair<Rank, Rank>> neighbours;  ///< Ranks that send to each other.
};

/// `drafts` are in order of rank. If they are only some of the job's ranks, they must all make the
/// same calls, since others are to copy them. Throws an InputError that names two that do not.
[[nodiscard]] MatchedJob match_ranks(std::span<const RankDraft> drafts, std::uint32_t job_ranks,
                                     const GroupLists& listed);

}  // namespace astra::workloads::kineto
