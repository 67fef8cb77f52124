#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "astra_core/ids.hpp"

namespace astra::collectives::synthesis {

/// Gives the links that reach one member at one moment a different chunk each: as many as can be,
/// and the most wanted. It runs millions of times on a few links, and so never allocates twice.
class Matching {
 public:
  void clear() {
    group_ranks_.clear();
    offers_.clear();
  }

  /// The offers that follow are this link's. Links are numbered as they are added.
  void add_link() { group_ranks_.push_back({size32(offers_), size32(offers_)}); }

  /// The lowest rank is wanted most. A chunk has one rank, which no other has.
  void offer(std::uint32_t chunk, std::uint64_t rank) {
    offers_.push_back({rank, chunk});
    ++group_ranks_.back().end;
  }

  /// Takes the chunks in order of rank, and keeps each one that an augmenting path has room for.
  void solve() {
    picks_.clear();
    takers_.clear();
    open_.clear();
    for (std::uint32_t link = 0; link < group_ranks_.size(); ++link) {
      if (group_ranks_[link].next == group_ranks_[link].end) continue;
      raise_best(group_ranks_[link]);
      open_.push_back(link);
    }
    for (std::size_t empty = open_.size(); empty > 0 && !open_.empty();) {
      pick_next();
      const bool placed = place(size32(picks_) - 1);
      if (placed) --empty;
      // The links that a failed search met are full for good, so their other offers are of no use.
      std::erase_if(open_, [&](std::uint32_t link) {
        const GroupRank& group_rank = group_ranks_[link];
        return group_rank.next == group_rank.end || (!placed && group_rank.visit == picks_.size());
      });
    }
  }

  /// `kNone` if all that the link offered comes over others.
  [[nodiscard]] std::uint32_t chunk_of(std::uint32_t link) const {
    return group_ranks_[link].pick == kNone ? kNone : picks_[group_ranks_[link].pick].chunk;
  }

 private:
  struct Offer {
    std::uint64_t rank = 0;
    std::uint32_t chunk = 0;
  };
  struct GroupRank {
    std::uint32_t next = 0;  ///< Its best offer that has not been picked.
    std::uint32_t end = 0;
    std::uint32_t pick = kNone;
    std::uint32_t visit = 0;
  };
  struct Pick {
    std::uint32_t chunk = 0;
    std::uint32_t first_taker = 0;
    std::uint32_t end_taker = 0;
  };

  void raise_best(const GroupRank& group_rank) {
    std::uint32_t best = group_rank.next;
    std::uint64_t least = offers_[best].rank;
    for (std::uint32_t at = group_rank.next + 1; at < group_rank.end; ++at) {
      best = offers_[at].rank < least ? at : best;
      least = std::min(least, offers_[at].rank);
    }
    std::swap(offers_[group_rank.next], offers_[best]);
  }

  void pick_next() {
    const auto rank_of = [&](std::uint32_t link) { return offers_[group_ranks_[link].next].rank; };
    const Offer best = offers_[group_ranks_[std::ranges::min(open_, {}, rank_of)].next];
    const std::uint32_t first = size32(takers_);
    for (const std::uint32_t link : open_) {
      if (rank_of(link) != best.rank) continue;
      takers_.push_back(link);
      if (GroupRank& group_rank = group_ranks_[link]; ++group_rank.next < group_rank.end)
        raise_best(group_rank);
    }
    picks_.push_back({best.chunk, first, size32(takers_)});
  }

  bool place(std::uint32_t pick) {
    for (const bool displaces : {false, true}) {
      for (std::uint32_t at = picks_[pick].first_taker; at < picks_[pick].end_taker; ++at) {
        GroupRank& group_rank = group_ranks_[takers_[at]];
        if (group_rank.pick != kNone) {
          if (!displaces || group_rank.visit == picks_.size()) continue;
          group_rank.visit = size32(picks_);
          if (!place(group_rank.pick)) continue;
        }
        group_rank.pick = pick;
        return true;
      }
    }
    return false;
  }

  std::vector<GroupRank> group_ranks_;
  std::vector<Offer> offers_;
  std::vector<Pick> picks_;
  std::vector<std::uint32_t> takers_;
  std::vector<std::uint32_t> open_;
};

}  // namespace astra::collectives::synthesis
