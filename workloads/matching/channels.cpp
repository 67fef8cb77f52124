#include "workloads/matching/channels.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <tuple>

namespace astra {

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

std::uint32_t Channels::port_of(Rank rank, const Node& node) const {
  if (node.kind == NodeKind::collective) return node.partner;
  return size32(workload_->ranks[rank].groups) + (2 * node.partner) +
         (node.kind == NodeKind::send ? 0 : 1);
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
    const Rank rank = size32(ports_);
    auto& ports = ports_.emplace_back();
    const auto plug = [&](std::uint32_t channel, End& end) {
      end.port = std::min(end.port, size32(ports));
      ports.push_back({channel, end.port});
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
  std::map<std::vector<Seat>, std::uint32_t> classes;
  channel_classes_.clear();
  seat_counts_.clear();
  std::vector<Seat> seats;
  for (const std::vector<End>& ends : ends_) {
    seats.clear();
    for (const End end : ends) seats.push_back(seat_of(end));
    std::ranges::sort(seats);
    seats.erase(std::unique(seats.begin(), seats.end()), seats.end());
    channel_classes_.push_back(classes.try_emplace(seats, size32(classes)).first->second);
    seat_counts_.push_back(size32(seats));
  }
}

std::uint32_t Channels::classify_ranks() {
  std::map<std::vector<std::uint32_t>, std::uint32_t> classes;
  std::vector<std::uint32_t> traits;
  for (Rank rank = 0; rank < rank_classes_.size(); ++rank) {
    traits = {class_of(rank), size32(workload_->ranks[rank].groups)};
    for (const Port& port : ports_[rank]) {
      traits.insert(traits.end(), {channel_class(port.channel), port.lowest});
    }
    rank_classes_[rank] = classes.try_emplace(traits, size32(classes)).first->second;
  }
  return size32(classes);
}

}  // namespace astra
