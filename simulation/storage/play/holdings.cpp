#include "simulation/storage/play/holdings.hpp"

#include <algorithm>

#include <fmt/core.h>

namespace astra::simulation::storage {
namespace {

constexpr std::uint32_t kMaxHoldings = 1U << 26U;  ///< 2.5 GiB of them.
constexpr std::uint32_t kAmpleBuckets = 1U << 24U;

/// A file reaches at most one more node in each epoch, and only if it is dealt anew.
std::uint32_t buckets_for_each_file(const Scenario& scenario) {
  if (scenario.reader.shuffle != Shuffle::global) return 1;
  return std::max(1U, std::min({scenario.training.node_count(), scenario.training.epochs / 4,
                                kAmpleBuckets / scenario.dataset.file_count()}));
}

}  // namespace

Holdings::Holdings(const Scenario& scenario, std::span<const Bytes> sizes)
    : scenario_{scenario},
      sizes_{sizes},
      local_tiers_{scenario.pfs()},
      tracks_tier_use_{scenario.policy == Policy::lru},
      buckets_a_file_{buckets_for_each_file(scenario)},
      buckets_(sizes.size() * buckets_a_file_, kNone),
      nodes_(scenario.training.node_count()),
      spaces_(nodes_.size() * local_tiers_),
      contents_(scenario.tiers.size()) {
  for (std::size_t index = 0; index < spaces_.size(); ++index) {
    spaces_[index].free = scenario.tiers[index % local_tiers_].quota->count;
  }
}

void Holdings::link(Recency& list, Hook hook, std::uint32_t id) {
  holdings_[id].*hook = {list.newest, kNone};
  (list.newest == kNone ? list.oldest : (holdings_[list.newest].*hook).newer) = id;
  list.newest = id;
}

void Holdings::unlink(Recency& list, Hook hook, std::uint32_t id) {
  const auto [older, newer] = holdings_[id].*hook;
  (older == kNone ? list.oldest : (holdings_[older].*hook).newer) = newer;
  (newer == kNone ? list.newest : (holdings_[newer].*hook).older) = older;
}

inline std::uint32_t Holdings::find_or_add(std::uint32_t node, std::uint32_t file) {
  std::uint32_t& first = bucket(node, file);
  std::uint32_t id = first;
  while (id != kNone && holdings_[id].node != node) id = holdings_[id].next;
  if (id == kNone) {
    id = holdings_.acquire();
    if (id == kMaxHoldings) {
      throw InputError{
          {scenario_.name},
          fmt::format("the nodes come to hold more than {} files", format_count(kMaxHoldings)),
          "simulate fewer epochs, or scale the files and the quotas down together"};
    }
    holdings_[id] = {.size = sizes_[file], .node = node, .file = file, .next = first};
    first = id;
  }
  return id;
}

void Holdings::acquire(std::uint32_t node, std::span<const std::uint32_t> files,
                       std::span<std::uint32_t> ids) {
  for (const std::uint32_t file : files) {
    __builtin_prefetch(&bucket(node, file));
    __builtin_prefetch(&sizes_[file]);
  }
  for (const std::uint32_t file : files) {
    if (bucket(node, file) != kNone) __builtin_prefetch(&holdings_[bucket(node, file)].node);
  }
  for (const std::uint32_t file : files) {
    if (bucket(node, file) == kNone) continue;
    const std::uint32_t second = holdings_[bucket(node, file)].next;
    if (second != kNone) __builtin_prefetch(&holdings_[second].node);
  }
  for (std::size_t index = 0; index < files.size(); ++index) {
    ids[index] = find_or_add(node, files[index]);
    holdings_[ids[index]].is_acquired = true;
  }
}

void Holdings::use(std::uint32_t id) {
  const Holding& holding = holdings_[id];
  Node& node = nodes_[holding.node];
  const auto renew = [&](Recency& list, Hook hook) {
    unlink(list, hook, id);
    link(list, hook, id);
  };
  if (holding.is_cached) renew(node.in_cache, &Holding::in_cache);
  if (tracks_tier_use_ && holding.state == Holding::State::placed) {
    renew(node.on_tiers, &Holding::on_tiers);
  }
}

void Holdings::release(std::uint32_t id) {
  holdings_[id].is_acquired = false;
  forget_if_idle(id);
}

void Holdings::forget_if_idle(std::uint32_t id) {
  const Holding& holding = holdings_[id];
  if (holding.is_acquired || holding.is_cached || holding.state != Holding::State::unplaced) return;
  std::uint32_t* from = &bucket(holding.node, holding.file);
  while (*from != id) from = &holdings_[*from].next;
  *from = holding.next;
  holdings_.release(id);
}

void Holdings::evict(std::uint32_t id) {
  Holding& holding = holdings_[id];
  const std::int64_t size = size_of(id).count;
  Space& space = spaces(holding.node)[holding.tier];
  space.free += size;
  space.placed -= size;
  TierContent& content = contents_[holding.tier];
  --content.files;
  content.bytes.count -= size;
  ++content.evictions;
  unlink(nodes_[holding.node].on_tiers, &Holding::on_tiers, id);
  holding.state = Holding::State::unplaced;
  forget_if_idle(id);
}

bool Holdings::reserve(std::uint32_t id, bool may_evict) {
  Holding& holding = holdings_[id];
  const std::int64_t size = size_of(id).count;
  const std::span<Space> tiers = spaces(holding.node);
  const auto has_room = [&](const Space& space) { return space.free >= size; };
  const auto can_make_room = [&](const Space& space) { return space.free + space.placed >= size; };
  if (may_evict && std::ranges::any_of(tiers, can_make_room)) {
    while (std::ranges::none_of(tiers, has_room)) evict(nodes_[holding.node].on_tiers.oldest);
  }
  const auto space = std::ranges::find_if(tiers, has_room);
  if (space == tiers.end()) {
    holding.state = Holding::State::unplaced;
    forget_if_idle(id);
    return false;
  }
  space->free -= size;
  holding.state = Holding::State::copying;
  holding.tier = static_cast<std::uint8_t>(space - tiers.begin());
  TierContent& content = contents_[holding.tier];
  content.fullest.count =
      std::max(content.fullest.count, scenario_.tiers[holding.tier].quota->count - space->free);
  return true;
}

void Holdings::place(std::uint32_t id) {
  Holding& holding = holdings_[id];
  holding.state = Holding::State::placed;
  spaces(holding.node)[holding.tier].placed += size_of(id).count;
  ++contents_[holding.tier].files;
  contents_[holding.tier].bytes.count += size_of(id).count;
  if (tracks_tier_use_) link(nodes_[holding.node].on_tiers, &Holding::on_tiers, id);
}

void Holdings::cache(std::uint32_t id) {
  const Bytes capacity = scenario_.page_cache.size;
  Holding& holding = holdings_[id];
  if (holding.is_cached || size_of(id) > capacity) return;
  Node& node = nodes_[holding.node];
  while (node.cached_bytes > capacity.count - size_of(id).count) {
    const std::uint32_t oldest = node.in_cache.oldest;
    unlink(node.in_cache, &Holding::in_cache, oldest);
    node.cached_bytes -= size_of(oldest).count;
    holdings_[oldest].is_cached = false;
    forget_if_idle(oldest);
  }
  node.cached_bytes += size_of(id).count;
  holding.is_cached = true;
  link(node.in_cache, &Holding::in_cache, id);
}

}  // namespace astra::simulation::storage
