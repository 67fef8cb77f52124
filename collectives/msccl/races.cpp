#include "collectives/msccl/races.hpp"

#include <algorithm>
#include <unordered_map>

namespace astra::collectives::msccl {
namespace {

/// Follows vector clocks of one GPU's thread blocks through the steps in `scope`.
class RaceSearch {
 public:
  RaceSearch(std::span<const MemoryAccess> steps, std::uint32_t gpu, std::uint32_t blocks)
      : steps_{steps}, gpu_{gpu}, blocks_{blocks} {}

  std::optional<Race> run(std::span<const std::uint32_t> scope, const Dependencies& order) && {
    for (const std::uint32_t step : scope) {
      const bool is_ours = steps_[step].gpu == gpu_;
      auto entry = clocks_.extract(step);
      if (entry.empty() && !is_ours) continue;
      Clock clock = entry.empty() ? Clock(blocks_) : std::move(entry.mapped());
      if (is_ours) {
        clock[steps_[step].block] = step + 1;
        if (const auto other = touch(step, clock)) return Race{*other, step};
      }
      for (const std::uint32_t next : order.successors(step)) {
        Clock& later = clocks_.try_emplace(next, blocks_).first->second;
        std::ranges::transform(later, clock, later.begin(), std::ranges::max);
      }
    }
    return std::nullopt;
  }

 private:
  /// For each thread block, the number below which its steps have happened before.
  using Clock = std::vector<std::uint32_t>;
  struct History {
    std::uint32_t writer = kNone;
    /// The steps that have read the chunk since it was written.
    std::vector<std::uint32_t> readers;
  };

  /// An earlier step that this one races with.
  std::optional<std::uint32_t> touch(std::uint32_t step, const Clock& clock) {
    const auto is_unordered = [&](std::uint32_t other) {
      return other != kNone && clock[steps_[other].block] <= other;
    };
    const auto& [gpu, block, read, written] = steps_[step];
    for (std::uint32_t at = read.first; at < read.first + read.count; ++at) {
      History& chunk = chunks_[at];
      if (is_unordered(chunk.writer)) return chunk.writer;
      chunk.readers.push_back(step);
    }
    for (std::uint32_t at = written.first; at < written.first + written.count; ++at) {
      History& chunk = chunks_[at];
      if (is_unordered(chunk.writer)) return chunk.writer;
      const auto reader = std::ranges::find_if(chunk.readers, is_unordered);
      if (reader != chunk.readers.end()) return *reader;
      chunk = {step};
    }
    return std::nullopt;
  }

  std::span<const MemoryAccess> steps_;
  std::uint32_t gpu_;
  std::uint32_t blocks_;
  /// The clocks of the steps that are still to come.
  std::unordered_map<std::uint32_t, Clock> clocks_;
  std::unordered_map<std::uint32_t, History> chunks_;
};

}  // namespace

std::optional<Race> find_race(std::span<const MemoryAccess> steps, const Dependencies& order) {
  if (steps.empty()) return std::nullopt;
  const std::vector<std::uint32_t> all = order.order();
  std::vector<std::vector<std::uint32_t>> by_gpu(steps.back().gpu + 1);
  for (const std::uint32_t step : all) by_gpu[steps[step].gpu].push_back(step);
  for (std::uint32_t gpu = 0; gpu < by_gpu.size(); ++gpu) {
    if (by_gpu[gpu].empty()) continue;
    const std::uint32_t blocks = steps[std::ranges::max(by_gpu[gpu])].block + 1;
    // A GPU's own dependencies mostly settle it. If not, messages through the others still may.
    if (!RaceSearch{steps, gpu, blocks}.run(by_gpu[gpu], order)) continue;
    if (const auto race = RaceSearch{steps, gpu, blocks}.run(all, order)) return race;
  }
  return std::nullopt;
}

}  // namespace astra::collectives::msccl
