#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "workloads/chakra/group_lists.hpp"
#include "workloads/kineto/rank_draft.hpp"

// Which calls of the recorded ranks were one collective or one message, and how their clocks
// relate.

namespace astra::workloads::kineto {

/// A group, or one direction between two ranks, with the calls that were made on it.
struct Channel {
  struct GroupRank {
    std::uint32_t draft = 0;
    std::vector<std::uint32_t> calls;  ///< The n-th of each seat met.
  };

  std::string name;
  /// In the recorded job: a group's in its order, or the sender and the receiver. Empty if unknown.
  std::vector<Rank> members;
  bool is_pair = false;
  bool is_guessed = false;  ///< The profile names no group, but all ranks took part at once.
  ParallelAxis axis = ParallelAxis::unknown;
  std::vector<GroupRank> group_ranks;  ///< If all ranks were recorded, one for each member.
};

struct MatchedJob {
  std::vector<Channel> channels;
  std::vector<Nanos> clock_offsets;               ///< By draft: what to add to its times.
  std::vector<std::pair<Rank, Rank>> neighbours;  ///< Ranks that send to each other.
};

/// `drafts` are by rising rank. If they are only some of the job's, they must all make the same
/// calls, since each is to stand for others. Throws an InputError that names two that do not.
[[nodiscard]] MatchedJob match_ranks(std::span<const RankDraft> drafts, std::uint32_t job_ranks,
                                     const GroupLists& listed);

/// The whole buffer, if it is known. Sends, and members of an uneven all-to-all, have their own.
[[nodiscard]] std::optional<Bytes> size_of(const CommCall& call, std::size_t members);

/// Ranks that rise in equal steps, from one of the first `stride` of a block of `size` x `stride`.
struct Tiling {
  std::uint32_t size = 0;
  std::uint32_t stride = 1;
  [[nodiscard]] std::uint64_t extent() const { return std::uint64_t{size} * stride; }
};

/// Nothing unless groups like this one, side by side, make up a job of `ranks`.
[[nodiscard]] std::optional<Tiling> tiling_of(std::span<const Rank> members, std::uint32_t ranks);

/// The members that the profile gives or implies; none if it does not.
[[nodiscard]] std::vector<Rank> members_of(const GroupFacts& group, std::uint32_t job_ranks);

}  // namespace astra::workloads::kineto
