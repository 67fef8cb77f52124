#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <span>
#include <string>
#include <vector>

#include "astra_core/warnings.hpp"
#include "workloads/chakra/rank_trace.hpp"
#include "workloads/grid_groups.hpp"

namespace astra::workloads {

/// The size of the job that was recorded, as PyTorch's list of groups gives it; 0 if none does.
[[nodiscard]] std::uint32_t stated_job_size(std::span<const RankTrace> traces);

/// Decides which ranks an address means, and appends each group to a workload's on first use.
class GroupResolver {
 public:
  /// `listed` is the user's file, which wins over what the traces recorded. If there are more
  /// `ranks` than `traces`, a single trace is being replicated.
  GroupResolver(GroupLists listed, std::span<const RankTrace> traces, std::uint32_t ranks,
                std::vector<std::uint32_t> sides, std::vector<Group>& groups, Warnings& warnings);

  /// The index of the group, of which `rank` is a member. Throws a RecordFault if there is none.
  [[nodiscard]] std::uint32_t resolve(const Address& address, Rank rank);

  /// The size that the address's group had when it was recorded; 0 if that is not known.
  [[nodiscard]] std::uint32_t recorded_size(const Address& address, Rank rank) const;

  /// The other member, if the address means a group of two; otherwise `kNone`.
  [[nodiscard]] Rank only_other_member(const Address& address, Rank rank) const;

  [[nodiscard]] bool is_replicated() const { return traces_.size() < ranks_; }

 private:
  struct Made {
    std::uint32_t index = 0;
    std::vector<Rank> sorted;
  };

  [[nodiscard]] const GroupList* find(const std::string& name, Rank rank) const;
  [[nodiscard]] std::uint32_t by_dimensions(const Address& address, Rank rank);
  [[nodiscard]] std::uint32_t by_repeating(const std::string& name, const GroupList& list,
                                           Rank rank);
  [[nodiscard]] const Made& make(const std::string& name, const GroupList& list);
  void check_range(const std::string& name, const GroupList& list) const;

  GroupLists listed_;
  std::span<const RankTrace> traces_;
  /// The first definition in any trace, for the ranks that recorded none of their own.
  std::map<std::string, const GroupList*, std::less<>> recorded_;
  std::uint32_t ranks_;
  std::uint32_t stated_ranks_;    ///< Of the recorded job; 0 if the traces do not say.
  std::uint32_t recorded_ranks_;  ///< That, or one more than the highest rank that any list names.
  std::vector<Group>* groups_;
  Warnings* warnings_;
  GridGroups grid_;
  std::map<std::pair<std::string, std::vector<Rank>>, Made> made_;
  std::map<const GroupList*, const Made*> made_from_;
};

}  // namespace astra::workloads
