#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "astra_core/ids.hpp"

namespace astra::collectives::synthesis {

/// A bipartite matching of links and chunks. It gives the links that reach one member at one moment
/// a different chunk each: as many as can be, and the most wanted. It runs millions of times on a
/// few links, and so never allocates twice.
class Matching {
 public:
  void clear() {
    links_.clear();
    offers_.clear();
  }

  /// Adds a link, to which the offers that follow belong. Links are numbered as they are added.
  void add_link() { links_.push_back({size32(offers_), size32(offers_)}); }

  /// Offers a chunk over the last link. The lowest `rank` is wanted most. A chunk has one rank,
  /// which no other has.
  void offer(std::uint32_t chunk, std::uint64_t rank) {
    offers_.push_back({rank, chunk});
    ++links_.back().end;
  }

  /// Takes the chunks in order of rank, and keeps each one that an augmenting path has room for.
  void solve() {
    picks_.clear();
    takers_.clear();
    open_.clear();
    for (std::uint32_t link = 0; link < links_.size(); ++link) {
      if (links_[link].next == links_[link].end) continue;
      raise_best(links_[link]);
      open_.push_back(link);
    }
    for (std::size_t empty = open_.size(); empty > 0 && !open_.empty();) {
      pick_next();
      const bool placed = place(size32(picks_) - 1);
      if (placed) --empty;
      // The links that a failed search met are full for good, so their other offers are of no use.
      std::erase_if(open_, [&](std::uint32_t link) {
        const LinkOffers& offers = links_[link];
        return offers.next == offers.end || (!placed && offers.visit == picks_.size());
      });
    }
  }

  /// The link's chunk; `kNone` if all that it offered comes over other links.
  [[nodiscard]] std::uint32_t chunk_of(std::uint32_t link) const {
    return links_[link].pick == kNone ? kNone : picks_[links_[link].pick].chunk;
  }

 private:
  struct Offer {
    std::uint64_t rank = 0;
    std::uint32_t chunk = 0;
  };
  struct LinkOffers {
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

  void raise_best(const LinkOffers& offers) {
    std::uint32_t best = offers.next;
    std::uint64_t least = offers_[best].rank;
    for (std::uint32_t at = offers.next + 1; at < offers.end; ++at) {
      best = offers_[at].rank < least ? at : best;
      least = std::min(least, offers_[at].rank);
    }
    std::swap(offers_[offers.next], offers_[best]);
  }

  void pick_next() {
    const auto rank_of = [&](std::uint32_t link) { return offers_[links_[link].next].rank; };
    const Offer best = offers_[links_[std::ranges::min(open_, {}, rank_of)].next];
    const std::uint32_t first = size32(takers_);
    for (const std::uint32_t link : open_) {
      if (rank_of(link) != best.rank) continue;
      takers_.push_back(link);
      if (LinkOffers& offers = links_[link]; ++offers.next < offers.end) raise_best(offers);
    }
    picks_.push_back({best.chunk, first, size32(takers_)});
  }

  bool place(std::uint32_t pick) {
    for (const bool displaces : {false, true}) {
      for (std::uint32_t at = picks_[pick].first_taker; at < picks_[pick].end_taker; ++at) {
        LinkOffers& offers = links_[takers_[at]];
        if (offers.pick != kNone) {
          if (!displaces || offers.visit == picks_.size()) continue;
          offers.visit = size32(picks_);
          if (!place(offers.pick)) continue;
        }
        offers.pick = pick;
        return true;
      }
    }
    return false;
  }

  std::vector<LinkOffers> links_;
  std::vector<Offer> offers_;
  std::vector<Pick> picks_;
  std::vector<std::uint32_t> takers_;
  std::vector<std::uint32_t> open_;
};

}  // namespace astra::collectives::synthesis
