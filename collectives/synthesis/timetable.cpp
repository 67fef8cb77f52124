#include "collectives/synthesis/timetable.hpp"

#include <algorithm>

namespace astra::collectives::synthesis {

Time Timetable::makespan() const {
  Time last{};
  for (const Move& move : moves) last = std::max(last, end(move));
  return last;
}

void sort_moves(std::vector<Move>& moves) {
  if (!std::ranges::is_sorted(moves, {}, &Move::start)) {
    std::ranges::stable_sort(moves, {}, &Move::start);
  }
}

Addresses::Addresses(const Timetable& timetable)
    : timetable_{timetable}, blocks_{timetable.task.blocks()} {
  const Task& task = timetable.task;
  if (task.kind != CollectiveKind::all_to_all) return;
  output_ = task.blocks();

  struct Whereabouts {
    std::uint32_t member = 0;
    std::uint32_t block = 0;
  };
  std::vector<Whereabouts> chunks(std::size_t{task.members} * task.blocks());
  for (std::uint32_t chunk = 0; chunk < chunks.size(); ++chunk) {
    chunks[chunk] = {task.owner(chunk), chunk % task.blocks()};
  }
  std::vector<std::uint32_t> next_scratch(task.members, scratch());
  pairs_.reserve(timetable.moves.size());
  for (const Move& move : timetable.moves) {
    const TimedLink& link = timetable.links[move.link];
    Whereabouts& chunk = chunks[move.chunk];
    const bool is_home = link.dst == move.chunk % task.blocks() / task.chunks_each;
    const std::uint32_t into = is_home ? output_ + (task.owner(move.chunk) * task.chunks_each) +
                                             (move.chunk % task.chunks_each)
                                       : next_scratch[link.dst]++;
    // A sender that lacks the chunk reads a block that nothing writes, which the verifier finds.
    pairs_.push_back({chunk.member == link.src ? chunk.block : next_scratch[link.src]++, into});
    chunk = {link.dst, into};
  }
  blocks_ = std::ranges::max(next_scratch);
}

}  // namespace astra::collectives::synthesis
