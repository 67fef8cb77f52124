#include "collectives/verifier.hpp"

#include <algorithm>
#include <stdexcept>

#include <boost/dynamic_bitset.hpp>
#include <fmt/core.h>

// The proof has two levels: each phase's steps do what its kind says, and the kinds of a lane's
// phases add up to the collective.

namespace astra {
namespace {

/// The members whose input a block is made of. Empty where a member does not hold the block.
using Origins = boost::dynamic_bitset<>;
/// By member and block.
using Buffers = std::vector<std::vector<Origins>>;

class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

Origins only(std::uint32_t member, std::uint32_t members) {
  return std::move(Origins{members}.set(member));
}

bool starts_at_root(CollectiveKind kind) {
  return kind == CollectiveKind::broadcast || kind == CollectiveKind::scatter;
}
bool starts_spread(CollectiveKind kind) {
  return kind == CollectiveKind::all_gather || kind == CollectiveKind::gather;
}
bool ends_at_root(CollectiveKind kind) {
  return kind == CollectiveKind::reduce || kind == CollectiveKind::gather;
}
bool ends_spread(CollectiveKind kind) {
  return kind == CollectiveKind::reduce_scatter || kind == CollectiveKind::all_to_all ||
         kind == CollectiveKind::scatter;
}

Buffers inputs(CollectiveKind kind, std::uint32_t members, std::size_t blocks, std::uint32_t root) {
  Buffers buffers(members, std::vector<Origins>(blocks, Origins{members}));
  for (std::uint32_t member = 0; member < members; ++member) {
    if (starts_at_root(kind) && member != root) continue;
    for (std::size_t block = 0; block < blocks; ++block) {
      if (!starts_spread(kind) || block == member) buffers[member][block].set(member);
    }
  }
  return buffers;
}

void check_outputs(CollectiveKind kind, const Buffers& buffers, std::uint32_t root) {
  const std::uint32_t members = size32(buffers);
  for (std::uint32_t member = 0; member < members; ++member) {
    if (ends_at_root(kind) && member != root) continue;
    for (std::uint32_t block = 0; block < buffers[member].size(); ++block) {
      if (ends_spread(kind) && block != member) continue;
      Origins wanted = ~Origins{members};
      if (starts_at_root(kind)) wanted = only(root, members);
      if (starts_spread(kind)) wanted = only(block, members);
      if (buffers[member][block] != wanted) {
        throw Fault{fmt::format("member {} ends with the wrong data in block {}", member, block)};
      }
    }
  }
}

void combine(Origins& into, const Origins& other) {
  if (into.intersects(other)) throw Fault{"some data is counted twice"};
  into |= other;
}

/// Runs the steps of one phase, in any order that they allow.
class StepRun {
 public:
  StepRun(const StepGraph& graph, const PatternUse& use)
      : graph_{graph}, use_{use}, states_(graph.steps.size()) {
    if (!graph.imported) {
      buffers_ = inputs(use.kind, graph.members, static_cast<std::size_t>(graph.blocks), use.root);
    }
    for (std::uint32_t step = 0; step < states_.size(); ++step) {
      states_[step].waits = graph.order.waits()[step];
      for (const StepGraph::Send& send : graph.steps[step].sends) ++states_[send.step].expected;
      work_.push_back(step);
    }
  }

  void check() {
    while (!work_.empty()) {
      const std::uint32_t step = work_.back();
      work_.pop_back();
      advance(step);
    }
    for (std::uint32_t step = 0; step < states_.size(); ++step) {
      if (states_[step].waits == 0 && states_[step].repetition < graph_.steps[step].repeat) {
        throw Fault{fmt::format("member {} waits for a message that is never sent",
                                graph_.steps[step].member)};
      }
    }
    if (!graph_.imported) check_outputs(use_.kind, buffers_, use_.root);
  }

 private:
  struct Parcel {
    std::vector<std::pair<std::size_t, Origins>> blocks;
    bool reduces;
  };
  struct State {
    std::uint32_t waits = 0;
    std::uint32_t expected = 0;
    std::uint32_t repetition = 0;
    bool has_sent = false;
    std::vector<Parcel> inbox;
  };

  void advance(std::uint32_t index) {
    const StepGraph::Step& step = graph_.steps[index];
    State& state = states_[index];
    while (state.waits == 0 && state.repetition < step.repeat) {
      if (!state.has_sent) {
        for (const StepGraph::Send& send : step.sends) {
          states_[send.step].inbox.push_back(pack(step, send, state.repetition));
          work_.push_back(send.step);
        }
      }
      state.has_sent = state.inbox.size() < state.expected;
      if (state.has_sent) return;
      for (std::uint32_t taken = 0; taken < state.expected; ++taken) {
        unpack(step.member, state.inbox[taken]);
      }
      state.inbox.erase(state.inbox.begin(), state.inbox.begin() + state.expected);
      if (++state.repetition < step.repeat) continue;
      for (const std::uint32_t next : graph_.order.successors(index)) {
        if (--states_[next].waits == 0) work_.push_back(next);
      }
    }
  }

