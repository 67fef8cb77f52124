#include "topologies/routing/given_routes.hpp"

#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "topologies/link_map.hpp"
#include "topologies/routing/route_sum.hpp"

namespace astra::topologies {
namespace {

class GivenRoutes final : public Topology {
 public:
  GivenRoutes(std::shared_ptr<const Topology> network, const DimensionSpec& dimension)
      : network_{std::move(network)} {
    for (std::uint64_t number = 0; number < link_count(); ++number) {
      const LinkId id{number};
      if (link(id).bandwidth > Bandwidth{}) cables_[link_vertices(id)].push_back(id);
    }
    for (const std::vector<std::uint32_t>& vertices : dimension.graph->routes) {
      paths_[{vertices.front(), vertices.back()}].push_back(along(vertices, dimension));
      longest_ = std::max(longest_, size32(vertices) - 1);
    }
  }

  [[nodiscard]] std::uint32_t npu_count() const override { return network_->npu_count(); }
  [[nodiscard]] std::span<const Axis> axes() const override { return network_->axes(); }
  [[nodiscard]] std::uint64_t link_count() const override { return network_->link_count(); }
  [[nodiscard]] Link link(LinkId id) const override { return network_->link(id); }
  [[nodiscard]] std::pair<std::string, std::string> link_ends(LinkId id) const override {
    return network_->link_ends(id);
  }
  [[nodiscard]] std::pair<std::uint32_t, std::uint32_t> link_vertices(LinkId id) const override {
    return network_->link_vertices(id);
  }
  [[nodiscard]] LinkMap link_map() const override {
    LinkMap map = network_->link_map();
    map.has_fixed_routes = true;
    return map;
  }
  [[nodiscard]] Bandwidth injection(NpuId npu) const override { return network_->injection(npu); }
  [[nodiscard]] bool is_uniform() const override { return false; }
  [[nodiscard]] std::uint32_t diameter() const override {
    return std::max(network_->diameter(), longest_);
  }
  void order_ring(std::span<NpuId> npus) const override { network_->order_ring(npus); }

  void route(NpuId src, NpuId dst, Route& route) const override {
    if (!spread(src, dst, route)) network_->route(src, dst, route);
  }

  void next_hops(NpuId src, NpuId dst, Route& route) const override {
    if (!spread(src, dst, route)) network_->next_hops(src, dst, route);
  }

  void route_all_pairs(std::span<const NpuId> npus, Route& route) const override {
    route_pair_by_pair(*this, npus, route);
  }

  [[nodiscard]] std::uint32_t path_count(NpuId src, NpuId dst) const override {
    const std::span<const Route> given = paths_between(src, dst);
    return given.empty() ? network_->path_count(src, dst) : size32(given);
  }

  void path(NpuId src, NpuId dst, std::uint32_t turn, Route& route) const override {
    if (const std::span<const Route> given = paths_between(src, dst); given.empty()) {
      network_->path(src, dst, turn, route);
    } else {
      route = given[turn % given.size()];
    }
  }

 private:
  using Ends = std::pair<std::uint32_t, std::uint32_t>;

  /// Parallel cables share a hop by their rates.
  [[nodiscard]] Route along(std::span<const std::uint32_t> vertices,
                            const DimensionSpec& dimension) const {
    const LinkGraph& graph = *dimension.graph;
    const auto name = [&](std::uint32_t vertex) {
      return vertex < graph.npus ? std::to_string(vertex) : graph.switches[vertex - graph.npus];
    };
    const auto rate = [&](LinkId id) {
      return static_cast<double>(link(id).bandwidth.bytes_per_second);
    };
    Route route;
    for (std::size_t at = 1; at < vertices.size(); ++at) {
      const auto found = cables_.find({vertices[at - 1], vertices[at]});
      if (found == cables_.end()) {
        throw InputError{
            dimension.where,
            fmt::format("the route from {} to {} goes from {} to {}, where no link works",
                        vertices.front(), vertices.back(), name(vertices[at - 1]),
                        name(vertices[at])),
            "a given route has no detour; add that link, or change the route"};
      }
      double all = 0;
      Time latency{};
      for (const LinkId id : found->second) {
        all += rate(id);
        latency = std::max(latency, link(id).latency);
      }
      for (const LinkId id : found->second) route.hops.push_back({id, rate(id) / all});
      route.latency = checked_sum(route.latency, latency);
    }
    return route;
  }

  [[nodiscard]] std::span<const Route> paths_between(NpuId src, NpuId dst) const {
    const auto found = paths_.find({index_of(src), index_of(dst)});
    return found == paths_.end() ? std::span<const Route>{} : found->second;
  }

  /// Spreads a message evenly over the pair's given routes. False if it has none.
  bool spread(NpuId src, NpuId dst, Route& route) const {
    const std::span<const Route> given = paths_between(src, dst);
    if (given.empty()) return false;
    RouteSum sum;
    for (const Route& one : given) {
      sum.add(one.hops, 1 / static_cast<double>(given.size()));
      sum.latency = std::max(sum.latency, one.latency);
    }
    sum.write(route);
    return true;
  }

  std::shared_ptr<const Topology> network_;
  std::map<Ends, std::vector<LinkId>> cables_;
  std::map<Ends, std::vector<Route>> paths_;
  std::uint32_t longest_ = 0;  ///< The links of the longest given route.
};

}  // namespace

std::shared_ptr<const Topology> with_given_routes(std::shared_ptr<const Topology> network,
                                                  const DimensionSpec& dimension) {
  return std::make_shared<const GivenRoutes>(std::move(network), dimension);
}

}  // namespace astra::topologies
