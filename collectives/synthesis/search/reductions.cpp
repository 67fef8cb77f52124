#include "collectives/synthesis/search/reductions.hpp"

#include <algorithm>
#include <utility>

#include "collectives/synthesis/search/list_schedule.hpp"

namespace astra::synthesis {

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

Overlapper::Overlapper(const LinkModel& model, const Timetable& all_reduce)
    : model_{model}, original_{all_reduce} {
  // By chunk and member: the move that takes its partial sum away, and the one that brings the
  // whole.
  const std::vector<Move>& moves = all_reduce.moves;
  std::vector<std::uint32_t> leaving(std::size_t{all_reduce.task.blocks()} * model.members, kNone);
  std::vector<std::uint32_t> bringing = leaving;
  const auto cell = [&](const Move& move, std::uint32_t TimedLink::* end) {
    return (std::size_t{move.chunk} * model.members) + model.links[move.link].*end;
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
  order_ = {size32(moves), edges};
}

std::vector<Move> Overlapper::overlap(double stagger, Random random) const {
  const Task& task = original_.task;
  // Each wave has one chunk of every owner, so that it loads the links as the whole does.
  std::vector<double> delays(task.blocks());
  for (std::uint32_t chunk = 0; chunk < delays.size(); ++chunk) {
    delays[chunk] = stagger * ((chunk % task.chunks_each) + random.uniform()) / task.chunks_each;
  }
  const double length = to_seconds(original_.makespan());
  std::vector<float> priorities(original_.moves.size());
  std::ranges::transform(original_.moves, priorities.begin(), [&](const Move& move) {
    return static_cast<float>(delays[move.chunk] + (to_seconds(move.start) / length));
  });
  return list_schedule(model_, original_.moves, order_, priorities);
}

}  // namespace astra::synthesis
