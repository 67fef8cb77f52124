#include "collectives/verifier.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

#include <fmt/core.h>

#include "astra_core/hash.hpp"

// The proof has two levels: each phase's steps do what its kind says, and the kinds of a lane's
// phases add up to the collective.

namespace astra::collectives {
namespace {

class Fault : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// A sum of input blocks: the sum of their hashes, above 16 bits that count them.
struct Symbol {
  std::uint64_t bits = 0;

  [[nodiscard]] static Symbol of_input(std::uint32_t member, std::uint32_t block) {
    return {(mix(member, block) << 16U) + 1};
  }
  /// The number of inputs in the sum, which is 0 where a member holds nothing.
  [[nodiscard]] std::uint32_t terms() const { return static_cast<std::uint16_t>(bits); }
  friend bool operator==(Symbol, Symbol) = default;
};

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

/// The memories of all the members, which start with a collective's inputs.
class Memories {
 public:
  Memories(CollectiveKind kind, std::uint32_t members, std::uint32_t blocks, std::uint32_t root,
           const std::optional<StepGraph::Memory>& memory = std::nullopt)
      : kind_{kind},
        members_{members},
        blocks_{blocks},
        root_{root},
        share_{std::max(blocks / members, 1U)},
        transposes_{kind == CollectiveKind::all_to_all && memory},
        memory_{memory.value_or(StepGraph::Memory{blocks})},
        symbols_(std::size_t{members} * memory_.blocks) {
    for (std::uint32_t member = 0; member < members; ++member) {
      if (starts_at_root(kind) && member != root) continue;
      const auto [first, end] = blocks_of(member, starts_spread(kind));
      for (std::uint32_t block = first; block < end; ++block) {
        at(member, block) = Symbol::of_input(member, block);
      }
    }
  }

  [[nodiscard]] Symbol& at(std::uint32_t member, std::uint32_t block) {
    if (block >= memory_.blocks) throw Fault{fmt::format("there is no block {}", block)};
    return symbols_[(std::size_t{member} * memory_.blocks) + block];
  }

  void add(Symbol& sum, Symbol more) const {
    if (sum.terms() + more.terms() > members_) throw Fault{"some data is counted twice"};
    sum.bits += more.bits;
  }

  void check_outputs() {
    std::vector<Symbol> results(transposes_ ? 0 : blocks_);
    for (std::uint32_t block = 0; block < results.size(); ++block) results[block] = result(block);
    for (std::uint32_t member = 0; member < members_; ++member) {
      if (ends_at_root(kind_) && member != root_) continue;
      const auto [first, end] = blocks_of(member, ends_spread(kind_) && !transposes_);
      for (std::uint32_t block = first; block < end; ++block) {
        const Symbol found = at(member, memory_.output + block);
        const Symbol wanted =
            transposes_ ? Symbol::of_input(block / share_, (member * share_) + (block % share_))
                        : results[block];
        if (found == wanted) continue;
        throw Fault{fmt::format("member {} ends with the wrong data in block {}: {}", member, block,
                                difference(found, wanted))};
      }
    }
  }

 private:
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> blocks_of(std::uint32_t member,
                                                                  bool spread) const {
    if (!spread) return {0, blocks_};
    return {member * share_, (member + 1) * share_};
  }

  [[nodiscard]] Symbol result(std::uint32_t block) const {
    if (starts_at_root(kind_)) return Symbol::of_input(root_, block);
    if (starts_spread(kind_)) return Symbol::of_input(block / share_, block);
    Symbol sum;
    for (std::uint32_t member = 0; member < members_; ++member) {
      add(sum, Symbol::of_input(member, block));
    }
    return sum;
  }

  static std::string difference(Symbol found, Symbol wanted) {
    if (found.terms() == 0) return "nothing reaches it";
    if (found.terms() == wanted.terms()) return "it is made of other blocks than it should be";
    return fmt::format("it is made of {} inputs and not of {}", found.terms(), wanted.terms());
  }

