#include "topologies/hierarchical_topology.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "topologies/axes.hpp"
#include "topologies/layers.hpp"
#include "topologies/routing/live_hierarchy.hpp"
#include "topologies/routing/map_links.hpp"
#include "topologies/routing/ring_limits.hpp"
#include "topologies/routing/ring_order.hpp"

namespace astra::topologies {
namespace {

/// The dimensions in which NPUs have links of their own are one section, and each dimension with a
/// shared uplink is another. A detour stays within its section.
struct NetworkSection {
  Divisor group;  ///< NPUs behind one endpoint.
  Divisor span;   ///< NPUs that one copy of its outermost layer joins.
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
      sections_.push_back({.group = Divisor{group},
                           .span = span,
                           .cables = cables,
                           .pools = spec.pooled ? pool(cables, faults) : cables});
    }
    // The limits of detours follow the links, and those of rings follow them.
    ring_limits_.number_from(2 * link_count_);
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
    if (ring_limits_.has(id)) {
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
        map_links(*section.pools, ring_limits_, map);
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
    ring_limits_.add_to(route);
  }

  void route_all_pairs(std::span<const NpuId> npus, Route& route) const override {
    if (!hashed_) {
      spray_all_pairs(npus, route);
      const auto is_broken = [&](const NetworkSection& section) {
        return adapts_ ? section.pools->meets_fault(route.hops)
                       : section.pools->meets_failure(route.hops);
      };
      if (std::ranges::none_of(sections_, is_broken)) {
        ring_limits_.add_to(route);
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
    ring_limits_.add_to(route);
  }

  [[nodiscard]] bool repeats_along(Digit digit) const override {
    return !hashed_ && !has_faults_ && spec_.timed_faults.empty() && ring_limits_.empty() &&
           digit.stays_within(npus_) &&
           std::ranges::all_of(sections_, [&](const NetworkSection& section) {
             return section.pools->healthy().repeats_along(digit, section.group.value());
           });
  }

  [[nodiscard]] LinkOrbit orbit(LinkId id, std::span<const Digit> digits) const override {
    for (const NetworkSection& section : sections_) {
      if (const auto found = section.pools->healthy().orbit(id, digits, section.group.value())) {
        return *found;
      }
    }
    return {.first = id};
  }

  void order_ring(std::span<NpuId> npus) const override { order_ring_by_levels(levels_, npus); }

 private:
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
        ring_limits_.add_rings(layer.first_link, link_count_);
      }
      levels_.push_back(
          {.wiring = layer.wiring, .stride = Divisor{stride}, .size = Divisor{dimension.size}});
      if (group == 1) {
        own_layers.push_back(std::move(layer));
      } else {
        hierarchies.emplace_back(npus_ / group, dimension.name + ".group", std::vector{layer});
      }
      stride *= dimension.size;
    }
    mark_within_node(axes_, dimensions.size());
    if (!own_layers.empty())
      hierarchies.emplace(hierarchies.begin(), npus_, "", std::move(own_layers));
    return hierarchies;
  }

  void claim_links(Layer& layer, std::uint32_t endpoints) {
    layer.first_link = link_count_;
    link_count_ += layer.wiring->link_count() * layer.copies(endpoints);
  }

  /// The hierarchy to spray over. A pooled layer's links get numbers of their own.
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

  /// The sum of the routes between all pairs, as if no link had failed.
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

  /// The hierarchy that names the link's ends, which is null for a gap, and the link itself. For a
  /// limit, that is the link which it limits, at its nominal speed.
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
  std::vector<RingLevel> levels_;
  std::vector<NetworkSection> sections_;
  RingLimits ring_limits_;
};

}  // namespace

std::shared_ptr<const Topology> build_hierarchical(const NetworkSpec& spec, std::uint64_t seed) {
  auto topology = std::make_shared<HierarchicalTopology>(spec, seed);
  topology->require_connected();
  return topology;
}

}  // namespace astra::topologies
