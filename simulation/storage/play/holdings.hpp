#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/pool.hpp"
#include "simulation/storage/result.hpp"
#include "simulation/storage/scenario.hpp"

namespace astra::simulation::storage {

/// What one node has of one file. It exists only while there is something to remember.
struct Holding {
  enum class State : std::uint8_t { unplaced, triggered, copying, placed };
  struct Links {
    std::uint32_t older = kNone;
    std::uint32_t newer = kNone;
  };

  Bytes size;
  std::uint32_t node = 0;
  std::uint32_t file = 0;
  std::uint32_t next = kNone;  ///< The next holding in its hash bucket.
  Links on_tiers;
  Links in_cache;
  State state = State::unplaced;
  std::uint8_t tier = 0;  ///< The file's tier, while it is being copied or is placed.
  bool is_cached = false;
  bool is_acquired = false;
};

/// Where each node has each file: on its tiers, within their quotas, and in its page cache.
class Holdings {
 public:
  Holdings(const Scenario& scenario, std::span<const Bytes> sizes);

  /// Gives the holding of each file in `ids`, and keeps it until it is released. Shuffled files
  /// miss the processor's caches, so it pays to ask for several at once.
  void acquire(std::uint32_t node, std::span<const std::uint32_t> files,
               std::span<std::uint32_t> ids);
  void release(std::uint32_t id);
  /// Notes that the file is opened, which makes it the most recently used.
  void use(std::uint32_t id);

  [[nodiscard]] const Holding& operator[](std::uint32_t id) const { return holdings_[id]; }
  [[nodiscard]] Bytes size_of(std::uint32_t id) const { return holdings_[id].size; }
  /// The tier that a read of the file goes to now.
  [[nodiscard]] std::uint32_t tier_of(std::uint32_t id) const {
    const Holding& holding = holdings_[id];
    return holding.state == Holding::State::placed ? holding.tier : local_tiers_;
  }

  // A file is triggered, then reserved, then placed. If it fits nowhere it is unplaced again.
  void trigger(std::uint32_t id) { holdings_[id].state = Holding::State::triggered; }
  /// Takes the file's space on the first tier that has room, if need be by evicting the least
  /// recently used files. Returns whether there was room.
  [[nodiscard]] bool reserve(std::uint32_t id, bool may_evict);
  void place(std::uint32_t id);

  /// Notes that the whole file has passed through the node's page cache.
  void cache(std::uint32_t id);

  [[nodiscard]] const std::vector<TierContent>& contents() const { return contents_; }

 private:
  using Hook = Holding::Links Holding::*;
  struct Recency {
    std::uint32_t oldest = kNone;
    std::uint32_t newest = kNone;
  };
  struct Node {
    Recency on_tiers;  ///< Placed files; kept only under `Policy::lru`.
    Recency in_cache;
    std::int64_t cached_bytes = 0;
  };
  struct Space {
    std::int64_t free = 0;
    std::int64_t placed = 0;  ///< The bytes that eviction could free.
  };

  [[nodiscard]] std::uint32_t& bucket(std::uint32_t node, std::uint32_t file) {
    return buckets_[(std::size_t{file} * buckets_a_file_) + (node % buckets_a_file_)];
  }
  [[nodiscard]] std::span<Space> spaces(std::uint32_t node) {
    return std::span{spaces_}.subspan(std::size_t{node} * local_tiers_, local_tiers_);
  }
  [[nodiscard]] std::uint32_t find_or_add(std::uint32_t node, std::uint32_t file);
  void link(Recency& list, Hook hook, std::uint32_t id);
  void unlink(Recency& list, Hook hook, std::uint32_t id);
  void evict(std::uint32_t id);
  void forget_if_idle(std::uint32_t id);

  const Scenario& scenario_;
  std::span<const Bytes> sizes_;
  std::uint32_t local_tiers_;
  bool tracks_tier_use_;
  std::uint32_t buckets_a_file_;
  std::vector<std::uint32_t> buckets_;
  Pool<Holding> holdings_;
  std::vector<Node> nodes_;
  std::vector<Space> spaces_;
  std::vector<TierContent> contents_;
};

}  // namespace astra::simulation::storage
