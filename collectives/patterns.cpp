#include "collectives/patterns.hpp"

#include <algorithm>
#include <bit>

#include <fmt/core.h>

#include "astra_core/ids.hpp"

// Each generator puts the root at member 0 and sends upward; `relabel` moves it from there.

namespace astra {
namespace {

using Kind = CollectiveKind;
using RoundList = std::vector<Round>;

/// A pattern in which every pair talks is held whole: 4,096 members take 0.7 GB.
constexpr std::uint32_t kMaxAllPairsMembers = 4096;

bool is_ring(Pattern pattern) {
  return pattern == Pattern::ring || pattern == Pattern::one_way_ring;
}

void check_all_pairs(std::uint32_t members) {
  if (members <= kMaxAllPairsMembers) return;
  throw InputError{{},
                   fmt::format("a phase in which all pairs of {} ranks exchange data passes the "
                               "limit of {}",
                               format_count(members), format_count(kMaxAllPairsMembers)),
                   "use a smaller group or another algorithm, or split that dimension in two"};
}

/// Runs data that spreads out backwards, so that it comes together.
RoundList backwards(RoundList rounds, bool reduces) {
  std::ranges::reverse(rounds);
  for (Round& round : rounds) {
    for (Message& message : round.messages) {
      std::swap(message.from, message.to);
      message.reduces = reduces;
    }
  }
  return rounds;
}

RoundList followed_by(RoundList first, RoundList second) {
  std::ranges::move(second, std::back_inserter(first));
  return first;
}

/// Each member i passes block i + `offset` to the next, then the block before that, and so on.
Round ring_round(std::uint32_t members, std::int64_t offset, std::uint32_t repeat, bool reduces) {
  Round round{{}, repeat, -1};
  for (std::uint32_t from = 0; from < members; ++from) {
    round.messages.push_back({from, (from + 1) % members, {from + offset}, reduces});
  }
  return round;
}

/// The blocks that are one hop from home go first, then those that are two, and so on.
RoundList ring_all_to_all(std::uint32_t members) {
  check_all_pairs(members);
  RoundList rounds;
  for (std::uint32_t hops = 1; hops < members; ++hops) {
    rounds.push_back(ring_round(members, hops, hops, false));
  }
  return rounds;
}

RoundList ring_broadcast(std::uint32_t members) {
  RoundList rounds;
  for (std::uint32_t from = 0; from + 1 < members; ++from) rounds.push_back({{{from, from + 1}}});
  return rounds;
}

/// The farthest block leaves first, so that all arrive in the last round.
RoundList ring_scatter(std::uint32_t members) {
  check_all_pairs(members);
  RoundList rounds(members - 1);
  for (std::uint32_t round = 0; round + 1 < members; ++round) {
    for (std::uint32_t from = 0; from <= round; ++from) {
      rounds[round].messages.push_back({from, from + 1, {members - 1 - round + from}});
    }
  }
  return rounds;
}

/// The first `senders` members each send to i + 1, i + 2, ..., a window at a time.
RoundList direct(const PatternUse& use, std::uint32_t senders, bool receivers_block, bool reduces) {
  if (senders > 1) check_all_pairs(use.members);
  const std::uint32_t window = use.algorithm.window == 0 ? use.members : use.algorithm.window;
  RoundList rounds(((use.members - 2) / window) + 1);
  for (std::uint32_t from = 0; from < senders; ++from) {
    for (std::uint32_t offset = 1; offset < use.members; ++offset) {
      const std::uint32_t to = (from + offset) % use.members;
      rounds[(offset - 1) / window].messages.push_back(
          {from, to, {receivers_block ? to : from}, reduces});
    }
  }
  return rounds;
}

/// Pairs exchange all that they hold. Where the count is not a power of two, Bruck's rotation
/// does the same in as few rounds and bytes.
RoundList doubling_all_gather(std::uint32_t members) {
  RoundList rounds;
  for (std::uint32_t held = 1; held < members; held *= 2) {
    Round& round = rounds.emplace_back();
    round.messages.reserve(members);
    const std::uint32_t period = members / held;
    for (std::uint32_t from = 0; from < members; ++from) {
      round.messages.push_back(
          std::has_single_bit(members)
              ? Message{from, from ^ (period / 2), {from % period, held, period}}
              : Message{from,
                        (from + members - held) % members,
                        {from, std::min(held, members - held)}});
    }
  }
  return rounds;
}

/// The members that have the data double in each round.
RoundList binomial(std::uint32_t members, bool scatters) {
  RoundList rounds;
  for (std::uint32_t reach = std::bit_floor(members - 1); reach > 0; reach /= 2) {
    Round& round = rounds.emplace_back();
    for (std::uint32_t to = reach; to < members; to += 2 * reach) {
      round.messages.push_back(
          {to - reach, to, scatters ? Blocks{to, std::min(reach, members - to)} : Blocks{}});
    }
  }
  return rounds;
}

/// A binary tree in order, in which a member's height is its lowest set bit. The odd members are
/// its leaves, so the same tree moved on by one has the other half as leaves.
RoundList tree_broadcast(std::uint32_t members) {
  RoundList rounds(std::bit_width(members - 1));
  for (std::uint32_t child = 1; child < members; ++child) {
    const auto height = static_cast<unsigned>(std::countr_zero(child));
    const std::uint32_t below = child ^ (1U << height);
    const std::uint32_t above = below | (2U << height);
    rounds[rounds.size() - 1 - height].messages.push_back({above < members ? above : below, child});
  }
  return rounds;
}

RoundList all_gather(const PatternUse& use) {
  if (is_ring(use.algorithm.pattern)) return {ring_round(use.members, 0, use.members - 1, false)};
  if (use.algorithm.pattern == Pattern::direct) return direct(use, use.members, false, false);
  return doubling_all_gather(use.members);
}

RoundList reduce_scatter(const PatternUse& use) {
  if (is_ring(use.algorithm.pattern)) return {ring_round(use.members, -1, use.members - 1, true)};
  if (use.algorithm.pattern == Pattern::direct) return direct(use, use.members, true, true);
  return backwards(doubling_all_gather(use.members), true);
}

RoundList broadcast(const PatternUse& use) {
  if (is_ring(use.algorithm.pattern)) return ring_broadcast(use.members);
  if (use.algorithm.pattern == Pattern::direct) return direct(use, 1, false, false);
  if (use.algorithm.pattern == Pattern::tree) return tree_broadcast(use.members);
  return binomial(use.members, false);
}

RoundList scatter(const PatternUse& use) {
  if (is_ring(use.algorithm.pattern)) return ring_scatter(use.members);
  if (use.algorithm.pattern == Pattern::direct) return direct(use, 1, true, false);
  return binomial(use.members, true);
}

RoundList generate(const PatternUse& use) {
  switch (use.kind) {
    case Kind::all_reduce:
    case Kind::barrier:
      return use.algorithm.pattern == Pattern::tree
                 ? followed_by(backwards(broadcast(use), true), broadcast(use))
                 : followed_by(reduce_scatter(use), all_gather(use));
    case Kind::all_gather:
      return all_gather(use);
    case Kind::reduce_scatter:
      return reduce_scatter(use);
    case Kind::all_to_all:
      return is_ring(use.algorithm.pattern) ? ring_all_to_all(use.members)
                                            : direct(use, use.members, true, false);
    case Kind::broadcast:
      return broadcast(use);
    case Kind::reduce:
      return backwards(broadcast(use), true);
    case Kind::scatter:
      return scatter(use);
    case Kind::gather:
      return backwards(scatter(use), false);
  }
  return {};
}

/// Segment s does in round r + s what the whole buffer did in round r.
RoundList segmented(const RoundList& whole, std::uint32_t segments) {
  RoundList rounds(whole.size() + segments - 1);
  for (std::uint32_t segment = 0; segment < segments; ++segment) {
    for (std::size_t round = 0; round < whole.size(); ++round) {
      for (Message message : whole[round].messages) {
        message.blocks.first = segment;
        rounds[round + segment].messages.push_back(message);
      }
    }
  }
  return rounds;
}

/// Member i becomes `origin` + `direction` * i, and takes its block with it if it owns one.
void relabel(Rounds& pattern, std::int64_t origin, std::int64_t direction, bool owns_blocks) {
  if (origin == 0 && direction == 1) return;
  const auto moved = [&](std::int64_t member) {
    return static_cast<std::uint32_t>((origin + pattern.members + (direction * member)) %
                                      pattern.members);
  };
  for (Round& round : pattern.rounds) {
    round.shift *= direction;
    for (Message& message : round.messages) {
      message.from = moved(message.from);
      message.to = moved(message.to);
      if (!owns_blocks) continue;
      message.blocks.first = origin + (direction * message.blocks.first);
      message.blocks.stride *= direction;
    }
  }
}

}  // namespace

Algorithm suited_to(CollectiveKind kind, Algorithm algorithm) {
  const bool halves = algorithm.pattern == Pattern::halving_doubling;
  const bool tree = algorithm.pattern == Pattern::tree;
  if (kind == Kind::all_to_all && (halves || tree)) return {Pattern::direct};
  if (tree && !pipelines(kind, Pattern::tree)) return {Pattern::halving_doubling};
  return algorithm;
}

bool pipelines(CollectiveKind kind, Pattern pattern) {
  if (kind == Kind::broadcast || kind == Kind::reduce) {
    return is_ring(pattern) || pattern == Pattern::tree;
  }
  return pattern == Pattern::tree && (kind == Kind::all_reduce || kind == Kind::barrier);
}

Rounds expand(const PatternUse& use) {
  const Pattern pattern = use.algorithm.pattern;
  const bool owns_blocks =
      use.kind != Kind::broadcast && use.kind != Kind::reduce && pattern != Pattern::tree;
  Rounds result{use.members, owns_blocks ? use.members : use.segments, has_root(use.kind),
                generate(use)};
  if (use.segments > 1) result.rounds = segmented(result.rounds, use.segments);
  // Without a root of its own, the first tree has the last member on top, and the second the first.
  const bool first_tree = pattern == Pattern::tree && !has_root(use.kind) && !use.mirrored;
  relabel(result, first_tree ? use.members - 1 : use.root,
          use.mirrored && is_ring(pattern) ? -1 : 1, owns_blocks);
  return result;
}

std::vector<std::int64_t> reduction_traffic(const Round& round, std::uint32_t members) {
  std::vector<std::int64_t> traffic;
  for (const Message& message : round.messages) {
    if (!message.reduces) continue;
    traffic.resize(members);
    traffic[message.to] += message.blocks.count * (traffic[message.to] == 0 ? 3 : 1);
  }
  return traffic;
}

}  // namespace astra
