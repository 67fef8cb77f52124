#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "topologies/routing/route_sum.hpp"
#include "topologies/shapes/divisor.hpp"
#include "topologies/shapes/wiring.hpp"

namespace astra::topologies {

/// A dimension: as many copies of a shape as it takes to cover the endpoints.
struct Layer {
  std::shared_ptr<const Wiring> wiring;
  Divisor below;  ///< Endpoints of a group that it joins.
  Divisor span;   ///< Endpoints of a group that it makes.
  /// The endpoints from one member of a copy to the next: `below`, or 1 if a copy has them all.
  Divisor spacing;
  bool direct = false;   ///< The layer takes a message all the way, without those below it.
  bool reduces = false;  ///< Its switches reduce, where `Wiring::may_reduce` lets them.
  std::uint32_t first_axis = 0;
  std::uint64_t first_link = 0;

  // The hierarchy fills these in.
  std::uint64_t links_per_copy = 0;
  std::uint64_t link_count = 0;
  std::uint32_t first_switch = 0;

  [[nodiscard]] std::uint32_t copies(std::uint32_t endpoints) const {
    return span.quotient(endpoints) * spacing.value();
  }
  [[nodiscard]] bool has(LinkId id) const {
    return index_of(id) >= first_link && index_of(id) < first_link + link_count;
  }
};

/// Healthy layers over the same endpoints, routed lowest first. Endpoints are NPUs, or groups that
/// share an uplink. They are the first vertices, and the switches follow. Routes are appended.
class LayerHierarchy {
 public:
  LayerHierarchy(std::uint32_t endpoints, std::string endpoint_prefix, std::vector<Layer> layers);

  [[nodiscard]] std::uint32_t endpoints() const { return endpoints_; }
  [[nodiscard]] const std::string& endpoint_prefix() const { return endpoint_prefix_; }
  [[nodiscard]] const std::vector<Layer>& layers() const { return layers_; }
  [[nodiscard]] std::uint32_t vertex_count() const { return vertex_count_; }
  [[nodiscard]] std::string vertex_name(std::uint32_t vertex) const;

  /// The link with its ends. Nothing for a gap, or for a link of another hierarchy.
  [[nodiscard]] std::optional<Wire> wire(LinkId id) const;
  void for_each_link(const auto& visit) const {
    for (const Layer& layer : layers_) {
      for (std::uint64_t link = 0; link < layer.link_count; ++link) {
        if (const auto found = wire(layer, link)) visit(LinkId{layer.first_link + link}, *found);
      }
    }
  }
  [[nodiscard]] Bandwidth injection(std::uint32_t endpoint) const;
  [[nodiscard]] std::uint32_t diameter() const;

  void spray(std::uint32_t src, std::uint32_t dst, Route& route) const;
  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const;
  void path(std::uint32_t src, std::uint32_t dst, Pick pick, Route& route) const;
  /// From each sender to each receiver. Receivers stand for their place within the outermost span.
  void spray_all(Parties senders, Parties receivers, RouteSum& sum) const;

  /// As `Topology::repeats_along` and `Topology::orbit`, where an endpoint has `group` NPUs. A link
  /// of another hierarchy has no orbit here.
  [[nodiscard]] bool repeats_along(Digit digit, std::uint32_t group) const;
  [[nodiscard]] std::optional<LinkOrbit> orbit(LinkId id, std::span<const Digit> digits,
                                               std::uint32_t group) const;

 private:
  [[nodiscard]] static std::optional<Wire> wire(const Layer& layer, std::uint64_t link);
  void for_each_leg(std::uint32_t src, std::uint32_t dst, const auto& visit) const;

  std::uint32_t endpoints_;
  std::string endpoint_prefix_;
  std::vector<Layer> layers_;
  std::uint32_t vertex_count_;
};

}  // namespace astra::topologies