  CollectiveKind kind_;
  std::uint32_t members_;
  std::uint32_t blocks_;
  std::uint32_t root_;
  std::uint32_t share_;  ///< A member's blocks, where the buffer is spread among them.
  bool transposes_;
  StepGraph::Memory memory_;
  std::vector<Symbol> symbols_;
};

/// Runs the steps of one phase, in one of the orders that they allow.
class StepRun {
 public:
  StepRun(const StepGraph& graph, const PatternUse& use)
      : graph_{graph},
        collects_{use.kind == CollectiveKind::all_to_all && !graph.memory},
        states_(graph.steps.size()),
        work_(graph.steps.size()) {
    if (!graph.imported) {
      memories_.emplace(use.kind, graph.members, static_cast<std::uint32_t>(graph.blocks), use.root,
                        graph.memory);
    }
    for (std::uint32_t step = 0; step < states_.size(); ++step) {
      states_[step].waits = graph.order.waits()[step];
      for (const StepGraph::Send& send : graph.steps[step].sends) {
        states_[send.step].expected +=
            memories_ ? static_cast<std::uint32_t>(send.blocks.count) : 1;
      }
    }
    std::iota(work_.begin(), work_.end(), 0U);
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
    if (memories_) memories_->check_outputs();
  }

 private:
  /// One block of a message, or the whole of one that names none.
  struct Piece {
    Symbol symbol;
    std::uint32_t into = 0;
    bool reduces = false;
  };
  struct State {
    std::uint32_t waits = 0;
    std::uint32_t expected = 0;  ///< Pieces in each repetition.
    std::uint32_t repetition = 0;
    bool has_sent = false;
    std::vector<Piece> inbox;
  };

  void advance(std::uint32_t index) {
    const StepGraph::Step& step = graph_.steps[index];
    State& state = states_[index];
    while (state.waits == 0 && state.repetition < step.repeat) {
      if (!state.has_sent) {
        for (const StepGraph::Send& send : step.sends) post(step, send, state.repetition);
      }
      state.has_sent = state.inbox.size() < state.expected;
      if (state.has_sent) return;
      if (memories_) work_on(index, std::span{state.inbox}.first(state.expected));
      state.inbox.erase(state.inbox.begin(), state.inbox.begin() + state.expected);
      if (++state.repetition < step.repeat) continue;
      state.inbox = std::vector<Piece>{};
      for (const std::uint32_t next : graph_.order.successors(index)) {
        if (--states_[next].waits == 0) work_.push_back(next);
      }
    }
  }

  void post(const StepGraph::Step& step, const StepGraph::Send& send, std::uint32_t repetition) {
    State& receiver = states_[send.step];
    receiver.inbox.reserve(receiver.expected);
    if (!memories_) receiver.inbox.emplace_back();
    for (std::uint32_t index = 0; memories_ && index < send.blocks.count; ++index) {
      std::int64_t place =
          send.blocks.first + (index * send.blocks.stride) + (repetition * step.shift);
      if (!graph_.memory) place = ((place % graph_.blocks) + graph_.blocks) % graph_.blocks;
      const auto block = static_cast<std::uint32_t>(place);
      const Symbol symbol = memories_->at(step.member, block);
      if (symbol.terms() == 0 || (collects_ && symbol.terms() > 1)) {
        throw Fault{fmt::format("member {} sends block {} without holding it", step.member, block)};
      }
      receiver.inbox.push_back(
          {symbol, send.into == kNone ? block : send.into + index, send.reduces});
    }
    if (receiver.inbox.size() >= receiver.expected) work_.push_back(send.step);
  }

  void work_on(std::uint32_t step, std::span<const Piece> pieces) {
    const std::uint32_t member = graph_.steps[step].member;
    for (const Piece& piece : pieces) store(member, piece);
    for (const StepGraph::Copy& copy :
         std::ranges::equal_range(graph_.copies, step, {}, &StepGraph::Copy::step)) {
      for (std::uint32_t index = 0; index < copy.count; ++index) {
        store(member, {memories_->at(member, copy.from + index), copy.into + index, copy.reduces});
      }
    }
  }

