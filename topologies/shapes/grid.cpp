#include <algorithm>
#include <utility>
#include <vector>

#include "topologies/shapes/divisor.hpp"
#include "topologies/shapes/line_load.hpp"
#include "topologies/shapes/shapes.hpp"

namespace astra::topologies {
namespace {

/// Members on a lattice, routed one side after another. A member's ports are numbered side by side:
/// up, then down, and one alone along a side of two.
class Grid final : public Wiring {
 public:
  explicit Grid(const DimensionSpec& spec)
      : members_{spec.size},
        wraps_{spec.shape == Shape::ring || spec.shape == Shape::torus},
        latency_{spec.latency} {
    std::vector<std::uint32_t> sizes = spec.sides;
    if (spec.shape == Shape::ring) sizes = {spec.size};
    if (spec.shape == Shape::hypercube) {
      for (std::uint32_t joined = 1; joined < spec.size; joined *= 2) sizes.push_back(2);
    }
    std::uint32_t stride = 1;
    for (std::uint32_t index = 0; index < sizes.size(); ++index) {
      const std::uint32_t size = sizes[index];
      if (size == 1) continue;
      sides_.push_back({Divisor{size}, stride, ports_, spec.sides.empty() ? 0 : index});
      stride *= size;
      ports_ += size == 2 ? 1 : 2;
    }
    const bool divided = spec.bandwidth_of != BandwidthOf::link && ports_ > 0;
    bandwidth_ = divided ? scaled_rate(spec.bandwidth, 1.0 / ports_) : spec.bandwidth;
  }

  [[nodiscard]] std::uint64_t link_count() const override {
    return std::uint64_t{members_} * ports_;
  }

  [[nodiscard]] std::optional<Wire> wire(std::uint64_t link) const override {
    const auto member = static_cast<std::uint32_t>(link / ports_);
    const auto port = static_cast<std::uint32_t>(link % ports_);
    const Side& side = *(std::ranges::upper_bound(sides_, port, {}, &Side::first_port) - 1);
    const std::uint32_t size = side.size.value();
    const std::uint32_t from = side.coordinate(member);
    const bool up = port == side.first_port;
    if (!wraps_ && size > 2 && from == (up ? size - 1 : 0)) return std::nullopt;
    const std::uint32_t to = (from + (up ? 1 : size - 1)) % size;
    return Wire{member,
                member - (from * side.stride) + (to * side.stride),
                {bandwidth_, latency_, side.axis}};
  }

  [[nodiscard]] Bandwidth injection(std::uint32_t member) const override {
    Bandwidth sum;
    for (std::uint32_t port = 0; port < ports_; ++port) {
      if (wire((std::uint64_t{member} * ports_) + port)) sum = rate_sum(sum, bandwidth_);
    }
    return sum;
  }

  [[nodiscard]] std::uint32_t diameter() const override {
    std::uint32_t links = 0;
    for (const Side& side : sides_) links += wraps_ ? side.size.value() / 2 : side.size.value() - 1;
    return links;
  }

  [[nodiscard]] Inventory inventory() const override {
    Inventory parts;
    for (const Side& side : sides_) {
      const std::int64_t size = side.size.value();
      const std::int64_t cables_a_line = wraps_ && size > 2 ? size : size - 1;
      parts.on_members.add(2 * cables_a_line * (members_ / size), bandwidth_);
    }
    return parts;
  }

  /// Two paths load every link as spraying does, however many sides have a tie.
  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const override {
    std::uint32_t count = 1;
    for_each_run(src, dst, [&](const Run& run) { count = run.tie ? 2 : count; });
    return count;
  }

  void path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const override {
    for_each_run(src, dst, [&](const Run& run) {
      const bool up =
          run.tie ? pick.shifted(run.side->first_port + run.from).choose(2) == 0 : run.up;
      walk(run, up, 1, trail);
      trail.wait(latency_, run.steps);
    });
  }

  void spray(std::uint32_t src, std::uint32_t dst, Trail trail) const override {
    for_each_run(src, dst, [&](const Run& run) {
      walk(run, run.up, run.tie ? 0.5 : 1, trail);
      if (run.tie) walk(run, !run.up, 0.5, trail);
      trail.wait(latency_, run.steps);
    });
  }

  /// Along a side, a message is on the line with its receiver's lower coordinates and its sender's
  /// higher ones.
  void spray_all(Parties senders, Parties receivers, Trail trail) const override {
    for (const Side& side : sides_) {
      const std::uint32_t size = side.size.value();
      // Both are numbered so that those of a line are together: the line, then the coordinate.
      const std::vector<Party> sources =
          regrouped(senders, [&](std::uint32_t member) { return member / side.stride; });
      const std::vector<Party> targets = regrouped(receivers, [&](std::uint32_t member) {
        return (member % side.stride * size) + side.coordinate(member);
      });
      std::uint32_t steps = 0;
      for_each_block(sources, size, [&](std::uint32_t higher, Parties from) {
        for_each_block(targets, size, [&](std::uint32_t lower, Parties to) {
          const std::uint32_t origin = (higher * size * side.stride) + lower;
          for (const bool up : {true, false}) {
            steps = std::max(steps, spray_along(side, origin, up, from, to, trail));
          }
        });
      });
      trail.wait(latency_, steps);
    }
  }

  /// A side that wraps round can be rotated, in steps of any length that divides it.
  [[nodiscard]] bool repeats_along(Digit digit) const override {
    return std::ranges::any_of(sides_, [&](const Side& side) {
      return (wraps_ || side.size.value() == 2) && digit.moves_whole(side.stride) &&
             digit.stride * digit.radix == side.stride * side.size.value();
    });
  }
  [[nodiscard]] LinkOrbit orbit(std::uint64_t link, std::span<const Digit> digits) const override {
    return MemberOrbit::of_own_link(link, ports_, digits);
  }

