#include <algorithm>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "topologies/layers.hpp"
#include "topologies/network_spec.hpp"
#include "topologies/routing/live_stack.hpp"

namespace astra {
namespace {

void add_axes(const DimensionSpec& dimension, std::uint32_t index, std::uint32_t stride,
              std::vector<Axis>& axes) {
  if (dimension.shape == Shape::dragonfly || dimension.sides.size() < 2) {
    const bool reduces = dimension.in_network_reduction && dimension.shape == Shape::switched;
    axes.push_back({dimension.name, dimension.size, stride, index, reduces, false,
                    dimension.folds_directions});
    return;
  }
  constexpr std::string_view kLetters = "xyz";
  for (std::size_t side = 0; side < dimension.sides.size(); ++side) {
    const std::string name = dimension.sides.size() <= kLetters.size()
                                 ? fmt::format("{}.{}", dimension.name, kLetters[side])
                                 : fmt::format("{}.{}", dimension.name, side);
    axes.push_back(
        {name, dimension.sides[side], stride, index, false, dimension.shape == Shape::graph});
    stride *= dimension.sides[side];
  }
}

/// The dimensions in which NPUs have links of their own are one section, and each dimension with a
/// shared uplink is another. A detour stays within its section.
struct Section {
  Divisor group;  ///< NPUs behind one endpoint.
  Divisor span;   ///< NPUs that it joins.
  std::shared_ptr<const LiveStack> cables;
  std::shared_ptr<const LiveStack> pools;  ///< `cables` again if nothing is pooled.
};

class StackedTopology final : public Topology {
 public:
  StackedTopology(const NetworkSpec& spec, std::uint64_t seed)
      : hashed_{spec.routing == Routing::ecmp},
        has_faults_{!spec.faults.empty()},
        seed_{mix(0, seed)} {
    std::vector<LayerStack> stacks = lay_stacks(settle_all(spec));
    check_faults(stacks, spec.faults);
    for (LayerStack& stack : stacks) {
      const std::uint32_t group = npus_ / stack.endpoints();
      const Divisor span{group * stack.layers().back().span.value()};
      const auto cables = std::make_shared<const LiveStack>(std::move(stack), spec.faults);
      sections_.push_back(
          {Divisor{group}, span, cables, spec.pooled ? pool(cables, spec.faults) : cables});
      sections_.back().pools->require_connected();
    }
  }

  [[nodiscard]] std::uint32_t npu_count() const override { return npus_; }
  [[nodiscard]] std::span<const Axis> axes() const override { return axes_; }
  [[nodiscard]] std::uint64_t link_count() const override { return link_count_; }

  [[nodiscard]] Link link(LinkId id) const override { return find(id).second.link; }

  [[nodiscard]] std::pair<std::string, std::string> link_ends(LinkId id) const override {
    const auto [stack, wire] = find(id);
    if (stack == nullptr) return {};
    return {stack->vertex_name(wire.src), stack->vertex_name(wire.dst)};
  }

  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> link_vertices(LinkId id) const override {
    std::uint32_t first = sections_.front().group.value() == 1 ? 0 : npus_;
    for (const Section& section : sections_) {
      const LayerStack& stack = section.cables->healthy();
      if (const auto wire = stack.wire(id)) return {first + wire->src, first + wire->dst};
      first += stack.vertex_count();
    }
    return {kNone, kNone};
  }

  [[nodiscard]] Bandwidth injection(NpuId npu) const override {
    Bandwidth sum;
    for (const Section& section : sections_) {
      sum = rate_sum(sum, section.cables->injection(section.group.quotient(index_of(npu))));
    }
    return sum;
  }

  [[nodiscard]] bool is_uniform() const override {
    return !has_faults_ && std::ranges::none_of(axes_, &Axis::logical);
  }

  [[nodiscard]] std::uint32_t diameter() const override {
    std::uint32_t links = 0;
    for (const Section& section : sections_) links += section.cables->healthy().diameter();
    return links;
  }

  void route(NpuId src, NpuId dst, Route& route) const override {
    if (hashed_) {
      path(src, dst, 0, route);
      return;
    }
    route.hops.clear();
    route.latency = {};
    for_each_section(src, dst, [&](const Section& section, auto from, auto to) {
      section.pools->spray(from, to, route);
    });
  }

  void next_hops(NpuId src, NpuId dst, Route& route) const override {
    route.hops.clear();
    route.latency = {};
    for_each_section(src, dst, [&](const Section& section, auto from, auto to) {
      section.cables->spray(from, to, route);
    });
  }

  [[nodiscard]] std::uint32_t path_count(NpuId src, NpuId dst) const override {
    std::uint32_t count = 1;
    if (hashed_) return count;
    for_each_section(src, dst, [&](const Section& section, auto from, auto to) {
      count = common_period(count, section.cables->path_count(from, to));
    });
    return count;
  }

  void path(NpuId src, NpuId dst, std::uint32_t turn, Route& route) const override {
    Pick pick = hashed_ ? Pick{mix(mix(seed_, index_of(src)), index_of(dst)), true}
                        : Pick{turn == 0 ? 0 : turn % path_count(src, dst)};
    route.hops.clear();
    route.latency = {};
    for_each_section(src, dst, [&](const Section& section, auto from, auto to) {
      section.cables->path(from, to, pick, route);
      pick = pick.shifted(0);  // A hash is drawn anew.
    });
  }

