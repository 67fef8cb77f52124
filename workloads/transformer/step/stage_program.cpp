#include "workloads/transformer/step/stage_program.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include "workloads/transformer/step/paired_passes.hpp"
#include "workloads/transformer/step/pipeline_traffic.hpp"
#include "workloads/transformer/step/prefetcher.hpp"
#include "workloads/transformer/step/slots.hpp"
#include "workloads/transformer/step/state_traffic.hpp"
#include "workloads/transformer/step/step_end.hpp"

namespace astra::workloads {
namespace {

bool can_pair(const Block* block) { return waits_for_all_to_all(block->forward); }
bool can_pair(const Bucket* bucket) {
  return std::ranges::any_of(bucket->blocks, [](const Block* block) { return can_pair(block); });
}

/// Lists the items of a forward pass in their order beside those of a backward pass in theirs. Two
/// go together if each has all-to-alls for the other to hide. An item that runs alone is paired
/// with null.
template <typename Pair, typename Item>
std::vector<Pair> side_by_side(const std::vector<const Item*>& forward,
                               const std::vector<const Item*>& backward) {
  std::vector<Pair> pairs;
  pairs.reserve(forward.size() + backward.size());
  auto ahead = forward.begin();
  auto back = backward.rbegin();
  while (ahead != forward.end() || back != backward.rend()) {
    if (ahead == forward.end() || (back != backward.rend() && !can_pair(*back))) {
      pairs.push_back({nullptr, *back++});
    } else if (back == backward.rend() || !can_pair(*ahead)) {
      pairs.push_back({*ahead++, nullptr});
    } else {
      pairs.push_back({*ahead++, *back++});
    }
  }
  return pairs;
}

/// Writes a stage's slots in order, in loops where they repeat, and times the fetches of weights
/// and activations between their buckets.
class StageStep {
 public:
  StageStep(const StepParts& parts, std::uint32_t stage)
      : parts_{parts},
        plan_{parts.plan},
        layout_{parts.table.layout},
        stage_{stage},
        host_{plan_, parts.npu},
        slots_{slots_of(parts.table, stage, plan_)},
        out_{plan_},
        state_{plan_, parts.npu, out_},
        pipeline_{parts, stage, out_},
        weights_{out_, [this](const Bucket& bucket,
                              StepWriter::Ops& ops) { state_.start_gather(bucket, ops); }},
        activations_{out_, [this](const Bucket& bucket, StepWriter::Ops& ops) {
                       out_.start({"load activations", Partner::from_host, offloaded(&bucket)},
                                  ops);
                     }} {}

  StageProgram write() && {
    list_uses();
    // The first gathers really follow the step before, and so need not wait for the first input.
    out_.begin(kForwardPhase);
    weights_.begin(gathers_ahead());
    activations_.begin(1);
    out_.in_loops(
        size32(slots_), parts_.table.period,
        [&](std::uint32_t first, std::uint32_t second) {
          return slots_[first] == slots_[second] && fetches_alike(first, second);
        },
        [&](std::uint32_t slot) { write_slot(slot); });
    write_step_end(parts_, stage_, state_, out_);
    return out_.close();
  }

 private:
  using BlockPair = std::pair<const Block*, const Block*>;

  /// Where a slot's uses start in each prefetcher, or `kNone` if it has none there.
  struct Uses {
    std::uint32_t weights = kNone;
    std::uint32_t activations = kNone;
  };

  static double offloaded(const Bucket* bucket) {
    return bucket != nullptr && bucket->offloads ? bucket->saved_bytes : 0;
  }

  [[nodiscard]] std::size_t gathers_ahead() const {
    if (!plan_.overlap_parameters) return 0;
    return state_.sharding().keeps == KeepWeights::step ? weights_.size() : plan_.prefetch;
  }

  const std::vector<BucketPair>& buckets_of(const PipelineSlot& slot) {
    const auto [entry, is_new] = buckets_.try_emplace({slot.forward.chunk, slot.backward.chunk});
    if (!is_new) return entry->second;
    const auto listed = [&](const SlotPass& pass) {
      std::vector<const Bucket*> buckets;
      if (!pass.runs()) return buckets;
      for (const Bucket& bucket : parts_.chunks[layout_.part_of(pass.chunk)]) {
        buckets.push_back(&bucket);
      }
      return buckets;
    };
    return entry->second = side_by_side<BucketPair>(listed(slot.forward), listed(slot.backward));
  }

  void list_uses() {
    uses_.resize(slots_.size());
    for (std::size_t index = 0; index < slots_.size(); ++index) {
      const auto& [forward, backward] = slots_[index];
      if (forward.gathers || backward.gathers) {
        uses_[index].weights = size32(weights_);
        for (const BucketPair& pair : buckets_of(slots_[index])) {
          weights_.add({forward.gathers ? pair.forward : nullptr,
                        backward.gathers ? pair.backward : nullptr});
        }
      }
      if (plan_.offloads(kOffloadActivations) && backward.runs() &&
          backward.kind != PassKind::weight_gradient) {
        uses_[index].activations = size32(activations_);
        for (const BucketPair& pair : buckets_of(slots_[index])) {
          activations_.add({nullptr, pair.backward});
        }
      }
    }
  }

