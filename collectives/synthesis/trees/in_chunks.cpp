#include <algorithm>
#include <map>
#include <utility>

#include "collectives/synthesis/trees/forest.hpp"

namespace astra::collectives::synthesis {
namespace {

constexpr std::uint32_t kMostChunksEach = 64;
/// More chunks fill the pipeline sooner, and take longer to play.
constexpr double kMostMovesWanted = 1 << 18;

/// Writes the moves of chunks along trees. A chunk crosses one edge in each slot.
class ChunkWriter {
 public:
  ChunkWriter(const Forest& forest, const Task& task) : forest_{forest}, timetable_{task} {}

  /// `chunk` is the one for member 0 in an all-to-all.
  void add(const Forest::Tree& tree, std::uint32_t chunk, std::uint32_t slot) {
    const std::vector<Place> sums = places(tree, true);
    slot += std::ranges::max(sums, {}, &Place::depth).depth;
    const std::vector<Place> sends = places(tree, false);
    const bool scatters = forest_.kind == CollectiveKind::all_to_all;
    for (std::uint32_t member = 0; member < forest_.members; ++member) {
      if (sums[member].depth > 0) {
        move(member, sums[member].parent, chunk, slot - sums[member].depth, true);
      }
      const std::uint32_t own = chunk + (scatters ? member * timetable_.task.chunks_each : 0);
      for (std::uint32_t at = member; sends[at].depth > 0; at = sends[at].parent) {
        move(sends[at].parent, at, own, slot + sends[at].depth - 1, false);
        if (!scatters) break;
      }
    }
  }

  [[nodiscard]] Timetable finish() && {
    sort_moves(timetable_.moves);
    return std::move(timetable_);
  }

 private:
  /// A vertex's parent and depth in a tree, where switches do not count.
  struct Place {
    std::uint32_t parent = 0;
    std::uint32_t depth = 0;
  };

  [[nodiscard]] std::vector<Place> places(const Forest::Tree& tree, bool inward) const {
    std::vector<Place> all(forest_.vertices);
    for (const std::uint32_t index : inward ? tree.inward : tree.outward) {
      const Forest::Edge& edge = forest_.edges[index];
      const std::uint32_t nearer = inward ? edge.to : edge.from;
      all[inward ? edge.from : edge.to] =
          nearer < forest_.members ? Place{nearer, all[nearer].depth + 1} : all[nearer];
    }
    return all;
  }

  void move(std::uint32_t from, std::uint32_t to, std::uint32_t chunk, std::uint32_t slot,
            bool reduces) {
    const auto [link, is_new] = links_.try_emplace({from, to}, size32(links_));
    if (is_new) timetable_.links.push_back({from, to, 1ns});
    timetable_.moves.push_back({.start = 1ns * slot,
                                .chunk = chunk,
                                .link = link->second & 0x7fff'ffffU,
                                .reduces = reduces ? 1U : 0U});
  }

  const Forest& forest_;
  Timetable timetable_;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> links_;
};

/// The tree of each of `count` chunks: that which is farthest behind its share, or each in turn.
std::vector<const Forest::Tree*> deal(const std::vector<const Forest::Tree*>& trees,
                                      std::uint32_t count, bool in_turn) {
  double whole = 0;
  for (const Forest::Tree* tree : trees) whole += tree->share;
  std::vector<double> owed(trees.size());
  std::vector<const Forest::Tree*> dealt;
  dealt.reserve(count);
  for (std::uint32_t chunk = 0; chunk < count; ++chunk) {
    std::size_t next = chunk % trees.size();
    if (!in_turn) {
      for (std::size_t tree = 0; tree < trees.size(); ++tree) owed[tree] += trees[tree]->share;
      next = static_cast<std::size_t>(std::ranges::max_element(owed) - owed.begin());
      owed[next] -= whole;
    }
    dealt.push_back(trees[next]);
  }
  return dealt;
}

}  // namespace

Timetable in_chunks(const Forest& forest, bool each_tree) {
  using enum CollectiveKind;
  const bool is_one_buffer = forest.kind == all_reduce || forest.kind == broadcast;
  std::vector<std::vector<const Forest::Tree*>> by_owner(is_one_buffer ? 1 : forest.members);
  std::uint32_t most_trees = 0;
  for (const Forest::Tree& tree : forest.trees) {
    std::vector<const Forest::Tree*>& trees = by_owner[is_one_buffer ? 0 : tree.root];
    trees.push_back(&tree);
    most_trees = std::max(most_trees, size32(trees));
  }
  Task task{.kind = forest.kind,
            .members = forest.members,
            .root = has_root(forest.kind) ? forest.trees.front().root : 0};
  // An owner's chunks for each of `chunks_each`.
  const std::uint32_t owned = is_one_buffer ? task.blocks() : 1;
  // Trees share the links only if several of them have a chunk in one slot.
  const std::uint32_t abreast = forest.kind == broadcast ? std::min(most_trees, 16U) : owned;
  const double moves = (forest.kind == all_reduce ? 2.0 : 1.0) * task.blocks() * forest.members;
  const double most = kMostChunksEach * (forest.kind == broadcast ? 4.0 : 1.0);
  task.chunks_each =
      each_tree ? (most_trees + owned - 1) / owned
                : static_cast<std::uint32_t>(std::clamp(kMostMovesWanted / moves, 1.0, most));

  ChunkWriter writer{forest, task};
  const std::uint32_t stride = forest.kind == all_to_all ? task.blocks() : task.chunks_each;
  for (std::uint32_t owner = 0; owner < by_owner.size(); ++owner) {
    const auto dealt = deal(by_owner[owner], task.chunks_each * owned, each_tree);
    for (std::uint32_t nth = 0; nth < dealt.size(); ++nth) {
      writer.add(*dealt[nth], (owner * stride) + nth, nth / abreast);
    }
  }
  return std::move(writer).finish();
}

}  // namespace astra::collectives::synthesis
