#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

namespace astra::collectives::synthesis {

constexpr auto kKinds = std::to_array<Named<CollectiveKind>>({
    {"all-gather", CollectiveKind::all_gather},
    {"reduce-scatter", CollectiveKind::reduce_scatter},
    {"all-reduce", CollectiveKind::all_reduce},
    {"all-to-all", CollectiveKind::all_to_all},
    {"broadcast", CollectiveKind::broadcast},
});

/// The most moves of one timetable. It takes about 4 GB to verify that many.
constexpr std::int64_t kMaxMoves = 40'000'000;
constexpr std::uint32_t kMaxMembers = 16'384;

/// A collective in chunks. With N members and K chunks each, chunk c belongs to member c / K. A
/// broadcast has only the root's K. In an all-to-all, chunk (s N + d) K + k goes from s to d.
struct Task {
  CollectiveKind kind = CollectiveKind::all_gather;
  std::uint32_t members = 0;
  std::uint32_t chunks_each = 1;
  std::uint32_t root = 0;

  /// The chunks in one member's whole buffer.
  [[nodiscard]] std::uint32_t blocks() const {
    return kind == CollectiveKind::broadcast ? chunks_each : members * chunks_each;
  }
  /// The member that a chunk starts at or, if it is reduced, is summed at.
  [[nodiscard]] std::uint32_t owner(std::uint32_t chunk) const {
    if (kind == CollectiveKind::broadcast) return root;
    return chunk / (kind == CollectiveKind::all_to_all ? blocks() : chunks_each);
  }
};

/// A one-way link between two members. It carries one chunk at a time.
struct TimedLink {
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  Time duration{};  ///< The time for one chunk, latency included.
};

/// One chunk on one link.
struct Move {
  Time start{};
  std::uint32_t chunk = 0;
  std::uint32_t link : 31 = 0;
  std::uint32_t reduces : 1 = 0;  ///< The receiver adds the chunk to its own.
};

/// Which chunk takes which link when.
struct Timetable {
  Task task;
  std::vector<TimedLink> links;
  std::vector<Move> moves;  ///< Sorted by start.

  [[nodiscard]] Time end(const Move& move) const { return move.start + links[move.link].duration; }
  [[nodiscard]] Time makespan() const;
};

/// Sorts by start, and keeps the order of ties.
void sort_moves(std::vector<Move>& moves);

/// Where the moves of a timetable read and write in their members' memories. Only an all-to-all
/// has an output apart from its input, and after that scratch for the chunks that pass through.
class Addresses {
 public:
  struct Pair {
    std::uint32_t from = 0;
    std::uint32_t into = 0;
  };

  explicit Addresses(const Timetable& timetable);

  [[nodiscard]] Pair of(std::uint32_t move) const {
    const std::uint32_t chunk = timetable_.moves[move].chunk;
    return pairs_.empty() ? Pair{chunk, chunk} : pairs_[move];
  }
  [[nodiscard]] std::uint32_t output() const { return output_; }
  [[nodiscard]] std::uint32_t scratch() const { return output_ + timetable_.task.blocks(); }
  /// The blocks of memory of the member that needs the most.
  [[nodiscard]] std::uint32_t blocks() const { return blocks_; }

 private:
  const Timetable& timetable_;
  std::vector<Pair> pairs_;
  std::uint32_t output_ = 0;
  std::uint32_t blocks_ = 0;
};

}  // namespace astra::collectives::synthesis
