#include "topologies/routing/ring_order.hpp"

#include <algorithm>
#include <vector>

namespace astra::topologies {
namespace {

/// The NPUs are sorted, and lie in one group of the outermost of these levels.
void order_sorted_npus(std::span<const RingLevel> levels, std::span<NpuId> npus) {
  if (levels.empty() || npus.size() < 3) return;
  const RingLevel& level = levels.back();
  const auto position = [&](NpuId npu) {
    return level.size.remainder(level.stride.quotient(index_of(npu)));
  };
  std::vector<std::uint32_t> positions;
  for (const NpuId npu : npus) {
    if (positions.empty() || positions.back() != position(npu)) positions.push_back(position(npu));
  }
  level.wiring->order_ring(positions);
  const std::vector<NpuId> sorted{npus.begin(), npus.end()};
  for (const std::uint32_t next : positions) {
    const auto group = std::ranges::equal_range(sorted, next, {}, position);
    std::ranges::copy(group, npus.begin());
    order_sorted_npus(levels.first(levels.size() - 1), npus.first(group.size()));
    npus = npus.subspan(group.size());
  }
}

}  // namespace

void order_ring_by_levels(std::span<const RingLevel> levels, std::span<NpuId> npus) {
  std::ranges::sort(npus);
  order_sorted_npus(levels, npus);
}

}  // namespace astra::topologies