  void order_ring(std::span<NpuId> npus) const override {
    std::ranges::sort(npus);
    order_within(npus, levels_.size());
  }

 private:
  /// A dimension that joins more than one group.
  struct Level {
    std::shared_ptr<const Wiring> wiring;
    Divisor stride;
    Divisor size;
  };

  /// Lays out the axes, the levels and the single links.
  std::vector<LayerStack> lay_stacks(const std::vector<DimensionSpec>& dimensions) {
    for (const DimensionSpec& dimension : dimensions) npus_ *= dimension.size;
    std::vector<LayerStack> stacks;
    std::vector<Layer> own_layers;
    std::uint32_t stride = 1;
    for (std::uint32_t index = 0; index < dimensions.size(); ++index) {
      const DimensionSpec& dimension = dimensions[index];
      const std::uint32_t first_axis = size32(axes_);
      add_axes(dimension, index, stride, axes_);
      if (dimension.size == 1) continue;
      const std::uint32_t group = endpoint_npus(dimension, stride);
      Layer layer = make_layer(dimension, stride / group, npus_ / group);
      layer.first_axis = first_axis;
      claim_links(layer, npus_ / group);
      levels_.push_back({layer.wiring, Divisor{stride}, Divisor{dimension.size}});
      if (group == 1) {
        own_layers.push_back(std::move(layer));
      } else {
        stacks.emplace_back(npus_ / group, dimension.name + ".group", std::vector{layer});
      }
      stride *= dimension.size;
    }
    for (Axis& axis : axes_) {
      const bool is_outer_side = axis.logical && dimensions.size() == 1 && &axis != axes_.data();
      axis.within_node = axis.dimension == 0 && !is_outer_side;
    }
    if (!own_layers.empty()) stacks.emplace(stacks.begin(), npus_, "", std::move(own_layers));
    return stacks;
  }

  void claim_links(Layer& layer, std::uint32_t endpoints) {
    layer.first_link = link_count_;
    link_count_ += layer.wiring->link_count() * layer.copies(endpoints);
  }

  /// The stack to spray over. A pooled layer's links get numbers of their own.
  std::shared_ptr<const LiveStack> pool(const std::shared_ptr<const LiveStack>& cables,
                                        std::span<const LinkFault> faults) {
    if (hashed_) return cables;
    const LayerStack& stack = cables->healthy();
    std::vector<Layer> layers = stack.layers();
    const std::uint64_t links_before = link_count_;
    for (Layer& layer : layers) {
      std::vector<std::uint64_t> apart;
      for (const auto& [id, fault] : cables->faults()) {
        if (!layer.has(id)) continue;
        apart.push_back((index_of(id) - layer.first_link) % layer.links_per_copy);
      }
      if (auto pooled = layer.wiring->pooled(apart)) {
        layer.wiring = std::move(pooled);
        claim_links(layer, stack.endpoints());
      }
    }
    if (link_count_ == links_before) return cables;
    return std::make_shared<const LiveStack>(
        LayerStack{stack.endpoints(), stack.endpoint_prefix(), std::move(layers)}, faults);
  }

  /// The link and the stack that names its ends, which is null for a gap.
  [[nodiscard]] std::pair<const LayerStack*, Wire> find(LinkId id) const {
    for (const Section& section : sections_) {
      for (const LiveStack* stack : {section.pools.get(), section.cables.get()}) {
        if (const auto wire = stack->wire(id)) return {&stack->healthy(), *wire};
      }
    }
    return {};
  }

  void for_each_section(NpuId src, NpuId dst, const auto& visit) const {
    for (const Section& section : sections_) {
      const std::uint32_t origin = section.span.quotient(index_of(src)) * section.span.value();
      const std::uint32_t from = section.group.quotient(index_of(src));
      const std::uint32_t to =
          section.group.quotient(origin + section.span.remainder(index_of(dst)));
      if (from != to) visit(section, from, to);
    }
  }

  /// Orders sorted NPUs that differ only in the lowest `levels`, and keeps each group together.
  void order_within(std::span<NpuId> npus, std::size_t levels) const {
    if (levels == 0 || npus.size() < 3) return;
    const Level& level = levels_[levels - 1];
    const auto position = [&](NpuId npu) {
      return level.size.remainder(level.stride.quotient(index_of(npu)));
    };
    std::vector<std::uint32_t> positions;
    for (const NpuId npu : npus) {
      if (positions.empty() || positions.back() != position(npu))
        positions.push_back(position(npu));
    }
    level.wiring->order_ring(positions);
    const std::vector<NpuId> sorted{npus.begin(), npus.end()};
    for (const std::uint32_t next : positions) {
      const auto group = std::ranges::equal_range(sorted, next, {}, position);
      std::ranges::copy(group, npus.begin());
      order_within(npus.first(group.size()), levels - 1);
      npus = npus.subspan(group.size());
    }
  }

  bool hashed_;
  bool has_faults_;
  std::uint64_t seed_;
  std::uint32_t npus_ = 1;
  std::uint64_t link_count_ = 0;
  std::vector<Axis> axes_;
  std::vector<Level> levels_;
  std::vector<Section> sections_;
};

}  // namespace

std::shared_ptr<const Topology> build_topology(const NetworkSpec& spec, std::uint64_t seed) {
  return std::make_shared<StackedTopology>(spec, seed);
}

std::shared_ptr<const Topology> build_sprayed(NetworkSpec spec) {
  spec.routing = Routing::spray;
  return build_topology(spec, 0);
}

}  // namespace astra
