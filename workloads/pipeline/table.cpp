#include "workloads/pipeline/table.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <tuple>
#include <utility>

#include <fmt/core.h>

namespace astra::workloads {
namespace {

/// Which passes of each micro-batch in each chunk have been seen.
class PassSet {
 public:
  explicit PassSet(const PipelineTable& table)
      : micro_batches_{table.micro_batches_of(0)},
        bits_(table.layout.stage_of.size() * micro_batches_) {}

  /// A backward pass counts as both of its halves.
  void add(const PipelinePass& pass) { bits_[place_of(pass)] |= bits_of(pass.kind); }
  [[nodiscard]] bool has(const PipelinePass& pass) const {
    return (bits_[place_of(pass)] & bits_of(pass.kind)) != 0;
  }

 private:
  [[nodiscard]] static std::uint8_t bits_of(PassKind kind) {
    constexpr auto kBits = std::to_array<std::uint8_t>({1, 6, 2, 4});
    return kBits[index_of(kind)];
  }
  [[nodiscard]] std::size_t place_of(const PipelinePass& pass) const {
    return (pass.chunk * micro_batches_) + pass.micro_batch;
  }

  std::size_t micro_batches_;
  std::vector<std::uint8_t> bits_;
};

PipelinePass another_pass(const PipelinePass& pass, PassKind kind, std::uint32_t chunk) {
  return {.kind = kind, .chunk = chunk, .micro_batch = pass.micro_batch};
}

/// Why the pass at `index` cannot stand in the stage's list; empty if it can.
std::string_view listing_problem(const PipelineTable& table, std::uint32_t stage, std::size_t index,
                                 const PassSet& listed) {
  const std::vector<PipelinePass>& passes = table.passes[stage];
  const PipelinePass& pass = passes[index];
  if (pass.chunk >= table.layout.stage_of.size() || table.layout.stage_of[pass.chunk] != stage) {
    return "is of a chunk that another stage holds";
  }
  if (pass.micro_batch >= table.micro_batches_of(pass.chunk)) return "is of no micro-batch";
  if (listed.has(pass)) return "repeats work that is listed before it";
  if (!pass.with_next) return {};
  const PassKind next = index + 1 < passes.size() ? passes[index + 1].kind : PassKind::forward;
  const bool pairs = pass.kind == PassKind::forward &&
                     (next == PassKind::backward || next == PassKind::input_gradient);
  return pairs ? "" : "shares a slot, which only a forward and a backward pass can";
}

std::optional<ScheduleFault> find_listing_fault(const PipelineTable& table) {
  PassSet listed{table};
  for (std::uint32_t stage = 0; stage < table.passes.size(); ++stage) {
    for (std::size_t index = 0; index < table.passes[stage].size(); ++index) {
      const PipelinePass& pass = table.passes[stage][index];
      const std::string_view problem = listing_problem(table, stage, index, listed);
      if (!problem.empty()) return {{stage, fmt::format("{} {}", describe_pass(pass), problem)}};
      listed.add(pass);
    }
  }
  using enum PassKind;
  for (std::uint32_t chunk = 0; chunk < table.layout.stage_of.size(); ++chunk) {
    for (std::uint32_t batch = 0; batch < table.micro_batches_of(chunk); ++batch) {
      for (const PassKind kind : {forward, backward, input_gradient, weight_gradient}) {
        const PipelinePass pass{.kind = kind, .chunk = chunk, .micro_batch = batch};
        if (listed.has(pass)) continue;
        return {{table.layout.stage_of[chunk], describe_pass(pass) + " is missing"}};
      }
    }
  }
  return std::nullopt;
}

/// A pass that this one needs and that has not run.
std::optional<PipelinePass> awaited_by(const PipelinePass& pass, const ChunkLayout& layout,
                                       const PassSet& done) {
  using enum PassKind;
  if (pass.kind != forward) {
    const PassKind before = pass.kind == weight_gradient ? input_gradient : forward;
    const PipelinePass own = another_pass(pass, before, pass.chunk);
    if (!done.has(own)) return own;
  }
  const std::uint32_t source = layout.source_of(pass);
  if (source == kNone) return std::nullopt;
  const PipelinePass input =
      another_pass(pass, pass.kind == forward ? forward : input_gradient, source);
  return done.has(input) ? std::nullopt : std::optional{input};
}

/// Each stage goes as far as it can, and is looked at again when a result is sent to it.
std::optional<ScheduleFault> find_deadlock(const PipelineTable& table) {
  const ChunkLayout& layout = table.layout;
  PassSet done{table};
  std::vector<std::size_t> next(layout.stages);
  const auto first_blocked = [&](std::uint32_t stage) -> const PipelinePass* {
    const PipelinePass* pass = &table.passes[stage][next[stage]];
    if (awaited_by(*pass, layout, done)) return pass;
    return pass->with_next && awaited_by(pass[1], layout, done) ? pass + 1 : nullptr;
  };
  std::vector<std::uint32_t> stirred(layout.stages);
  std::iota(stirred.begin(), stirred.end(), 0U);
  while (!stirred.empty()) {
    const std::uint32_t stage = stirred.back();
    stirred.pop_back();
    while (next[stage] < table.passes[stage].size() && first_blocked(stage) == nullptr) {
      for (bool in_slot = true; in_slot;) {
        const PipelinePass& pass = table.passes[stage][next[stage]++];
        done.add(pass);
        const std::uint32_t target = layout.target_of(pass);
        if (target != kNone) stirred.push_back(layout.stage_of[target]);
        in_slot = pass.with_next;
      }
    }
  }
  for (std::uint32_t stage = 0; stage < layout.stages; ++stage) {
    if (next[stage] == table.passes[stage].size()) continue;
    const PipelinePass& pass = *first_blocked(stage);
    const PipelinePass awaited = *awaited_by(pass, layout, done);
    return {{stage, fmt::format("{} waits for ever for the {} of micro-batch {} in chunk {}",
                                describe_pass(pass),
                                awaited.kind == PassKind::forward ? "forward pass" : "gradient",
                                awaited.micro_batch, awaited.chunk)}};
  }
  return std::nullopt;
}

}  // namespace

std::uint32_t ChunkLayout::source_of(const PipelinePass& pass) const {
  if (pass.kind == PassKind::weight_gradient) return kNone;
  if (pass.kind == PassKind::forward) return part_of(pass.chunk) == 0 ? kNone : pass.chunk - 1;
  return part_of(pass.chunk + 1) == 0 ? kNone : pass.chunk + 1;
}

std::uint32_t ChunkLayout::target_of(const PipelinePass& pass) const {
  if (pass.kind == PassKind::weight_gradient) return kNone;
  const PassKind opposite = pass.kind == PassKind::forward ? PassKind::backward : PassKind::forward;
  return source_of({.kind = opposite, .chunk = pass.chunk});
}

std::vector<std::vector<std::uint32_t>> ChunkLayout::chunks_by_stage() const {
  std::vector<std::vector<std::uint32_t>> chunks(stages);
  for (std::uint32_t chunk = 0; chunk < stage_of.size(); ++chunk) {
    chunks[stage_of[chunk]].push_back(chunk);
  }
  return chunks;
}

ChunkLayout looped_layout(std::uint32_t stages, std::uint32_t chunks_a_stage) {
  ChunkLayout layout{.stages = stages, .model_chunks = stages * chunks_a_stage};
  layout.stage_of.resize(layout.model_chunks);
  for (std::uint32_t chunk = 0; chunk < layout.model_chunks; ++chunk) {
    layout.stage_of[chunk] = chunk % stages;
  }
  return layout;
}

ChunkLayout v_layout(std::uint32_t stages) {
  ChunkLayout layout = looped_layout(stages, 2);
  std::reverse(layout.stage_of.begin() + stages, layout.stage_of.end());
  return layout;
}

ChunkLayout mirrored_layout(std::uint32_t stages) {
  ChunkLayout layout = v_layout(stages);
  layout.model_chunks = stages;
  return layout;
}

std::string describe_pass(const PipelinePass& pass) {
  return fmt::format("{}{}{}", pass.chunk, "FBIW"[index_of(pass.kind)], pass.micro_batch);
}

std::optional<ScheduleFault> find_fault(const PipelineTable& table) {
  const std::optional<ScheduleFault> fault = find_listing_fault(table);
  return fault ? fault : find_deadlock(table);
}

void count_receives(PipelineTable& table) {
  const std::vector<std::uint32_t>& stage_of = table.layout.stage_of;
  // A channel joins two stages, and carries either activations or gradients.
  using Channel = std::tuple<std::uint32_t, std::uint32_t, bool>;
  // Its chunk, its micro-batch, and whether it goes forward.
  using Message = std::tuple<std::uint32_t, std::uint32_t, bool>;
  std::map<Channel, std::uint32_t> sent;
  std::map<Message, std::uint32_t> sent_by_then;
  for (std::uint32_t stage = 0; stage < table.passes.size(); ++stage) {
    for (const PipelinePass& pass : table.passes[stage]) {
      const std::uint32_t target = table.layout.target_of(pass);
      if (target == kNone) continue;
      const bool forward = pass.kind == PassKind::forward;
      sent_by_then[{target, pass.micro_batch, forward}] =
          ++sent[{stage, stage_of[target], forward}];
    }
  }
  std::map<Channel, std::uint32_t> received;
  for (std::uint32_t stage = 0; stage < table.passes.size(); ++stage) {
    for (PipelinePass& pass : table.passes[stage]) {
      const std::uint32_t source = table.layout.source_of(pass);
      if (source == kNone) continue;
      const bool forward = pass.kind == PassKind::forward;
      std::uint32_t& taken = received[{stage_of[source], stage, forward}];
      const std::uint32_t needed =
          std::max(taken, sent_by_then.at({pass.chunk, pass.micro_batch, forward}));
      pass.receives = needed - std::exchange(taken, needed);
    }
  }
}

double peak_held(const PipelineTable& table, std::uint32_t stage,
                 const std::vector<HeldBytes>& held) {
  double now = 0;
  double most = 0;
  for (const PipelinePass& pass : table.passes[stage]) {
    const auto& [saved, deferred] = held[table.layout.part_of(pass.chunk)];
    const std::array changes{saved, -saved, deferred - saved, -deferred};
    now += changes[index_of(pass.kind)];
    most = std::max(most, now);
  }
  return most;
}

}  // namespace astra::workloads
