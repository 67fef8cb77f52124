#include "workloads/transformer/step/paired_passes.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>

namespace astra::workloads {
namespace {

using Actions = std::span<const OpSequence::Action>;
using ActionKind = OpSequence::Action::Kind;

bool starts_all_to_all(const OpSequence::Action& action) {
  const CommOp& comm_op = action.comm_op;
  return action.kind == ActionKind::start && kind_of(comm_op.partner) == OpKind::collective &&
         (traits_of(comm_op.partner).axis == ParallelAxis::expert ||
          comm_op.collective == CollectiveKind::all_to_all);
}

/// How many of the first actions start all-to-alls and wait for them, with nothing in between.
std::size_t waiting_length(Actions actions) {
  std::size_t length = 0;
  for (std::size_t index = 0; index < actions.size(); ++index) {
    if (starts_all_to_all(actions[index])) continue;
    if (actions[index].kind != ActionKind::finish || index == length) break;
    length = index + 1;
  }
  return length;
}

/// Takes from `rest` the actions up to its next wait for all-to-alls, and those of that wait.
std::pair<Actions, Actions> take_turn(Actions& rest) {
  std::size_t work = 0;
  while (work < rest.size() && ((work > 0 && rest[work - 1].kind == ActionKind::start) ||
                                waiting_length(rest.subspan(work)) == 0)) {
    ++work;
  }
  const std::pair turn{rest.first(work), rest.subspan(work, waiting_length(rest.subspan(work)))};
  rest = rest.subspan(work + turn.second.size());
  return turn;
}

/// Starts the communication ops of a wait, each after those that the pass would have waited for.
/// Returns the last ones.
StepWriter::Ops start_in_order(Actions waiting, StepWriter& out) {
  StepWriter::Ops ended;
  StepWriter::Ops started;
  for (const OpSequence::Action& action : waiting) {
    if (action.kind == ActionKind::start) {
      out.start(action.comm_op, started, ended);
    } else {
      ended = std::exchange(started, {});
    }
  }
  return ended;
}

}  // namespace

bool waits_for_all_to_all(const OpSequence& pass) {
  Actions rest = pass.actions();
  return !take_turn(rest).second.empty();
}

void play_together(const OpSequence& forward, const OpSequence& backward, StepWriter& out) {
  std::array passes{std::pair{backward.actions(), kBackwardPhase},
                    std::pair{forward.actions(), kForwardPhase}};
  StepWriter::Ops in_flight;
  for (; !passes[0].first.empty() || !passes[1].first.empty(); std::swap(passes[0], passes[1])) {
    const auto [work, waiting] = take_turn(passes[0].first);
    out.begin(passes[0].second);
    for (const OpSequence::Action& action : work) {
      // The members of a group must all start its collectives in one order.
      if (starts_all_to_all(action)) out.finish(in_flight);
      out.play(action);
    }
    out.finish(in_flight);
    in_flight = start_in_order(waiting, out);
  }
  out.finish(in_flight);
}

void play_without_waits(const OpSequence& pass, StepWriter& out) {
  for (Actions rest = pass.actions(); !rest.empty();) {
    for (const OpSequence::Action& action : take_turn(rest).first) out.play(action);
  }
}

}  // namespace astra::workloads