  [[nodiscard]] Parcel pack(const StepGraph::Step& step, const StepGraph::Send& send,
                            std::uint32_t repetition) const {
    Parcel parcel{{}, send.reduces};
    for (std::int64_t index = 0; !graph_.imported && index < send.blocks.count; ++index) {
      const std::int64_t place =
          send.blocks.first + (index * send.blocks.stride) + (repetition * step.shift);
      const auto block =
          static_cast<std::size_t>(((place % graph_.blocks) + graph_.blocks) % graph_.blocks);
      const Origins& origins = buffers_[step.member][block];
      if (origins.none() || (use_.kind == CollectiveKind::all_to_all && origins.count() > 1)) {
        throw Fault{fmt::format("member {} sends block {} without holding it", step.member, block)};
      }
      parcel.blocks.emplace_back(block, origins);
    }
    return parcel;
  }

  // An all-to-all's block collects all that has reached its owner, without any being reduced.
  void unpack(std::uint32_t member, const Parcel& parcel) {
    for (const auto& [block, origins] : parcel.blocks) {
      if (parcel.reduces || (use_.kind == CollectiveKind::all_to_all && block == member)) {
        combine(buffers_[member][block], origins);
      } else {
        buffers_[member][block] = origins;
      }
    }
  }

  const StepGraph& graph_;
  const PatternUse& use_;
  std::vector<State> states_;
  std::vector<std::uint32_t> work_;
  Buffers buffers_;
};

/// Does to one line what the phase's kind means. Returns how many blocks its whole buffer has.
std::int64_t apply_to_line(const Grid& grid, const Phase& phase, std::uint32_t first,
                           Buffers& buffers) {
  const CollectiveKind kind = phase.pattern.kind;
  const std::uint32_t stride = grid.stride(phase.side);
  const std::uint32_t length = grid.sides[phase.side];
  std::int64_t pieces = 0;
  for (std::uint32_t block = 0; block < grid.members(); ++block) {
    Origins all{grid.members()};
    for (std::uint32_t place = 0; place < length; ++place) {
      if (starts_at_root(kind) && place != phase.pattern.root) continue;
      combine(all, buffers[first + (place * stride)][block]);
    }
    pieces += kind == CollectiveKind::all_to_all ? static_cast<std::int64_t>(all.count())
                                                 : static_cast<std::int64_t>(all.any());
    for (std::uint32_t place = 0; place < length; ++place) {
      const bool keeps = ends_at_root(kind)
                             ? place == phase.pattern.root
                             : !ends_spread(kind) || place == grid.coordinate(block, phase.side);
      buffers[first + (place * stride)][block] = keeps ? all : Origins{grid.members()};
    }
  }
  return kind == CollectiveKind::all_to_all ? pieces / length : pieces;
}

void check_lane(const Schedule& schedule, const Lane& lane) {
  const std::uint32_t members = schedule.grid.members();
  Buffers buffers = inputs(schedule.kind, members, members, schedule.root);
  for (const std::uint32_t index : lane.phases) {
    const Phase& phase = schedule.phases[index];
    for (const std::uint32_t first : schedule.lines(phase)) {
      const std::int64_t blocks = apply_to_line(schedule.grid, phase, first, buffers);
      if (phase.size < share_of(lane.size, blocks, members)) {
        throw Fault{fmt::format("phase {} is too small for the data that it moves", index)};
      }
    }
  }
  check_outputs(schedule.kind, buffers, schedule.root);
}

}  // namespace

std::optional<std::string> find_fault(const Schedule& schedule) {
  try {
    bool imported = false;
    for (const Phase& phase : schedule.phases) {
      const StepGraph steps = phase.steps ? *phase.steps : to_steps(expand(phase.pattern));
      StepRun{steps, phase.pattern}.check();
      imported = imported || steps.imported;
    }
    Bytes covered;
    for (const Lane& lane : schedule.lanes) {
      if (!imported) check_lane(schedule, lane);
      covered = covered + lane.size;
    }
    if (covered < schedule.size) return "the lanes do not cover the buffer";
    return std::nullopt;
  } catch (const Fault& fault) {
    return fault.what();
  }
}

}  // namespace astra
