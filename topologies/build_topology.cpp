#include <algorithm>
#include <map>
#include <memory>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "topologies/layers.hpp"
#include "topologies/link_map.hpp"
#include "topologies/network_spec.hpp"
#include "topologies/routing/given_routes.hpp"
#include "topologies/routing/live_hierarchy.hpp"

namespace astra::topologies {
namespace {

void add_axes(const DimensionSpec& dimension, std::uint32_t index, std::uint32_t stride,
              std::vector<Axis>& axes) {
  if (dimension.shape == Shape::dragonfly || dimension.sides.size() < 2) {
    axes.push_back({dimension.name, dimension.size, stride, index});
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

/// An axis of a graph reduces if all its links end at switches that do.
void mark_reducing(const DimensionSpec& dimension, const Wiring& wiring, std::span<Axis> axes) {
  for (Axis& axis : axes) {
    axis.reduces = dimension.shape != Shape::graph;
    axis.tiered = dimension.shape != Shape::switched;
  }
  if (dimension.shape != Shape::graph) return;
  std::vector<bool> is_barred(axes.size());
  for (std::uint64_t link = 0; link < wiring.link_count(); ++link) {
    const Wire wire = wiring.wire(link).value();
    const auto forwards = [&](std::uint32_t end) {
      return end >= dimension.size && !wiring.may_reduce(end - dimension.size);
    };
    const std::uint32_t axis = wire.link.axis;
    is_barred[axis] = is_barred[axis] || std::max(wire.src, wire.dst) < dimension.size ||
                      forwards(wire.src) || forwards(wire.dst);
    axes[axis].reduces = !is_barred[axis];
  }
}

/// The dimensions in which NPUs have links of their own are one section, and each dimension with a
/// shared uplink is another. A detour stays within its section.
struct NetworkSection {
  Divisor group;  ///< NPUs behind one endpoint.
  Divisor span;   ///< NPUs that it joins.
  std::shared_ptr<const LiveHierarchy> cables;
  std::shared_ptr<const LiveHierarchy> pools;  ///< `cables` again if nothing is pooled.
};

class HierarchicalTopology final : public Topology {
 public:
  HierarchicalTopology(const NetworkSpec& spec, std::uint64_t seed)
      : spec_{spec},
        hashed_{spec.routing == Routing::ecmp},
        adapts_{spec.routing == Routing::adaptive},
        queue_pairs_{spec.queue_pairs},
        has_faults_{!spec.faults.empty()},
        given_seed_{seed},
        seed_{mix(0, seed)} {
    std::vector<LinkFault> faults;
    faults.reserve(spec.timed_faults.size() + spec.faults.size());
    for (const TimedFault& timed : spec.timed_faults) faults.push_back(timed.fault);
    std::vector<LayerHierarchy> hierarchies = lay_hierarchies(settle_all(spec));
    faults.insert(faults.end(), spec.faults.begin(), spec.faults.end());
    check_faults(hierarchies, faults);
    // A cable that will change is named at full speed, which keeps it out of any pool.
    for (std::size_t timed = 0; timed < spec.timed_faults.size(); ++timed) faults[timed].speed = 1;
    for (LayerHierarchy& hierarchy : hierarchies) {
      const std::uint32_t group = npus_ / hierarchy.endpoints();
      const Divisor span{group * hierarchy.layers().back().span.value()};
      const auto cables = std::make_shared<const LiveHierarchy>(std::move(hierarchy), faults);
      sections_.push_back(
          {Divisor{group}, span, cables, spec.pooled ? pool(cables, faults) : cables});
    }
  }

  void require_connected() const {
    for (const NetworkSection& section : sections_) section.pools->require_connected();
  }

  [[nodiscard]] std::shared_ptr<const Topology> with_faults(
      std::span<const LinkFault> faults) const override {
    NetworkSpec changed = spec_;
    changed.faults.insert(changed.faults.end(), faults.begin(), faults.end());
    return std::make_shared<HierarchicalTopology>(changed, given_seed_);
  }

  [[nodiscard]] std::uint32_t npu_count() const override { return npus_; }
  [[nodiscard]] std::span<const Axis> axes() const override { return axes_; }
  [[nodiscard]] std::uint64_t link_count() const override { return link_count_; }

  [[nodiscard]] Link link(LinkId id) const override {
    Link link = find(id).second.link;
    if (is_limit(id)) link.latency = {};
    return link;
  }

  [[nodiscard]] std::pair<std::string, std::string> link_ends(LinkId id) const override {
    const auto [hierarchy, wire] = find(id);
    if (hierarchy == nullptr) return {};
    std::pair ends{hierarchy->vertex_name(wire.src), hierarchy->vertex_name(wire.dst)};
    if (index_of(id) >= first_ring_limit()) {
      ends.second = "either neighbour";
    } else if (is_limit(id)) {
      ends.second += " by a detour";
    }
    return ends;
  }

  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> link_vertices(LinkId id) const override {
    std::uint32_t first = sections_.front().group.value() == 1 ? 0 : npus_;
    for (const NetworkSection& section : sections_) {
      const LayerHierarchy& hierarchy = section.cables->healthy();
      if (const auto wire = hierarchy.wire(id)) return {first + wire->src, first + wire->dst};
      first += hierarchy.vertex_count();
    }
    return {kNone, kNone};
  }

  [[nodiscard]] LinkMap link_map() const override {
    LinkMap map{.reduces = std::vector<bool>(npus_), .has_fixed_routes = hashed_};
    for (const NetworkSection& section : sections_) {
      if (section.group.value() == 1) {
        map_links(*section.pools, map);
      } else {
        map.has_shared_uplink = true;
      }
    }
    return map;
  }

  [[nodiscard]] Bandwidth injection(NpuId npu) const override {
    Bandwidth sum;
    for (const NetworkSection& section : sections_) {
      sum = rate_sum(sum, section.cables->injection(section.group.quotient(index_of(npu))));
    }
    return sum;
  }

  [[nodiscard]] bool is_uniform() const override {
    return !has_faults_ && std::ranges::none_of(axes_, &Axis::logical);
  }

  [[nodiscard]] std::uint32_t diameter() const override {
    std::uint32_t links = 0;
    for (const NetworkSection& section : sections_) links += section.cables->healthy().diameter();
    return links;
  }

  void route(NpuId src, NpuId dst, Route& route) const override {
    if (hashed_) {
      hash_queue_pairs(src, dst, route);
      return;
    }
    route.hops.clear();
    route.latency = {};
    for_each_section(src, dst, [&](const NetworkSection& section, auto from, auto to) {
      const std::size_t first_hop = route.hops.size();
      section.pools->spray(from, to, link_count_, route);
      if (adapts_) section.pools->adapt(first_hop, link_count_, route);
    });
    add_ring_limits(route);
  }

  void route_all_pairs(std::span<const NpuId> npus, Route& route) const override {
    if (!hashed_) {
      spray_all_pairs(npus, route);
      const auto is_broken = [&](const NetworkSection& section) {
        return adapts_ ? section.pools->meets_fault(route.hops)
                       : section.pools->meets_failure(route.hops);
      };
      if (std::ranges::none_of(sections_, is_broken)) {
        add_ring_limits(route);
        return;
      }
    }
    route_pair_by_pair(*this, npus, route);
  }

  void next_hops(NpuId src, NpuId dst, Route& route) const override {
    route.hops.clear();
    route.latency = {};
    for_each_section(src, dst, [&](const NetworkSection& section, auto from, auto to) {
      section.cables->spray(from, to, link_count_, route);
    });
    std::erase_if(route.hops, [&](const Hop& hop) { return is_limit(hop.link); });
  }

  [[nodiscard]] std::uint32_t path_count(NpuId src, NpuId dst) const override {
    std::uint32_t count = 1;
    if (hashed_) return queue_pairs_;
    for_each_section(src, dst, [&](const NetworkSection& section, auto from, auto to) {
      count = common_period(count, section.cables->path_count(from, to));
    });
    return count;
  }

  void path(NpuId src, NpuId dst, std::uint32_t turn, Route& route) const override {
    if (turn > 0) turn %= path_count(src, dst);
    Pick pick =
        hashed_ ? Pick{mix(mix(seed_ + turn, index_of(src)), index_of(dst)), true} : Pick{turn};
    route.hops.clear();
    route.latency = {};
    for_each_section(src, dst, [&](const NetworkSection& section, auto from, auto to) {
      section.cables->path(from, to, pick, link_count_, route);
      pick = pick.shifted(0);  // A hash is drawn anew.
    });
    add_ring_limits(route);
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
  std::vector<LayerHierarchy> lay_hierarchies(const std::vector<DimensionSpec>& dimensions) {
    for (const DimensionSpec& dimension : dimensions) npus_ *= dimension.size;
    std::vector<LayerHierarchy> hierarchies;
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
      if (layer.reduces) {
        mark_reducing(dimension, *layer.wiring, std::span{axes_}.subspan(first_axis));
      }
      claim_links(layer, npus_ / group);
      if (dimension.folds_directions && dimension.shape == Shape::ring && dimension.size > 2) {
        folded_rings_.emplace_back(layer.first_link, link_count_);
      }
      levels_.push_back({layer.wiring, Divisor{stride}, Divisor{dimension.size}});
      if (group == 1) {
        own_layers.push_back(std::move(layer));
      } else {
        hierarchies.emplace_back(npus_ / group, dimension.name + ".group", std::vector{layer});
      }
      stride *= dimension.size;
    }
    for (Axis& axis : axes_) {
      const bool is_outer_side = axis.logical && dimensions.size() == 1 && &axis != axes_.data();
      axis.within_node = axis.dimension == 0 && !is_outer_side;
    }
    if (!own_layers.empty())
      hierarchies.emplace(hierarchies.begin(), npus_, "", std::move(own_layers));
    return hierarchies;
  }

  void claim_links(Layer& layer, std::uint32_t endpoints) {
    layer.first_link = link_count_;
    link_count_ += layer.wiring->link_count() * layer.copies(endpoints);
  }

  /// The stack to spray over. A pooled layer's links get numbers of their own.
  std::shared_ptr<const LiveHierarchy> pool(const std::shared_ptr<const LiveHierarchy>& cables,
                                            std::span<const LinkFault> faults) {
    if (hashed_) return cables;
    const LayerHierarchy& hierarchy = cables->healthy();
    std::vector<Layer> layers = hierarchy.layers();
    const std::uint64_t links_before = link_count_;
    for (Layer& layer : layers) {
      std::vector<std::uint64_t> apart;
      for (const auto& [id, fault] : cables->faults()) {
        if (!layer.has(id)) continue;
        apart.push_back((index_of(id) - layer.first_link) % layer.links_per_copy);
      }
      if (auto pooled = layer.wiring->pooled(apart)) {
        layer.wiring = std::move(pooled);
        claim_links(layer, hierarchy.endpoints());
      }
    }
    if (link_count_ == links_before) return cables;
    return std::make_shared<const LiveHierarchy>(
        LayerHierarchy{hierarchy.endpoints(), hierarchy.endpoint_prefix(), std::move(layers)},
        faults);
  }

  /// Limits of detours follow the links, and those of rings follow them, each in its link's place.
  [[nodiscard]] std::uint64_t first_ring_limit() const { return 2 * link_count_; }

  /// A member of a ring has two links, the first of which gives its number to their limit.
  void add_ring_limits(Route& route) const {
    if (folded_rings_.empty()) return;
    std::map<std::uint64_t, double> shares;
    for (const Hop& hop : route.hops) {
      const std::uint64_t link = index_of(hop.link);
      for (const auto& [first, end] : folded_rings_) {
        if (link >= first && link < end) shares[link - ((link - first) % 2)] += hop.share;
      }
    }
    for (const auto& [link, share] : shares) Trail{&route, first_ring_limit()}.add(link, share);
  }

  void map_links(const LiveHierarchy& hierarchy, LinkMap& map) const {
    for (const Layer& layer : hierarchy.healthy().layers()) {
      const std::uint32_t switches = layer.wiring->switch_count();
      for (std::uint32_t index = 0; index < layer.copies(npus_) * switches; ++index) {
        map.reduces.push_back(layer.reduces && layer.wiring->may_reduce(index % switches));
      }
    }
    std::map<std::uint64_t, std::uint32_t> past_limit;
    hierarchy.healthy().for_each_link([&](LinkId id, Wire wire) {
      if (!hierarchy.wire(id)) return;
      for (const auto& [first, end] : folded_rings_) {
        if (index_of(id) < first || index_of(id) >= end) continue;
        const std::uint64_t limit =
            first_ring_limit() + index_of(id) - ((index_of(id) - first) % 2);
        const auto [entry, is_new] = past_limit.try_emplace(limit, size32(map.reduces));
        if (is_new) {
          map.arcs.push_back({LinkId{limit}, wire.src, entry->second});
          map.reduces.push_back(false);
        }
        wire.src = entry->second;
      }
      map.arcs.push_back({id, wire.src, wire.dst});
    });
  }

  /// Each queue pair takes an equal part of the message along a path of its own.
  void hash_queue_pairs(NpuId src, NpuId dst, Route& route) const {
    path(src, dst, 0, route);
    if (queue_pairs_ == 1) return;
    Route next;
    for (std::uint32_t pair = 1; pair < queue_pairs_; ++pair) {
      path(src, dst, pair, next);
      route.latency = std::max(route.latency, next.latency);
      for (const Hop& hop : next.hops) {
        const auto known = std::ranges::find(route.hops, hop.link, &Hop::link);
        if (known == route.hops.end()) {
          route.hops.push_back(hop);
        } else {
          known->share += hop.share;
        }
      }
    }
    for (Hop& hop : route.hops) hop.share /= queue_pairs_;
  }

  /// As if no link had failed.
  void spray_all_pairs(std::span<const NpuId> npus, Route& route) const {
    std::vector<Party> members;
    members.reserve(npus.size());
    for (const NpuId npu : npus) members.push_back({index_of(npu)});
    merge_parties(members);
    RouteSum sum;
    for (const NetworkSection& section : sections_) {
      const auto sender_of = [&](std::uint32_t npu) { return section.group.quotient(npu); };
      const auto receiver_of = [&](std::uint32_t npu) {
        return sender_of(section.span.remainder(npu));
      };
      section.pools->healthy().spray_all(regrouped(members, sender_of),
                                         regrouped(members, receiver_of), sum);
    }
    sum.write(route);
  }

  /// The link and the stack that names its ends, which is null for a gap. For a limit, the link
  /// that it is for, at its nominal speed.
  [[nodiscard]] std::pair<const LayerHierarchy*, Wire> find(LinkId id) const {
    for (const NetworkSection& section : sections_) {
      for (const LiveHierarchy* hierarchy : {section.pools.get(), section.cables.get()}) {
        const auto wire = is_limit(id)
                              ? hierarchy->healthy().wire(LinkId{index_of(id) % link_count_})
                              : hierarchy->wire(id);
        if (wire) return {&hierarchy->healthy(), *wire};
      }
    }
    return {};
  }

  void for_each_section(NpuId src, NpuId dst, const auto& visit) const {
    for (const NetworkSection& section : sections_) {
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

  NetworkSpec spec_;
  bool hashed_;
  bool adapts_;
  std::uint32_t queue_pairs_;
  bool has_faults_;
  std::uint64_t given_seed_;
  std::uint64_t seed_;
  std::uint32_t npus_ = 1;
  std::uint64_t link_count_ = 0;
  std::vector<Axis> axes_;
  std::vector<Level> levels_;
  std::vector<NetworkSection> sections_;
  std::vector<std::pair<std::uint64_t, std::uint64_t>> folded_rings_;  ///< Ranges of links.
};

std::shared_ptr<const Topology> build_connected(const NetworkSpec& spec, std::uint64_t seed) {
  auto topology = std::make_shared<HierarchicalTopology>(spec, seed);
  topology->require_connected();
  return topology;
}

}  // namespace

std::shared_ptr<const Topology> build_topology(const NetworkSpec& spec, std::uint64_t seed) {
  const auto routed = std::ranges::find_if(spec.dimensions, [](const DimensionSpec& dimension) {
    return dimension.graph && !dimension.graph->routes.empty();
  });
  if (routed == spec.dimensions.end()) return build_connected(spec, seed);
  if (spec.dimensions.size() > 1) {
    throw InputError{routed->where, "a graph with routes is one of several dimensions",
                     "list all of the network's links in that graph, or leave the routes out"};
  }
  NetworkSpec single = spec;
  single.pooled = false;
  return with_given_routes(build_connected(single, seed), *routed);
}

std::shared_ptr<const Topology> build_sprayed(NetworkSpec spec) {
  spec.routing = Routing::spray;
  return build_topology(spec, 0);
}

}  // namespace astra::topologies
