#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "workloads/kineto/group_members.hpp"
#include "workloads/kineto/matching.hpp"

namespace astra::workloads::kineto {

/// Lays the recorded job over the ranks that are simulated, which may be more or fewer.
///
/// A job changes size by data parallelism. So each pipeline stage is repeated, the groups that
/// span a stage grow with it, and all other groups keep their size.
class JobLayout {
 public:
  /// Appends to `groups`, which must outlive this. Refuses a count that the stages cannot share.
  JobLayout(const MatchedJob& job, std::uint32_t recorded, std::uint32_t ranks,
            std::vector<Group>& groups);

  /// The rank of the recorded job whose work this one does.
  [[nodiscard]] Rank original_of(Rank rank) const {
    return (rank / stage_ * recorded_stage_) + (rank % stage_ % recorded_stage_);
  }
  /// The rank that is related to `rank` as `other` was to its original in the recorded job.
  [[nodiscard]] Rank counterpart(Rank rank, Rank other) const;
  /// Whether the channel's group has another size than it had.
  [[nodiscard]] bool resizes(const Channel& channel) const;
  /// The rank's copy of the channel's group, in the list of groups. `number` is the channel's.
  [[nodiscard]] std::uint32_t group_of(Rank rank, const Channel& channel, std::uint32_t number);

 private:
  [[nodiscard]] std::optional<Tiling> new_tiling(const Channel& channel) const;
  [[noreturn]] void refuse_count(std::uint64_t multiple) const;

  std::uint32_t recorded_;
  std::uint32_t ranks_;
  std::uint32_t recorded_stage_;  ///< The ranks of a stage in the recorded job.
  std::uint32_t stage_;           ///< The ranks of a stage in the simulated job.
  std::vector<Group>* groups_;
  std::vector<std::optional<Tiling>> tilings_;                    ///< By channel.
  std::map<std::pair<std::uint32_t, Rank>, std::uint32_t> made_;  ///< By channel and first member.
};

}  // namespace astra::workloads::kineto
