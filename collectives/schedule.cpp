#include "collectives/schedule.hpp"

#include <algorithm>
#include <numeric>

namespace astra::collectives {
namespace {

/// Themis (Rashidi et al., ISCA 2022): each chunk starts, at its largest, on the side with the
/// least work so far.
class Themis {
 public:
  Themis(const Grid& grid, const Choice& choice)
      : grid_{grid}, choice_{choice}, load_(grid.sides.size()), by_load_(grid.sides.size()) {
    std::iota(by_load_.begin(), by_load_.end(), 0U);
  }

  std::vector<std::uint32_t> next_order(Bytes chunk) {
    std::ranges::stable_sort(by_load_, {}, [&](std::uint32_t side) { return load_[side]; });
    auto size = static_cast<double>(chunk.count);
    std::vector<std::uint32_t> order = by_load_;
    const double imbalance = load_[order.back()] - load_[order.front()];
    if (imbalance < work(order.front(), size / 16)) std::ranges::sort(order);
    for (const std::uint32_t side : order) {
      load_[side] += work(side, size);
      size /= grid_.sides[side];
    }
    return order;
  }

 private:
  [[nodiscard]] double work(std::uint32_t side, double size) const {
    const double members = grid_.sides[side];
    return size * (members - 1) / members / choice_.sides[side].bandwidth;
  }

