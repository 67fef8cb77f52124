#include "collectives/patterns.hpp"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include <fmt/core.h>

#include "astra_core/ids.hpp"

// Each generator puts the root at member 0 and sends upward; `relabelled` moves it from there.

namespace astra::collectives {
namespace {

using Kind = CollectiveKind;

/// The limit on a phase in which every pair talks: 4,096 members have 17 million routes.
constexpr std::uint32_t kMaxAllPairsMembers = 4096;

bool is_ring(Pattern pattern) {
  return pattern == Pattern::ring || pattern == Pattern::one_way_ring;
}

bool is_direct(Pattern pattern) {
  return pattern == Pattern::direct || pattern == Pattern::in_network;
}

void check_all_pairs(std::uint32_t members) {
  if (members <= kMaxAllPairsMembers) return;
  throw InputError{{},
                   fmt::format("a phase in which all pairs of {} ranks exchange data passes the "
                               "limit of {}",
                               format_count(members), format_count(kMaxAllPairsMembers)),
                   "use a smaller group, or --algorithm direct or nccl at --grain phases"};
}

/// Runs data that spreads out backwards, so that it comes together.
RoundList backwards(const RoundList& rounds, bool reduces) {
  return {rounds.count, [=](std::uint32_t index) {
            Round round = rounds.at(rounds.count - 1 - index);
            for (Message& message : round.messages) {
              std::swap(message.from, message.to);
              message.reduces = reduces;
            }
            return round;
          }};
}

RoundList followed_by(const RoundList& first, const RoundList& second) {
  return {first.count + second.count, [=](std::uint32_t index) {
            return index < first.count ? first.at(index) : second.at(index - first.count);
          }};
}

/// The rounds in which a count that doubles gets from one to all.
std::uint32_t doublings(std::uint32_t members) { return std::bit_width(members - 1); }

/// Each member i passes block i + `offset` to the next, then the block before that, and so on.
Round ring_round(std::uint32_t members, std::int64_t offset, std::uint32_t repeat, bool reduces) {
  Round round{.messages = std::vector<Message>(members), .repeat = repeat, .shift = -1};
  for (std::uint32_t from = 0; from < members; ++from) {
    round.messages[from] = {.from = from,
                            .to = (from + 1) % members,
                            .blocks = {.first = from + offset},
                            .reduces = reduces};
  }
  return round;
}

/// Every block goes all the way round.
RoundList ring_lap(std::uint32_t members, std::int64_t offset, bool reduces) {
  return {1, [=](std::uint32_t) { return ring_round(members, offset, members - 1, reduces); }};
}

/// The blocks that are one hop from home go first, then those that are two, and so on.
RoundList ring_all_to_all(std::uint32_t members) {
  check_all_pairs(members);
  return {members - 1,
          [=](std::uint32_t index) { return ring_round(members, index + 1, index + 1, false); }};
}

RoundList ring_broadcast(std::uint32_t members) {
  return {members - 1, [](std::uint32_t from) { return Round{{{from, from + 1}}}; }};
}

/// The farthest block leaves first, so that all arrive in the last round.
RoundList ring_scatter(std::uint32_t members) {
  check_all_pairs(members);
  return {members - 1, [=](std::uint32_t index) {
            Round round;
            for (std::uint32_t from = 0; from <= index; ++from) {
              round.messages.push_back({from, from + 1, {members - 1 - index + from}});
            }
            return round;
          }};
}

/// The first `senders` members each send to i + 1, i + 2, ..., a window at a time.
RoundList direct(const PatternUse& use, std::uint32_t senders, bool receivers_block, bool reduces) {
  const std::uint32_t members = use.members;
  if (senders > 1) check_all_pairs(members);
  const std::uint32_t window = use.algorithm.window == 0 ? members : use.algorithm.window;
  return {((members - 2) / window) + 1, [=](std::uint32_t index) {
            Round round;
            const std::uint32_t first = (index * window) + 1;
            for (std::uint32_t from = 0; from < senders; ++from) {
              for (std::uint32_t offset = first; offset < std::min(first + window, members);
                   ++offset) {
                const std::uint32_t to = (from + offset) % members;
                round.messages.push_back({from, to, {receivers_block ? to : from}, reduces});
              }
            }
            return round;
          }};
}

/// Members pass on all that they hold, over half the distance in each round, so that the longest
/// messages go the shortest way. Where the count is a power of two they do so in pairs. Otherwise
/// each block goes down a binomial tree of its own, in as few rounds and bytes.
RoundList doubling_all_gather(std::uint32_t members) {
  return {doublings(members), [=](std::uint32_t index) {
            Round round{std::vector<Message>(members)};
            const std::int64_t distance = std::bit_floor(members - 1) >> index;
            const std::int64_t held = (members + distance - 1) / (2 * distance);
            const bool pairs = std::has_single_bit(members);
            for (std::uint32_t from = 0; from < members; ++from) {
              const auto to =
                  static_cast<std::uint32_t>(pairs ? from ^ distance : (from + distance) % members);
              round.messages[from] = {
                  .from = from,
                  .to = to,
                  .blocks = {.first = from, .count = held, .stride = -2 * distance}};
            }
            return round;
          }};
}

/// In round r, the members whose lowest set bit is the r-th from the top get `message_to(member,
/// bit)`.
RoundList by_lowest_bit(std::uint32_t members, const auto& message_to) {
  return {doublings(members), [=](std::uint32_t index) {
            Round round;
            const std::uint32_t bit = std::bit_floor(members - 1) >> index;
            for (std::uint32_t to = bit; to < members; to += 2 * bit)
              round.messages.push_back(message_to(to, bit));
            return round;
          }};
}

/// The members that have the data double in each round.
RoundList binomial(std::uint32_t members, bool scatters) {
  return by_lowest_bit(members, [=](std::uint32_t to, std::uint32_t bit) {
    return Message{to - bit, to, scatters ? Blocks{to, std::min(bit, members - to)} : Blocks{}};
  });
}

/// A binary tree in order, in which a member's height is its lowest set bit. The odd members are
/// its leaves, so the same tree moved on by one has the other half as leaves.
RoundList tree_broadcast(std::uint32_t members) {
  return by_lowest_bit(members, [=](std::uint32_t child, std::uint32_t bit) {
    const std::uint32_t above = (child - bit) | (2 * bit);
    return Message{above < members ? above : child - bit, child};
  });
}

/// A broadcast from the first member of each run to the others: along a chain, or else all at once.
RoundList within_runs(const std::shared_ptr<const std::vector<std::uint32_t>>& runs, bool chains) {
  std::uint32_t longest = 0;
  for (std::size_t run = 1; run < runs->size(); ++run) {
    longest = std::max(longest, (*runs)[run] - (*runs)[run - 1]);
  }
  return {chains ? longest - 1 : 1, [=](std::uint32_t index) {
            Round round;
            for (std::size_t run = 1; run < runs->size(); ++run) {
              const std::uint32_t from = (*runs)[run - 1] + index;
              const std::uint32_t end = chains ? std::min(from + 2, (*runs)[run]) : (*runs)[run];
              for (std::uint32_t to = from + 1; to < end; ++to)
                round.messages.push_back({from, to});
            }
            return round;
          }};
}

/// A broadcast down a tree over the first members of the runs, and then within each run.
RoundList tree_of_runs_broadcast(const PatternUse& use) {
  const auto runs = use.runs;
  const std::uint32_t count = size32(*runs) - 1;
  const RoundList tree = tree_broadcast(count);
  // As without runs, the first tree has the last on top, and the second the first.
  const std::uint32_t top = use.mirrored ? 0 : count - 1;
  const RoundList between{tree.count, [=](std::uint32_t index) {
                            Round round = tree.at(index);
                            for (Message& message : round.messages) {
                              message.from = (*runs)[(top + message.from) % count];
                              message.to = (*runs)[(top + message.to) % count];
                            }
                            return round;
                          }};
  return followed_by(between, within_runs(runs, use.algorithm.pattern == Pattern::tree));
}

RoundList all_gather(const PatternUse& use) {
  if (is_ring(use.algorithm.pattern)) return ring_lap(use.members, 0, false);
  if (is_direct(use.algorithm.pattern)) return direct(use, use.members, false, false);
  return doubling_all_gather(use.members);
}

RoundList reduce_scatter(const PatternUse& use) {
  if (is_ring(use.algorithm.pattern)) return ring_lap(use.members, -1, true);
  if (is_direct(use.algorithm.pattern)) return direct(use, use.members, true, true);
  return backwards(doubling_all_gather(use.members), true);
}

RoundList broadcast(const PatternUse& use) {
  if (use.runs) return tree_of_runs_broadcast(use);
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
      return use.algorithm.pattern == Pattern::tree || use.runs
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
  return {whole.count + segments - 1, [=](std::uint32_t index) {
            Round round;
            const std::uint32_t first = index < whole.count ? 0 : index - whole.count + 1;
            for (std::uint32_t segment = first; segment < segments && segment <= index; ++segment) {
              for (Message message : whole.at(index - segment).messages) {
                message.blocks.first = segment;
                round.messages.push_back(message);
              }
            }
            return round;
          }};
}

/// Member i becomes `origin` + `direction` * i, and takes its block with it if it owns one.
RoundList relabelled(const RoundList& rounds, std::uint32_t members, std::int64_t origin,
                     std::int64_t direction, bool owns_blocks) {
  if (origin == 0 && direction == 1) return rounds;
  const auto moved = [=](std::int64_t member) {
    return static_cast<std::uint32_t>((origin + members + (direction * member)) % members);
  };
  return {rounds.count, [=](std::uint32_t index) {
            Round round = rounds.at(index);
            round.shift *= direction;
            for (Message& message : round.messages) {
              message.from = moved(message.from);
              message.to = moved(message.to);
              if (!owns_blocks) continue;
              message.blocks.first = origin + (direction * message.blocks.first);
              message.blocks.stride *= direction;
            }
            return round;
          }};
}

}  // namespace

Algorithm suited_to(CollectiveKind kind, Algorithm algorithm) {
  const bool halves = algorithm.pattern == Pattern::halving_doubling;
  const bool tree = algorithm.pattern == Pattern::tree;
  if (kind == Kind::all_to_all && (halves || tree)) return {Pattern::direct};
  if (tree && !pipelines(kind, Pattern::tree)) return {Pattern::halving_doubling};
  // Nothing tells the senders to one root whose turn it is.
  if (kind == Kind::reduce || kind == Kind::gather) algorithm.window = 0;
  return algorithm;
}

bool pipelines(CollectiveKind kind, Pattern pattern) {
  if (sends_whole_buffer(kind)) return is_ring(pattern) || pattern == Pattern::tree;
  return pattern == Pattern::tree && (kind == Kind::all_reduce || kind == Kind::barrier);
}

std::vector<bool> all_pairs_rounds(const PatternUse& use) {
  const std::uint32_t window = use.algorithm.window;
  if (!is_direct(use.algorithm.pattern) || use.runs || has_root(use.kind) ||
      (window != 0 && window < use.members - 1)) {
    return {};
  }
  if (use.kind == Kind::all_reduce || use.kind == Kind::barrier) return {true, false};
  return {use.kind == Kind::reduce_scatter};
}

double link_load(const PatternUse& use) {
  const double members = use.members;
  return use.algorithm.pattern == Pattern::in_network && !use.runs
             ? (members + 1) / (2 * (members - 1))
             : 1;
}

Rounds expand(const PatternUse& use) {
  const Pattern pattern = use.algorithm.pattern;
  const bool owns_blocks = !sends_whole_buffer(use.kind) && pattern != Pattern::tree && !use.runs;
  Rounds result{.members = use.members,
                .blocks = owns_blocks ? use.members : use.segments,
                .acknowledged = has_root(use.kind),
                .rounds = generate(use)};
  if (use.segments > 1) result.rounds = segmented(result.rounds, use.segments);
  if (use.runs) return result;
  // Without a root of its own, the first tree has the last member on top, and the second the first.
  const bool first_tree = pattern == Pattern::tree && !has_root(use.kind) && !use.mirrored;
  result.rounds = relabelled(result.rounds, use.members, first_tree ? use.members - 1 : use.root,
                             use.mirrored && is_ring(pattern) ? -1 : 1, owns_blocks);
  return result;
}

std::int64_t most_reduction_traffic(const Round& round) {
  std::unordered_map<std::uint32_t, std::int64_t> traffic;
  std::int64_t most = 0;
  for (const Message& message : round.messages) {
    if (!message.reduces) continue;
    add_reduction_traffic(traffic[message.to], message);
    most = std::max(most, traffic[message.to]);
  }
  return most;
}

}  // namespace astra::collectives