  /// A comb over the box that the members span: it snakes through the rows, leaving their first
  /// column for the way back. With an even number of rows, every hop is then one link.
  void order_ring(std::span<std::uint32_t> positions) const override {
    std::vector<Extent> extents = extents_of(positions);
    if (extents.size() < 2) return;
    const auto even = std::ranges::find_if(
        extents, [](const Extent& extent) { return extent.used.size() % 2 == 0; });
    if (even != extents.end()) std::iter_swap(even, extents.end() - 1);

    std::vector<std::pair<std::uint32_t, std::uint32_t>> keyed;
    const std::uint32_t columns = size32(extents.front().used);
    for (const std::uint32_t member : positions) {
      std::uint32_t row = 0;
      for (std::size_t index = extents.size() - 1; index > 0; --index) {
        row = snake_step(row, extents[index].place(member), size32(extents[index].used));
      }
      const std::uint32_t column = extents.front().place(member);
      const bool homeward = column == 0 && row > 0;
      keyed.emplace_back(homeward ? (2 * members_) - row : snake_step(row, column, columns),
                         member);
    }
    std::ranges::sort(keyed);
    for (std::size_t index = 0; index < keyed.size(); ++index)
      positions[index] = keyed[index].second;
  }

 private:
  struct Side {
    Divisor size;
    std::uint32_t stride;
    std::uint32_t first_port;
    std::uint32_t axis;

    [[nodiscard]] std::uint32_t coordinate(std::uint32_t member) const {
      return size.remainder(member / stride);
    }
  };

  /// The part of a route along one side.
  struct Run {
    const Side* side;
    std::uint32_t origin;  ///< The line's member at coordinate 0.
    std::uint32_t from;
    std::uint32_t steps;
    bool up;
    bool tie;  ///< Both ways round are as short.
  };

  /// The coordinates that some members take along a side, in ascending order.
  struct Extent {
    const Side* side;
    std::vector<std::uint32_t> used;

    [[nodiscard]] std::uint32_t place(std::uint32_t member) const {
      const auto found = std::ranges::lower_bound(used, side->coordinate(member));
      return static_cast<std::uint32_t>(found - used.begin());
    }
  };

  /// The place along a snake through rows of `length`, every other one of which runs backwards.
  static std::uint32_t snake_step(std::uint32_t row, std::uint32_t place, std::uint32_t length) {
    return (row * length) + (row % 2 == 0 ? place : length - 1 - place);
  }

  [[nodiscard]] std::vector<Extent> extents_of(std::span<const std::uint32_t> members) const {
    std::vector<Extent> extents;
    for (const Side& side : sides_) {
      std::vector<std::uint32_t> used;
      for (const std::uint32_t member : members) used.push_back(side.coordinate(member));
      std::ranges::sort(used);
      used.erase(std::unique(used.begin(), used.end()), used.end());
      if (used.size() > 1) extents.push_back({&side, std::move(used)});
    }
    return extents;
  }

  void for_each_run(std::uint32_t src, std::uint32_t dst, const auto& visit) const {
    std::uint32_t at = src;
    for (const Side& side : sides_) {
      const std::uint32_t size = side.size.value();
      const std::uint32_t from = side.size.remainder(src);
      const std::uint32_t to = side.size.remainder(dst);
      src = side.size.quotient(src);
      dst = side.size.quotient(dst);
      if (from == to) continue;
      const std::uint32_t ahead = to > from ? to - from : to + size - from;
      const bool up = size == 2 || (wraps_ ? 2 * ahead <= size : to > from);
      const std::uint32_t origin = at - (from * side.stride);
      visit(Run{&side, origin, from, up ? ahead : size - ahead, up,
                wraps_ && size > 2 && 2 * ahead == size});
      at = origin + (to * side.stride);
    }
  }

  void walk(const Run& run, bool up, double share, Trail trail) const {
    const Side& side = *run.side;
    const std::uint32_t size = side.size.value();
    const std::uint32_t port = side.first_port + (up ? 0 : 1);
    std::uint32_t at = run.from;
    for (std::uint32_t step = 0; step < run.steps; ++step) {
      const std::uint32_t member = run.origin + (at * side.stride);
      trail.add((std::uint64_t{member} * ports_) + port, share);
      at += up ? 1 : size - 1;
      if (at >= size) at -= size;
    }
  }

  /// Loads the links of one line that lead one way. Gives the links on the longest route.
  [[nodiscard]] std::uint32_t spray_along(const Side& side, std::uint32_t origin, bool up,
                                          Parties senders, Parties receivers, Trail trail) const {
    const std::uint32_t size = side.size.value();
    if (size == 2 && !up) return 0;
    // Places count in the direction of travel.
    const auto place_of = [&](std::uint32_t number) {
      const std::uint32_t coordinate = side.size.remainder(number);
      return up ? coordinate : size - 1 - coordinate;
    };
    const LineLoad line = load_line(size, wraps_ || size == 2, regrouped(senders, place_of),
                                    regrouped(receivers, place_of));
    for (const auto& [place, pairs] : line.links) {
      const std::uint32_t member = origin + (place_of(place) * side.stride);
      trail.add((std::uint64_t{member} * ports_) + side.first_port + (up ? 0 : 1), pairs);
    }
    return line.longest;
  }

  std::uint32_t members_;
  bool wraps_;
  Time latency_;
  Bandwidth bandwidth_;
  std::uint32_t ports_ = 0;
  std::vector<Side> sides_;  ///< The sides that are longer than one.
};

}  // namespace

std::shared_ptr<const Wiring> wire_grid(const DimensionSpec& dimension) {
  return std::make_shared<Grid>(dimension);
}

}  // namespace astra::topologies
