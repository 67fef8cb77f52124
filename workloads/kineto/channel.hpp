#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "workloads/kineto/rank_draft.hpp"

namespace astra::workloads::kineto {

/// A group, or one direction between two ranks, with the calls that were made on it.
struct Channel {
  /// One recorded rank's calls on the channel.
  struct Participant {
    std::uint32_t draft = 0;
    /// Entries of its draft's `calls`. The n-th calls of all participants match.
    std::vector<std::uint32_t> calls;

    /// The call at this place in its list.
    [[nodiscard]] const CommCall& call(std::span<const RankDraft> drafts,
                                       std::ptrdiff_t index) const {
      return drafts[draft].calls[calls[static_cast<std::size_t>(index)]];
    }
  };

  std::string name;
  /// Its ranks in the recorded job: a group's in order, or the sender and the receiver. Empty if
  /// unknown.
  std::vector<Rank> members;
  bool is_pair = false;
  bool is_guessed = false;  ///< The profile names no group, but all ranks took part at once.
  ParallelAxis axis = ParallelAxis::unknown;
  /// If all ranks were recorded, there is one for each member.
  std::vector<Participant> participants;
};

}  // namespace astra::workloads::kineto
