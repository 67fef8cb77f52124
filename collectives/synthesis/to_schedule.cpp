#include "collectives/synthesis/to_schedule.hpp"

#include <algorithm>
#include <numeric>
#include <span>
#include <utility>

#include "collectives/verifier.hpp"

namespace astra::collectives::synthesis {
namespace {

/// The moves that have each member at one of their ends, in order of start.
class MovesByMember {
 public:
  MovesByMember(const Timetable& timetable, std::uint32_t TimedLink::* end)
      : first_(timetable.task.members + 1), moves_(timetable.moves.size()) {
    for (const Move& move : timetable.moves) ++first_[timetable.links[move.link].*end];
    std::inclusive_scan(first_.begin(), first_.end(), first_.begin());
    for (std::uint32_t move = size32(moves_); move-- > 0;) {
      moves_[--first_[timetable.links[timetable.moves[move].link].*end]] = move;
    }
  }

  [[nodiscard]] std::span<const std::uint32_t> of(std::uint32_t member) const {
    return {moves_.data() + first_[member], moves_.data() + first_[member + 1]};
  }

 private:
  std::vector<std::uint32_t> first_;
  std::vector<std::uint32_t> moves_;
};

/// Gives each member one chain of steps. A step holds all the sends up to the next one that needs
/// an arrival, which takes a sixth of the memory of a step for each send and each receive.
class ChainBuilder {
 public:
  explicit ChainBuilder(const Timetable& timetable)
      : timetable_{timetable},
        addresses_{timetable},
        graph_{.members = timetable.task.members,
               .blocks = timetable.task.blocks(),
               .memory = {{addresses_.blocks(), addresses_.output()}}},
        waiting_step_(timetable.moves.size(), kNone),
        last_arrival_(addresses_.blocks(), kNone) {}

  StepGraph build() && {
    add_chains();
    std::vector<Dependencies::Edge> edges;
    edges.reserve(graph_.steps.size());
    for (std::uint32_t index = 0; index < graph_.steps.size(); ++index) {
      StepGraph::Step& step = graph_.steps[index];
      for (StepGraph::Send& send : step.sends) send.step = waiting_step_[send.step];
      if (index > 0 && graph_.steps[index - 1].member == step.member) {
        edges.push_back({index - 1, index});
      }
    }
    graph_.order = {size32(graph_.steps), edges};
    return std::move(graph_);
  }

 private:
  struct Arrival {
    Time end{};
    std::uint32_t move = 0;
    std::uint32_t earlier = kNone;  ///< The arrival before it at the same block.
    bool reduces = false;
    bool awaited = false;
  };

  void add_chains() {
    const MovesByMember sends{timetable_, &TimedLink::src};
    const MovesByMember receives{timetable_, &TimedLink::dst};
    for (std::uint32_t member = 0; member < graph_.members; ++member) {
      note_arrivals(receives.of(member));
      add_chain(member, sends.of(member));
    }
  }

  void note_arrivals(std::span<const std::uint32_t> moves) {
    arrivals_.clear();
    std::ranges::fill(last_arrival_, kNone);
    for (const std::uint32_t index : moves) {
      const Move& move = timetable_.moves[index];
      const std::uint32_t earlier =
          std::exchange(last_arrival_[addresses_.of(index).into], size32(arrivals_));
      arrivals_.push_back({timetable_.end(move), index, earlier, move.reduces != 0});
    }
  }

  void add_chain(std::uint32_t member, std::span<const std::uint32_t> moves) {
    graph_.steps.push_back({member});
    if (addresses_.output() > 0) {
      const std::uint32_t count = timetable_.task.chunks_each;
      graph_.copies.push_back({.step = size32(graph_.steps) - 1,
                               .from = member * count,
                               .into = addresses_.output() + (member * count),
                               .count = count});
    }
    while (!moves.empty()) {
      const Time now = timetable_.moves[moves.front()].start;
      std::size_t together = 0;
      bool waits = false;
      for (; together < moves.size() && timetable_.moves[moves[together]].start == now;
           ++together) {
        waits = await_block(addresses_.of(moves[together]).from, now) || waits;
      }
      if (waits) {
        close_step();
        graph_.steps.push_back({member});
      }
      for (const std::uint32_t move : moves.first(together)) {
        const auto [from, into] = addresses_.of(move);
        // The send's `step` holds its move until every receiver has its steps.
        sends_.push_back({.step = move,
                          .blocks = {.first = from},
                          .reduces = timetable_.moves[move].reduces != 0,
                          .into = into});
      }
      moves = moves.subspan(together);
    }
    for (Arrival& arrival : arrivals_) {
      if (!arrival.awaited) await(arrival);
    }
    close_step();
    graph_.steps.back().acknowledged = true;
  }

  /// Makes the newest step wait for the block's arrivals so far, and returns whether there were any
  /// new ones.
  bool await_block(std::uint32_t block, Time now) {
    bool more = false;
    for (std::uint32_t at = last_arrival_[block]; at != kNone; at = arrivals_[at].earlier) {
      if (arrivals_[at].awaited || arrivals_[at].end > now) continue;
      await(arrivals_[at]);
      more = true;
    }
    return more;
  }

  void await(Arrival& arrival) {
    arrival.awaited = true;
    waiting_step_[arrival.move] = size32(graph_.steps) - 1;
    add_reduction_traffic(graph_.steps.back().reduction_traffic, {.reduces = arrival.reduces});
  }

  void close_step() {
    graph_.steps.back().sends = sends_;
    sends_.clear();
  }

  const Timetable& timetable_;
  Addresses addresses_;
  StepGraph graph_;
  std::vector<std::uint32_t> waiting_step_;  ///< By move.
  // These three are of the member whose chain is being built.
  std::vector<Arrival> arrivals_;
  std::vector<std::uint32_t> last_arrival_;  ///< By block.
  std::vector<StepGraph::Send> sends_;
};

}  // namespace

Schedule ExplicitCollective::schedule(Bytes size) const {
  Schedule made = make_schedule(kind, size, steps);
  made.root = root;
  made.phases.front().pattern.root = root;
  return made;
}

std::optional<std::string> ExplicitCollective::fault() const {
  return find_fault(schedule(Bytes{steps->blocks}));
}

ExplicitCollective to_explicit(const Timetable& timetable) {
  return {timetable.task.kind, timetable.task.root,
          std::make_shared<const StepGraph>(ChainBuilder{timetable}.build())};
}

}  // namespace astra::collectives::synthesis