  void store(std::uint32_t member, const Piece& piece) {
    Symbol& held = memories_->at(member, piece.into);
    if (piece.reduces && graph_.memory && (held.terms() == 0 || piece.symbol.terms() == 0)) {
      throw Fault{fmt::format("member {} reduces into block {} with data that was never written",
                              member, piece.into)};
    }
    if (piece.reduces || (collects_ && piece.into == member)) {
      memories_->add(held, piece.symbol);
    } else {
      held = piece.symbol;
    }
  }

  const StepGraph& graph_;
  bool collects_;
  std::vector<State> states_;
  std::vector<std::uint32_t> work_;
  std::optional<Memories> memories_;  ///< None for an import that names no blocks.
};

/// Does to one line what the phase's kind means. Returns how many blocks its whole buffer has.
std::int64_t apply_to_line(const Grid& grid, const Phase& phase, std::uint32_t first,
                           Memories& memories) {
  const CollectiveKind kind = phase.pattern.kind;
  const std::uint32_t stride = grid.stride(phase.side);
  const std::uint32_t length = grid.sides[phase.side];
  std::int64_t pieces = 0;
  for (std::uint32_t block = 0; block < grid.members(); ++block) {
    Symbol all;
    for (std::uint32_t place = 0; place < length; ++place) {
      if (starts_at_root(kind) && place != phase.pattern.root) continue;
      memories.add(all, memories.at(first + (place * stride), block));
    }
    pieces += kind == CollectiveKind::all_to_all ? all.terms() : std::min(all.terms(), 1U);
    for (std::uint32_t place = 0; place < length; ++place) {
      const bool keeps = ends_at_root(kind)
                             ? place == phase.pattern.root
                             : !ends_spread(kind) || place == grid.coordinate(block, phase.side);
      memories.at(first + (place * stride), block) = keeps ? all : Symbol{};
    }
  }
  return kind == CollectiveKind::all_to_all ? pieces / length : pieces;
}

/// Whether the lane is one phase that is the whole collective, so that the proof of its steps is
/// enough.
bool is_whole(const Schedule& schedule, const Lane& lane) {
  if (lane.phases.size() != 1 || schedule.grid.sides.size() != 1) return false;
  const Phase& phase = schedule.phases[lane.phases.front()];
  return phase.pattern.kind == schedule.kind && phase.pattern.root == schedule.root &&
         phase.size >= lane.size;
}

void check_lane(const Schedule& schedule, const Lane& lane) {
  const std::uint32_t members = schedule.grid.members();
  Memories memories{schedule.kind, members, members, schedule.root};
  for (const std::uint32_t index : lane.phases) {
    const Phase& phase = schedule.phases[index];
    for (const std::uint32_t first : schedule.lines(phase)) {
      const std::int64_t blocks = apply_to_line(schedule.grid, phase, first, memories);
      if (phase.size < share_of(lane.size, blocks, members)) {
        throw Fault{fmt::format("phase {} is too small for the data that it moves", index)};
      }
    }
  }
  memories.check_outputs();
}

}  // namespace

std::optional<std::string> find_fault(const Schedule& schedule) {
  try {
    for (const Phase& phase : schedule.phases) {
      if (phase.steps) {
        StepRun{*phase.steps, phase.pattern}.check();
      } else {
        StepRun{to_steps(expand(phase.pattern)), phase.pattern}.check();
      }
    }
    Bytes covered;
    for (const Lane& lane : schedule.lanes) {
      if (!is_whole(schedule, lane)) check_lane(schedule, lane);
      covered = covered + lane.size;
    }
    if (covered < schedule.size) return "the lanes do not cover the buffer";
    return std::nullopt;
  } catch (const Fault& fault) {
    return fault.what();
  }
}

}  // namespace astra::collectives
