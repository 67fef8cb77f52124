#include "workloads/kineto/job_layout.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace astra::workloads::kineto {
namespace {

/// A stage reaches as far as a group that is described as data parallel. Without one, it is the
/// largest block whose ranks send only within it, or to their own place in another.
std::uint32_t stage_size(const MatchedJob& job, std::uint32_t ranks) {
  std::uint64_t widest = 0;
  for (const Channel& channel : job.channels) {
    if (channel.is_pair || channel.axis != ParallelAxis::data) continue;
    if (const auto tiling = tiling_of(channel.members, ranks)) {
      widest = std::max(widest, tiling->extent());
    }
  }
  if (widest > 0) return static_cast<std::uint32_t>(widest);
  for (std::uint32_t stages = 2; stages <= ranks && !job.neighbours.empty(); ++stages) {
    if (ranks % stages != 0) continue;
    const std::uint32_t block = ranks / stages;
    const auto stays = [&](auto pair) { return pair.first / block == pair.second / block; };
    const auto fits = [&](auto pair) {
      return stays(pair) || pair.first % block == pair.second % block;
    };
    if (std::ranges::all_of(job.neighbours, stays)) break;
    if (std::ranges::all_of(job.neighbours, fits)) return block;
  }
  return ranks;
}

}  // namespace

JobLayout::JobLayout(const MatchedJob& job, std::uint32_t recorded, std::uint32_t ranks,
                     std::vector<Group>& groups)
    : recorded_{recorded},
      ranks_{ranks},
      recorded_stage_{stage_size(job, recorded)},
      stage_{ranks / (recorded / recorded_stage_)},
      groups_{&groups} {
  if (ranks % (recorded / recorded_stage_) != 0) refuse_count(recorded / recorded_stage_);
  tilings_.reserve(job.channels.size());
  for (const Channel& channel : job.channels) tilings_.push_back(new_tiling(channel));
}

void JobLayout::refuse_count(std::uint64_t multiple) const {
  throw InputError{
      {"--replicate"},
      fmt::format("the groups of the recorded job of {} ranks do not fit {}", recorded_, ranks_),
      fmt::format("ask for a multiple of {}", multiple)};
}

std::optional<Tiling> JobLayout::new_tiling(const Channel& channel) const {
  std::optional<Tiling> tiling = tiling_of(channel.members, recorded_);
  if (!tiling || channel.is_pair) return std::nullopt;
  const bool may_grow = channel.axis == ParallelAxis::data || channel.axis == ParallelAxis::unknown;
  const std::uint64_t stages = recorded_ / recorded_stage_;
  if (tiling->size == recorded_ && may_grow) return Tiling{ranks_};
  if (tiling->stride % recorded_stage_ == 0) {
    return Tiling{tiling->size, tiling->stride / recorded_stage_ * stage_};
  }
  if (recorded_stage_ % tiling->extent() != 0) return ranks_ == recorded_ ? tiling : std::nullopt;
  const bool grows = may_grow && tiling->extent() == recorded_stage_;
  const std::uint64_t unit = grows ? tiling->stride : tiling->extent();
  if (stage_ % unit != 0) refuse_count(unit * stages);
  return grows ? Tiling{stage_ / tiling->stride, tiling->stride} : tiling;
}

bool JobLayout::resizes(const Channel& channel) const {
  const auto tiling = new_tiling(channel);
  return tiling && tiling->size != channel.members.size();
}

Rank JobLayout::counterpart(Rank rank, Rank other) const {
  const Rank in_stage =
      (rank % stage_ / recorded_stage_ * recorded_stage_) + (other % recorded_stage_);
  if (in_stage >= stage_) refuse_count(recorded_);
  return (other / recorded_stage_ * stage_) + in_stage;
}

std::uint32_t JobLayout::group_of(Rank rank, const Channel& channel, std::uint32_t number) {
  const std::optional<Tiling>& tiling = tilings_[number];
  const Rank first = tiling ? rank - (rank / tiling->stride % tiling->size * tiling->stride)
                            : counterpart(rank, channel.members[0]);
  const auto [entry, is_new] = made_.try_emplace({number, first}, size32(*groups_));
  if (!is_new) return entry->second;
  std::vector<Rank> members(tiling ? tiling->size : channel.members.size());
  for (std::uint32_t group_rank = 0; group_rank < members.size(); ++group_rank) {
    members[group_rank] = tiling ? first + (group_rank * tiling->stride)
                                 : counterpart(rank, channel.members[group_rank]);
  }
  std::string name =
      channel.is_pair ? fmt::format("{} to {}", members[0], members[1]) : channel.name;
  if (!channel.is_pair && members.size() < ranks_ && members != channel.members) {
    name += fmt::format(" from rank {}", first);
  }
  const bool is_all = members.size() == ranks_ && !channel.is_pair;
  groups_->push_back(
      {.name = std::move(name), .ranks = std::move(members), .follows_dimensions = is_all});
  return entry->second;
}

}  // namespace astra::workloads::kineto
