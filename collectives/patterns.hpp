#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <vector>

#include "collectives/policy.hpp"

// The built-in algorithms, as rounds of messages among the members of one phase.

namespace astra::collectives {

/// Blocks `first`, `first + stride`, ... of a phase's buffer, modulo the number of blocks.
struct Blocks {
  std::int64_t first = 0;
  std::int64_t count = 1;
  std::int64_t stride = 1;
};

/// One message of a pattern, between two members of the phase.
struct Message {
  std::uint32_t from = 0;
  std::uint32_t to = 0;
  Blocks blocks;
  bool reduces = false;  ///< The receiver combines the blocks with its own, rather than keep them.
};

/// One round of a pattern. A member sends its messages of a round once it has received those of the
/// round before.
struct Round {
  std::vector<Message> messages;
  std::uint32_t repeat = 1;
  std::int64_t shift = 0;  ///< Each repetition moves every message's blocks on by this.
};

/// Rounds that are made when asked for, so that a large pattern is never held whole.
struct RoundList {
  std::uint32_t count = 0;
  std::function<Round(std::uint32_t)> at;
};

/// A pattern in full, as `expand` gives it.
struct Rounds {
  std::uint32_t members = 0;
  /// The buffer has this many equal blocks. Where data is spread among members, i owns block i.
  std::int64_t blocks = 1;
  /// A member also waits for its own messages to arrive. Data that flows one way needs this, or
  /// its source would be done before it had sent a byte.
  bool acknowledged = false;
  RoundList rounds;
};

/// One algorithm for one kind of collective.
struct PatternUse {
  CollectiveKind kind = CollectiveKind::all_reduce;
  /// It is never `automatic`. Either ring runs one way here; two lanes make it both.
  Algorithm algorithm;
  std::uint32_t members = 0;
  std::uint32_t root = 0;
  /// The pattern goes the other way round a ring, or takes the second tree.
  bool mirrored = false;
  /// The pieces that follow one another, where the pattern `pipelines`.
  std::uint32_t segments = 1;
  /// If set, a tree joins only the first members of runs, and each run is a chain below its first.
  /// It has the first member of each run, and then the member count.
  std::shared_ptr<const std::vector<std::uint32_t>> runs;
  /// An in-network reduction is done by a tree of switches. Each sums what comes up to it and
  /// copies what comes down, so that the buffer crosses each cut of the tree once each way. A ring
  /// in the network's order does the same, so every message is routed as if to the sender's
  /// neighbour on that ring.
  bool tiered = false;
  friend auto operator<=>(const PatternUse&, const PatternUse&) = default;
};

/// The algorithm itself if it can do `kind`, and otherwise the nearest one that can.
[[nodiscard]] Algorithm suited_to(CollectiveKind kind, Algorithm algorithm);

/// Whether the pattern passes the whole buffer from member to member, so that it gains from
/// segments.
[[nodiscard]] bool pipelines(CollectiveKind kind, Pattern pattern);

/// Whether the kind is a broadcast or a reduce, in which no member has only a share of the buffer.
[[nodiscard]] constexpr bool sends_whole_buffer(CollectiveKind kind) {
  return kind == CollectiveKind::broadcast || kind == CollectiveKind::reduce;
}

/// If each round of the pattern is one block from every member to every other, an entry for each
/// round that says whether its receivers reduce. Empty for other patterns. It lists no messages,
/// and so has no limit on the members.
[[nodiscard]] std::vector<bool> all_pairs_rounds(const PatternUse& use);

/// What a member's links carry for each byte of the pattern's messages. It is 1 unless a switch
/// merges them: an all-reduce of S then puts (1 + 1/p) S on each, and not 2 (1 - 1/p) S.
[[nodiscard]] double link_load(const PatternUse& use);

/// Gives a pattern's rounds, for any member count from 2. Refuses one with too many messages to
/// hold.
[[nodiscard]] Rounds expand(const PatternUse& use);

/// Adds to the blocks of memory that a member reads and writes to reduce what one round brings it:
/// each incoming block once, and its own read and written. For one message, three times its size.
inline void add_reduction_traffic(std::int64_t& traffic, const Message& message) {
  if (message.reduces) traffic += message.blocks.count * (traffic == 0 ? 3 : 1);
}

/// The reduction traffic of the round's member that has the most.
[[nodiscard]] std::int64_t most_reduction_traffic(const Round& round);

}  // namespace astra::collectives