  /// Calls `visit` with each prefetcher that the slot uses, and the member that says from where.
  void for_each_prefetcher(std::uint32_t slot, const auto& visit) {
    if (uses_[slot].weights != kNone) visit(weights_, &Uses::weights);
    if (uses_[slot].activations != kNone) visit(activations_, &Uses::activations);
  }

  /// Whether two equal slots fetch alike. They can differ only in what their last buckets fetch for
  /// a later slot.
  bool fetches_alike(std::uint32_t first, std::uint32_t second) {
    bool alike = true;
    for_each_prefetcher(first, [&](const Prefetcher& prefetcher, auto start) {
      const std::size_t last = buckets_of(slots_[first]).size() - 1;
      alike =
          alike && prefetcher.are_alike(uses_[first].*start + last, uses_[second].*start + last);
    });
    return alike;
  }

  void write_blocks(const BucketPair& buckets, PassKind backward_kind) {
    const std::vector<const Block*> none;
    const std::vector<BlockPair> pairs =
        side_by_side<BlockPair>(buckets.forward != nullptr ? buckets.forward->blocks : none,
                                buckets.backward != nullptr ? buckets.backward->blocks : none);
    out_.in_loops(
        size32(pairs), 0,
        [&](std::uint32_t first, std::uint32_t second) { return pairs[first] == pairs[second]; },
        [&](std::uint32_t index) {
          const auto [forward, backward] = pairs[index];
          if (forward != nullptr && backward != nullptr) {
            play_together(forward->forward, backward->*sequence_of(backward_kind), out_);
            return;
          }
          out_.begin(forward != nullptr ? kForwardPhase : kBackwardPhase);
          out_.play(forward != nullptr ? forward->forward : backward->*sequence_of(backward_kind));
        });
  }

  void write_slot(std::uint32_t index) {
    const PipelineSlot& slot = slots_[index];
    const std::vector<BucketPair>& buckets = buckets_of(slot);
    out_.begin(slot.forward.runs() ? kForwardPhase : kBackwardPhase);
    pipeline_.receive(slot.forward);
    pipeline_.receive(slot.backward);
    out_.compute("scheduling", host_wait(host_.slot));

    // What a bucket has saved goes to the host while the next one computes.
    const auto stored_beside = [&](std::size_t place) {
      return place == 0 ? 0 : offloaded(buckets[place - 1].forward);
    };
    const auto store = [&](std::size_t place, StepWriter::Ops& started) {
      out_.start({"store activations", Partner::to_host, stored_beside(place)}, started);
    };
    const GradientReduction reduction = slot.backward.reduction;
    const bool can_loop = reduction != GradientReduction::last || !state_.has_further_legs();
    const auto are_alike = [&](std::uint32_t first, std::uint32_t second) {
      bool alike = can_loop && second + 1 < buckets.size() && buckets[first] == buckets[second] &&
                   stored_beside(first) == stored_beside(second);
      for_each_prefetcher(index, [&](const Prefetcher& prefetcher, auto start) {
        alike = alike &&
                prefetcher.are_alike(uses_[index].*start + first, uses_[index].*start + second);
      });
      return alike;
    };
    out_.in_loops(size32(buckets), 0, are_alike, [&](std::uint32_t place) {
      StepWriter::Ops storing;
      store(place, storing);
      for_each_prefetcher(index, [&](Prefetcher& prefetcher, auto start) {
        prefetcher.before(uses_[index].*start + place);
      });
      write_blocks(buckets[place], slot.backward.kind);
      // The next stage waits for the send, so it goes ahead of the last bucket's reduction.
      if (place + 1 == buckets.size()) pipeline_.send(slot);
      if (reduction != GradientReduction::none && buckets[place].backward != nullptr) {
        state_.start_reduction(*buckets[place].backward, reduction == GradientReduction::last);
        if (!plan_.overlap_gradients) state_.await_reductions();
      }
      out_.finish(storing);
      for_each_prefetcher(index, [&](Prefetcher& prefetcher, auto start) {
        prefetcher.after(uses_[index].*start + place);
      });
    });
    StepWriter::Ops unawaited;
    store(buckets.size(), unawaited);
  }

  const StepParts& parts_;
  const Plan& plan_;
  const ChunkLayout& layout_;
  std::uint32_t stage_;
  HostCosts host_;
  std::vector<PipelineSlot> slots_;
  std::vector<Uses> uses_;  ///< By slot.
  /// What `buckets_of` has worked out, by the chunks of a slot's two passes.
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::vector<BucketPair>> buckets_;
  StepWriter out_;
  StateTraffic state_;
  PipelineTraffic pipeline_;
  Prefetcher weights_;
  Prefetcher activations_;
};

}  // namespace

StageProgram build_stage_program(const StepParts& parts, std::uint32_t stage) {
  return StageStep{parts, stage}.write();
}

}  // namespace astra::workloads
