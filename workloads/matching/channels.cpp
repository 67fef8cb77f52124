#include "workloads/matching/channels.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace astra::workloads {

Channels::Channels(const Workload& workload) : workload_{&workload} {
  connect();
  for (const RankBinding& rank : workload.ranks) rank_classes_.push_back(rank.program);

  // A difference spreads one hop a round, so a long chain is quicker to check rank by rank.
  constexpr int kMostRounds = 32;
  for (std::uint32_t round = 0, before = 0;; ++round) {
    if (round == kMostRounds) std::iota(rank_classes_.begin(), rank_classes_.end(), 0U);
    classify_channels();
    const std::uint32_t classes = classify_ranks();
    if (classes == before) break;
    before = classes;
  }
  for (Rank rank = 0; rank < rank_classes_.size(); ++rank) {
    if (class_of(rank) == representatives_.size()) representatives_.push_back(rank);
  }
}

std::uint32_t Channels::endpoint_of(Rank rank, const Operation& op) const {
  if (op.kind == OpKind::collective) return op.partner;
  return size32(workload_->ranks[rank].groups) + (2 * op.partner) +
         (op.kind == OpKind::send ? 0 : 1);
}

void Channels::connect() {
  // Channel g is group g. Its ends are in the order of their ranks.
  for (const Group& group : workload_->groups) {
    auto& ends = ends_.emplace_back();
    for (const Rank rank : group.ranks) ends.push_back({rank});
    std::ranges::sort(ends, {}, &End::rank);
  }
  std::map<std::tuple<Rank, Rank, std::int64_t>, std::uint32_t> pairs;
  const auto between = [&](Rank source, Rank destination, std::int64_t tag) {
    const auto [entry, is_new] = pairs.try_emplace({source, destination, tag}, size32(ends_));
    if (is_new) ends_.push_back({{source}, {destination}});
    return entry->second;
  };
  for (const RankBinding& binding : workload_->ranks) {
    const Rank rank = size32(endpoints_);
    auto& endpoints = endpoints_.emplace_back();
    const auto plug = [&](std::uint32_t channel, End& end) {
      end.endpoint = std::min(end.endpoint, size32(endpoints));
      endpoints.push_back({channel, end.endpoint});
    };
    for (const std::uint32_t group : binding.groups) {
      plug(group, *std::ranges::lower_bound(ends_[group], rank, {}, &End::rank));
    }
    for (const Peer& peer : binding.peers) {
      const std::uint32_t outward = between(rank, peer.rank, peer.tag);
      plug(outward, ends_[outward].front());
      const std::uint32_t inward = between(peer.rank, rank, peer.tag);
      plug(inward, ends_[inward].back());
    }
  }
}

void Channels::classify_channels() {
  std::map<std::vector<EndClass>, std::uint32_t> classes;
  channel_classes_.clear();
  end_class_counts_.clear();
  std::vector<EndClass> end_classes;
  for (const std::vector<End>& ends : ends_) {
    end_classes.clear();
    for (const End end : ends) end_classes.push_back(end_class_of(end));
    std::ranges::sort(end_classes);
    end_classes.erase(std::unique(end_classes.begin(), end_classes.end()), end_classes.end());
    channel_classes_.push_back(classes.try_emplace(end_classes, size32(classes)).first->second);
    end_class_counts_.push_back(size32(end_classes));
  }
}

std::uint32_t Channels::classify_ranks() {
  std::map<std::vector<std::uint32_t>, std::uint32_t> classes;
  std::vector<std::uint32_t> traits;
  for (Rank rank = 0; rank < rank_classes_.size(); ++rank) {
    traits = {class_of(rank), size32(workload_->ranks[rank].groups)};
    for (const Endpoint& endpoint : endpoints_[rank]) {
      traits.insert(traits.end(), {channel_class(endpoint.channel), endpoint.lowest});
    }
    rank_classes_[rank] = classes.try_emplace(traits, size32(classes)).first->second;
  }
  return size32(classes);
}

}  // namespace astra::workloads
