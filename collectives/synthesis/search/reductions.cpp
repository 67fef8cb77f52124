#include "collectives/synthesis/search/reductions.hpp"

#include <algorithm>
#include <array>
#include <utility>

#include "collectives/synthesis/search/balance.hpp"

namespace astra::collectives::synthesis {
namespace {

/// A chunk on its way from the root of a tree to all, with no other in its way.
void add_lone_chunk(const LinkModel& model, const LoadedTree& tree, std::uint32_t chunk,
                    std::uint32_t root, std::vector<Move>& moves) {
  const auto pass_on = [&](std::uint32_t member, Time now) {
    for (const std::uint32_t link : model.out_of[member]) {
      if (tree.last_link[model.links[link].dst] != link) continue;
      moves.push_back({now, chunk, link & 0x7fff'ffffU});
    }
  };
  std::size_t next = moves.size();
  for (pass_on(root, {}); next < moves.size(); ++next) {
    const TimedLink& link = model.links[moves[next].link];
    pass_on(link.dst, moves[next].start + link.duration);
  }
}

/// What each move of an all-reduce waits for.
std::vector<Dependencies::Edge> order_of_sums(const Timetable& all_reduce) {
  // By chunk and member: the move that takes its partial sum away, and the one that brings the
  // whole.
  const std::vector<Move>& moves = all_reduce.moves;
  std::vector<std::uint32_t> leaving(
      std::size_t{all_reduce.task.blocks()} * all_reduce.task.members, kNone);
  std::vector<std::uint32_t> bringing = leaving;
  const auto cell = [&](const Move& move, std::uint32_t TimedLink::* end) {
    return (std::size_t{move.chunk} * all_reduce.task.members) + all_reduce.links[move.link].*end;
  };
  for (std::uint32_t index = 0; index < moves.size(); ++index) {
    const Move& move = moves[index];
    (move.reduces != 0 ? leaving[cell(move, &TimedLink::src)]
                       : bringing[cell(move, &TimedLink::dst)]) = index;
  }

  std::vector<Dependencies::Edge> edges;
  std::vector<std::vector<std::uint32_t>> last_terms(all_reduce.task.blocks());
  for (std::uint32_t index = 0; index < moves.size(); ++index) {
    const Move& move = moves[index];
    if (move.reduces != 0) {
      const std::uint32_t onward = leaving[cell(move, &TimedLink::dst)];
      if (onward == kNone) last_terms[move.chunk].push_back(index);
      if (onward != kNone) edges.push_back({index, onward});
    } else if (const std::uint32_t source = bringing[cell(move, &TimedLink::src)];
               source != kNone) {
      edges.push_back({source, index});
    } else {
      for (const std::uint32_t term : last_terms[move.chunk]) edges.push_back({term, index});
    }
  }
  return edges;
}

}  // namespace

void reverse_in_time(Timetable& timetable) {
  const Time makespan = timetable.makespan();
  for (Move& move : timetable.moves) {
    move.start = makespan - timetable.end(move);
    move.reduces = 1;
  }
  for (TimedLink& link : timetable.links) std::swap(link.src, link.dst);
  std::ranges::reverse(timetable.moves);
  sort_moves(timetable.moves);
  timetable.task.kind = CollectiveKind::reduce_scatter;
}

Timetable one_after_the_other(Timetable scatter, const Timetable& gather) {
  const Time middle = scatter.makespan();
  static_cast<void>(checked_sum(middle, gather.makespan()));
  scatter.moves.reserve(scatter.moves.size() + gather.moves.size());
  for (const Move& move : gather.moves) scatter.moves.emplace_back(move).start += middle;
  scatter.task.kind = CollectiveKind::all_reduce;
  return scatter;
}

Timetable pack_trees(const LinkModel& model, const Task& task, double discount,
                     std::uint32_t rounds, Random& random) {
  // Tree 2 c sums chunk c, against the direction of its links, and tree 2 c + 1 spreads it.
  const std::array ways{model.reversed(), model};
  const auto grow = [&](std::uint32_t tree, std::span<const std::int64_t> prices) {
    return LoadedTree{
        cheapest_paths(ways[tree % 2], task.owner(tree / 2), prices, discount).last_link,
        std::vector<std::uint32_t>(task.members, 1)};
  };
  const std::vector<LoadedTree> trees =
      balanced_trees(model, 2 * task.blocks(), grow, rounds, random);
  std::array halves{Timetable{task, ways[0].links}, Timetable{task, ways[1].links}};
  for (std::uint32_t tree = 0; tree < trees.size(); ++tree) {
    add_lone_chunk(ways[tree % 2], trees[tree], tree / 2, task.owner(tree / 2),
                   halves[tree % 2].moves);
  }
  reverse_in_time(halves[0]);
  sort_moves(halves[1].moves);
  return one_after_the_other(std::move(halves[0]), halves[1]);
}

Untimed overlapped(const Timetable& all_reduce, double stagger, Random& random) {
  const Task& task = all_reduce.task;
  // Each wave has one chunk of every owner, so that it loads the links as the whole does.
  std::vector<double> delays(task.blocks());
  for (std::uint32_t chunk = 0; chunk < delays.size(); ++chunk) {
    delays[chunk] = stagger * ((chunk % task.chunks_each) + random.uniform()) / task.chunks_each;
  }
  const double length = to_seconds(all_reduce.makespan());
  std::vector<float> priorities(all_reduce.moves.size());
  std::ranges::transform(all_reduce.moves, priorities.begin(), [&](const Move& move) {
    return static_cast<float>(delays[move.chunk] + (to_seconds(move.start) / length));
  });
  return {all_reduce.moves, order_of_sums(all_reduce), std::move(priorities)};
}

}  // namespace astra::collectives::synthesis
