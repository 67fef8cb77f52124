#include "workloads/chakra/group_resolver.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

namespace astra::workloads {

std::uint32_t stated_job_size(std::span<const RankTrace> traces) {
  for (const RankTrace& trace : traces) {
    if (!trace.recorded_groups) continue;
    for (const auto& [name, list] : *trace.recorded_groups) {
      if (list.size > 0) return list.size;
    }
  }
  return 0;
}

GroupResolver::GroupResolver(GroupLists listed, std::span<const RankTrace> traces,
                             std::uint32_t ranks, std::vector<std::uint32_t> sides,
                             std::vector<Group>& groups, Warnings& warnings)
    : listed_{std::move(listed)},
      traces_{traces},
      ranks_{ranks},
      stated_ranks_{stated_job_size(traces)},
      recorded_ranks_{stated_ranks_},
      groups_{&groups},
      warnings_{&warnings},
      grid_{groups, ranks, std::move(sides)} {
  const auto note_highest = [&](const GroupList& list) {
    for (const Rank rank : list.ranks) recorded_ranks_ = std::max(recorded_ranks_, rank + 1);
  };
  for (const auto& [name, list] : listed_) {
    check_range(name, list);
    note_highest(list);
  }
  const GroupLists* last = nullptr;
  for (const RankTrace& trace : traces) {
    if (!trace.recorded_groups || trace.recorded_groups.get() == last) continue;
    last = trace.recorded_groups.get();
    for (const auto& [name, list] : *last) {
      if (recorded_.try_emplace(name, &list).second) note_highest(list);
    }
  }
}

void GroupResolver::check_range(const std::string& name, const GroupList& list) const {
  for (const Rank rank : list.ranks) {
    if (rank < ranks_) continue;
    throw InputError{list.where,
                     fmt::format("group \"{}\" lists rank {}, but the workload's ranks are 0 to {}",
                                 name, rank, ranks_ - 1),
                     traces_.size() == 1
                         ? "one rank was recorded; run it on all of the job's with --replicate N"
                         : "correct the group, or add the missing ranks' trace files"};
  }
}

const GroupList* GroupResolver::find(const std::string& name, Rank rank) const {
  if (const auto found = listed_.find(name); found != listed_.end()) return &found->second;
  if (const auto& own = traces_[rank % traces_.size()].recorded_groups) {
    if (const auto found = own->find(name); found != own->end()) return &found->second;
  }
  const auto found = recorded_.find(name);
  return found == recorded_.end() ? nullptr : found->second;
}

std::uint32_t GroupResolver::resolve(const Address& address, Rank rank) {
  const std::string& name = address.group;
  const GroupList* const list = name.empty() ? nullptr : find(name, rank);
  if (list == nullptr) {
    if (name.empty() || name == "0") return by_dimensions(address, rank);
    if (ranks_ > 1) {
      throw RecordFault{fmt::format("is on group \"{}\", which nothing defines{}", name,
                                    traces_[rank % traces_.size()].has_cut_groups
                                        ? ", since PyTorch cut its list of groups short"
                                        : ""),
                        listed_.empty() ? "give the trace's comm-group file with --groups"
                                        : "add the group to the comm-group file"};
    }
    warnings_->add(
        WarningCode::suspect,
        fmt::format("nothing defines group \"{}\", and with one rank its collectives cost nothing",
                    name));
    return grid_.strided(rank, ranks_, 1, name);
  }
  // PyTorch's default group is "0", with an empty list.
  if (list->ranks.empty()) return name == "0" ? grid_.all() : grid_.strided(rank, ranks_, 1, name);
  if (is_replicated()) return by_repeating(name, *list, rank);

  const Made& made = make(name, *list);
  if (!std::ranges::binary_search(made.sorted, rank)) {
    throw RecordFault{fmt::format("is on group \"{}\", but {} does not list rank {} in it", name,
                                  to_string(list->where), rank),
                      "check that the groups are those of this trace"};
  }
  if (address.follows_dimensions) (*groups_)[made.index].follows_dimensions = true;
  return made.index;
}

const GroupResolver::Made& GroupResolver::make(const std::string& name, const GroupList& list) {
  const Made*& known = made_from_[&list];
  if (known != nullptr) return *known;
  check_range(name, list);
  const auto [entry, is_new] = made_.try_emplace({name, list.ranks});
  Made& made = entry->second;
  if (is_new) {
    made = {size32(*groups_), list.ranks};
    std::ranges::sort(made.sorted);
    // As in ASTRA-sim, a group of all ranks runs over the dimensions, whatever its order.
    const bool is_all = list.ranks.size() == ranks_;
    groups_->push_back({name, is_all ? made.sorted : list.ranks, is_all});
  }
  known = &made;
  return made;
}

std::uint32_t GroupResolver::by_dimensions(const Address& address, Rank rank) {
  const bool leaves_none_out = std::popcount(address.involved) == address.listed;
  if (address.listed > 0 && address.listed < grid_.sides().size() && rank == 0) {
    warnings_->add(
        WarningCode::assumed,
        fmt::format(
            "involved_dim lists {} of the network's {} dimensions; the others are taken {}",
            address.listed, grid_.sides().size(),
            leaves_none_out ? "to be involved too" : "not to be, since the list leaves one out"));
  }
  if (leaves_none_out) return grid_.all();
  const std::uint32_t index = grid_.along(rank, address.involved);
  if (rank == 0 && ranks_ > 1 && (*groups_)[index].ranks.size() == 1) {
    warnings_->add(
        WarningCode::assumed,
        "involved_dim names no dimension of this network, so those collectives are free");
  }
  return index;
}

std::uint32_t GroupResolver::by_repeating(const std::string& name, const GroupList& list,
                                          Rank rank) {
  // The whole of the recorded job grows into the whole of the new one, and so does a group that
  // strides across it, as a data-parallel one does. Any other part of it is repeated.
  const bool is_whole = list.ranks.size() == recorded_ranks_;
  const std::uint32_t stride =
      is_whole || list.ranks.size() == 1 ? 1 : list.ranks[1] - list.ranks[0];
  const bool grows = is_whole || list.ranks.size() * stride == stated_ranks_;
  const std::uint32_t size = grows ? std::max(ranks_ / stride, 1U) : size32(list.ranks);
  if (rank == 0) {
    const auto is_uneven = [&](Rank first, Rank next) { return next - first != stride; };
    if (!is_whole && (std::ranges::adjacent_find(list.ranks, is_uneven) != list.ranks.end() ||
                      ranks_ % (std::uint64_t{size} * stride) != 0)) {
      throw InputError{
          list.where, fmt::format("group \"{}\" cannot be repeated over {} ranks", name, ranks_),
          "its ranks must rise in equal steps, and its size times the step must divide the ranks"};
    }
    warnings_->add(WarningCode::assumed,
                   is_whole ? fmt::format("group \"{}\" is taken as all {} ranks", name, ranks_)
                            : fmt::format("group \"{}\" is repeated as groups of {} at stride {}",
                                          name, size, stride));
  }
  const std::uint32_t index = grid_.strided(rank, size, stride, name);
  (*groups_)[index].follows_dimensions = size == ranks_;
  return index;
}

std::uint32_t GroupResolver::recorded_size(const Address& address, Rank rank) const {
  const GroupList* const list = find(address.group, rank);
  return list == nullptr ? 0 : list->ranks.empty() ? list->size : size32(list->ranks);
}

Rank GroupResolver::only_other_member(const Address& address, Rank rank) const {
  if (is_replicated()) return kNone;
  const GroupList* const list = find(address.group, rank);
  if (list == nullptr || list->ranks.empty()) return ranks_ == 2 ? 1 - rank : kNone;
  const std::vector<Rank>& pair = list->ranks;
  if (pair.size() != 2 || std::max(pair[0], pair[1]) >= ranks_) return kNone;
  return pair[0] == rank ? pair[1] : pair[1] == rank ? pair[0] : kNone;
}

}  // namespace astra::workloads