  const Grid& grid_;
  const Choice& choice_;
  std::vector<double> load_;
  std::vector<std::uint32_t> by_load_;
};

/// What a member holds of the buffer when the phase begins.
Bytes input_size(const PatternUse& pattern, Bytes buffer) {
  const bool grows =
      pattern.kind == CollectiveKind::all_gather || pattern.kind == CollectiveKind::gather;
  return grows ? share_of(buffer, 1, pattern.members) : buffer;
}

std::uint32_t intern(std::vector<Phase>& phases, const Phase& phase) {
  const auto found = std::ranges::find(phases, phase);
  if (found != phases.end()) return static_cast<std::uint32_t>(found - phases.begin());
  phases.push_back(phase);
  return size32(phases) - 1;
}

/// What one chunk does along one side. Its size is that of the chunk over `divisor`.
struct Leg {
  CollectiveKind kind;
  std::uint32_t side;
  std::uint32_t divisor;
};

/// A chunk's way through the sides, which it scatters along in the given order.
std::vector<Leg> legs_of(CollectiveKind kind, const Grid& grid, Hierarchy hierarchy,
                         const std::vector<std::uint32_t>& order) {
  using enum CollectiveKind;
  const bool everywhere = kind == all_reduce || kind == barrier;
  const bool shrinks = kind == reduce_scatter || kind == all_gather || kind == gather ||
                       kind == scatter || (everywhere && hierarchy != Hierarchy::repeat);
  std::vector<Leg> legs;
  std::uint32_t divisor = 1;
  for (const std::uint32_t side : order) {
    legs.push_back({kind, side, divisor});
    if (shrinks) divisor *= grid.sides[side];
  }
  if (has_root(kind) && shrinks) {
    // The root's data is whole on the outermost side, and not on the innermost.
    for (Leg& leg : legs) leg.divisor = divisor / (leg.divisor * grid.sides[leg.side]);
  }
  if (everywhere && shrinks) {
    // Under Themis a chunk queues again to gather, even on the side that it has just scattered on.
    const std::size_t fused = hierarchy == Hierarchy::themis ? 0 : 1;
    for (std::size_t below = order.size() - fused; below-- > 0;) {
      legs[below].kind = reduce_scatter;
      legs.push_back({all_gather, legs[below].side, legs[below].divisor});
    }
  }
  if (kind == all_gather || kind == broadcast || kind == scatter) std::ranges::reverse(legs);
  return legs;
}

}  // namespace

std::uint32_t Grid::stride(std::uint32_t side) const {
  return std::accumulate(sides.begin(), sides.begin() + side, 1U, std::multiplies{});
}

std::vector<std::uint32_t> Schedule::lines(const Phase& phase) const {
  const std::uint32_t stride = grid.stride(phase.side);
  const std::uint32_t span = stride * grid.sides[phase.side];
  const std::uint32_t members = grid.members();
  std::vector<std::uint32_t> firsts;
  for (std::uint32_t above = 0; above < members; above += span) {
    for (std::uint32_t below = 0; below < stride; ++below) {
      if (!has_root(kind) || below == root % stride) firsts.push_back(above + below);
    }
  }
  return firsts;
}

Time Schedule::launch_before(std::size_t phase) const {
  const auto begins_there = [&](const Lane& lane) {
    return !lane.phases.empty() && lane.phases.front() == phase;
  };
  return launch > Time{} && std::ranges::any_of(lanes, begins_there) ? launch : Time{};
}

Time Schedule::reduction_time(const Phase& phase, Bytes traffic, Bandwidth memory) const {
  const bool in_switch = phase.pattern.algorithm.pattern == Pattern::in_network;
  return in_switch || transport || memory == Bandwidth{} ? Time{} : traffic / memory;
}

Schedule only_side(const Schedule& schedule, std::uint32_t side) {
  Schedule part = schedule;
  part.phases.clear();
  for (Lane& lane : part.lanes) {
    std::erase_if(lane.phases,
                  [&](std::uint32_t phase) { return schedule.phases[phase].side != side; });
    for (std::uint32_t& phase : lane.phases) phase = intern(part.phases, schedule.phases[phase]);
  }
  return part;
}

Schedule make_schedule(CollectiveKind kind, Bytes size, const Grid& grid, std::uint32_t root,
                       const Choice& choice) {
  Schedule schedule{.kind = kind,
                    .size = size,
                    .grid = grid,
                    .root = root,
                    .active = choice.active,
                    .endpoint_delay = choice.endpoint_delay};
  // To use a ring both ways, a chunk is two lanes that never wait for each other.
  const bool both_ways = std::ranges::any_of(choice.sides, [](const Choice::Side& side) {
    return side.algorithm.pattern == Pattern::ring;
  });
  const std::uint32_t halves = both_ways ? 2 : 1;
  const Bytes lane_size = share_of(size, 1, std::int64_t{choice.chunks} * halves);
  const bool reorders = choice.hierarchy == Hierarchy::themis && !has_root(kind) &&
                        kind != CollectiveKind::all_to_all;
  Themis themis{grid, choice};
  std::vector<std::uint32_t> order(grid.sides.size());
  std::iota(order.begin(), order.end(), 0U);

  for (std::uint32_t chunk = 0; chunk < choice.chunks; ++chunk) {
    if (reorders) order = themis.next_order(lane_size);
    const std::vector<Leg> legs = legs_of(kind, grid, choice.hierarchy, order);
    for (std::uint32_t half = 0; half < halves; ++half) {
      const bool odd = schedule.lanes.size() % 2 == 1;
      Lane& lane = schedule.lanes.emplace_back(Lane{lane_size});
      for (const Leg& leg : legs) {
        const Choice::Side& side = choice.sides[leg.side];
        const Algorithm algorithm = suited_to(leg.kind, side.algorithm);
        const bool has_mirror =
            algorithm.pattern == Pattern::ring || algorithm.pattern == Pattern::tree ||
            (algorithm.pattern == Pattern::one_way_ring && choice.alternate_directions);
        const PatternUse pattern{
            .kind = leg.kind,
            .algorithm = algorithm,
            .members = grid.sides[leg.side],
            .root = grid.coordinate(root, leg.side),
            .mirrored = odd && has_mirror,
            .segments = pipelines(leg.kind, algorithm.pattern) ? side.segments : 1};
        const Bytes buffer = share_of(lane_size, 1, leg.divisor);
        const bool by_size = choice.chunk_order == ChunkOrder::smallest_first;
        lane.phases.push_back(
            intern(schedule.phases, {.side = leg.side,
                                     .pattern = pattern,
                                     .size = buffer,
                                     .queue = (leg.side * halves) + half,
                                     .priority = by_size ? input_size(pattern, buffer).count : 0}));
      }
    }
  }
  return schedule;
}

Schedule make_schedule(CollectiveKind kind, Bytes size, std::shared_ptr<const StepGraph> steps) {
  const Grid grid{{steps->members}};
  return {.kind = kind,
          .size = size,
          .grid = grid,
          .phases = {{.pattern = {.kind = kind}, .steps = std::move(steps), .size = size}},
          .lanes = {{.size = size, .phases = {0}}}};
}

}  // namespace astra::collectives
