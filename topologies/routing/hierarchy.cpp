#include "topologies/routing/hierarchy.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <boost/container/static_vector.hpp>

namespace astra::topologies {
namespace {

/// Adds `times` the load of one copy of the layer's shape, and gives its longest latency.
Time add_copy(const Layer& layer, std::uint32_t copy, Parties senders, Parties receivers,
              double times, RouteSum& sum) {
  Route route;
  layer.wiring->spray_all(senders, receivers,
                          {&route, layer.first_link + (copy * layer.links_per_copy)});
  sum.add(route.hops, times);
  return route.latency;
}

/// A message enters the layer in its sender's group, at its receiver's place in that group.
Time cross_by_lines(const Layer& layer, Parties senders, Parties receivers, RouteSum& sum) {
  const std::uint32_t below = layer.below.value();
  const std::uint32_t size = layer.below.quotient(layer.span.value());
  const std::vector<Party> sources =
      regrouped(senders, [&](std::uint32_t endpoint) { return layer.below.quotient(endpoint); });
  const std::vector<Party> targets = regrouped(receivers, [&](std::uint32_t endpoint) {
    return (layer.below.remainder(endpoint) * size) +
           layer.below.quotient(layer.span.remainder(endpoint));
  });
  Time longest{};
  for_each_block(sources, size, [&](std::uint32_t group, Parties from) {
    for_each_block(targets, size, [&](std::uint32_t line, Parties to) {
      const auto member_of = [&](std::uint32_t number) {
        return layer.spacing.quotient((number % size * below) + line);
      };
      const std::uint32_t copy = (group * layer.spacing.value()) + layer.spacing.remainder(line);
      longest = std::max(longest, add_copy(layer, copy, regrouped(from, member_of),
                                           regrouped(to, member_of), 1, sum));
    });
  });
  return longest;
}

/// The layer carries all the pairs, less those within one group below.
Time cross_directly(const Layer& layer, Parties senders, Parties receivers, RouteSum& sum) {
  const std::uint32_t below = layer.below.value();
  const auto member_of = [&](std::uint32_t endpoint) { return layer.span.remainder(endpoint); };
  const std::vector<Party> to = regrouped(receivers, member_of);
  Time longest{};
  for_each_block(senders, layer.span.value(), [&](std::uint32_t copy, Parties endpoints) {
    const std::vector<Party> from = regrouped(endpoints, member_of);
    if (to.empty() || std::min(from.front().member, to.front().member) / below ==
                          std::max(from.back().member, to.back().member) / below) {
      return;
    }
    longest = std::max(longest, add_copy(layer, copy, from, to, 1, sum));
    if (below == 1) return;
    for_each_block(from, below, [&](std::uint32_t group, Parties near) {
      add_copy(layer, copy, near, parties_between(to, group * below, (group + 1) * below), -1, sum);
    });
  });
  return longest;
}

}  // namespace

LayerHierarchy::LayerHierarchy(std::uint32_t endpoints, std::string endpoint_prefix,
                               std::vector<Layer> layers)
    : endpoints_{endpoints},
      endpoint_prefix_{std::move(endpoint_prefix)},
      layers_{std::move(layers)},
      vertex_count_{endpoints} {
  for (Layer& layer : layers_) {
    const std::uint32_t copies = layer.copies(endpoints);
    layer.links_per_copy = layer.wiring->link_count();
    layer.link_count = layer.links_per_copy * copies;
    layer.first_switch = vertex_count_;
    vertex_count_ += copies * layer.wiring->switch_count();
  }
}

std::string LayerHierarchy::vertex_name(std::uint32_t vertex) const {
  if (vertex < endpoints_) return endpoint_prefix_ + std::to_string(vertex);
  const Layer& layer = *(std::ranges::upper_bound(layers_, vertex, {}, &Layer::first_switch) - 1);
  const std::uint32_t index = vertex - layer.first_switch;
  const std::uint32_t per_copy = layer.wiring->switch_count();
  return layer.wiring->switch_name(index / per_copy, index % per_copy);
}

std::optional<Wire> LayerHierarchy::wire(LinkId id) const {
  for (const Layer& layer : layers_) {
    if (layer.has(id)) return wire(layer, index_of(id) - layer.first_link);
  }
  return std::nullopt;
}

std::optional<Wire> LayerHierarchy::wire(const Layer& layer, std::uint64_t link) {
  const auto copy = static_cast<std::uint32_t>(link / layer.links_per_copy);
  std::optional<Wire> wire = layer.wiring->wire(link % layer.links_per_copy);
  if (!wire) return wire;
  const std::uint32_t members = layer.spacing.quotient(layer.span.value());
  const auto place = [&](std::uint32_t vertex) {
    if (vertex >= members) {
      return layer.first_switch + (copy * layer.wiring->switch_count()) + vertex - members;
    }
    return (layer.spacing.quotient(copy) * layer.span.value()) + (vertex * layer.spacing.value()) +
           layer.spacing.remainder(copy);
  };
  wire->src = place(wire->src);
  wire->dst = place(wire->dst);
  wire->link.axis += layer.first_axis;
  return wire;
}

Bandwidth LayerHierarchy::injection(std::uint32_t endpoint) const {
  Bandwidth sum;
  for (const Layer& layer : layers_) {
    const std::uint32_t member = layer.spacing.quotient(layer.span.remainder(endpoint));
    sum = rate_sum(sum, layer.wiring->injection(member));
  }
  return sum;
}

std::uint32_t LayerHierarchy::diameter() const {
  std::uint32_t links = 0;
  for (const Layer& layer : layers_) {
    const std::uint32_t own = layer.wiring->diameter();
    links = layer.direct ? std::max(links, own) : links + own;
  }
  return links;
}

/// Visits each copy of a shape that the route crosses, with its two members and its first link.
void LayerHierarchy::for_each_leg(std::uint32_t src, std::uint32_t dst, const auto& visit) const {
  const Layer* first = layers_.data();
  for (const Layer& layer : layers_) {
    if (layer.direct && layer.below.quotient(layer.span.remainder(src)) !=
                            layer.below.quotient(layer.span.remainder(dst))) {
      first = &layer;
    }
  }
  std::uint32_t at = src;
  for (const Layer& layer : std::span{first, layers_.data() + layers_.size()}) {
    const std::uint32_t group = layer.span.quotient(src);
    const std::uint32_t origin = group * layer.span.value();
    const std::uint32_t from = at - origin;
    const std::uint32_t to = layer.span.remainder(dst);
    if (from == to) continue;
    const std::uint32_t copy = (group * layer.spacing.value()) + layer.spacing.remainder(from);
    visit(*layer.wiring, layer.spacing.quotient(from), layer.spacing.quotient(to),
          layer.first_link + (copy * layer.links_per_copy));
    at = origin + to;
  }
}

void LayerHierarchy::spray(std::uint32_t src, std::uint32_t dst, Route& route) const {
  for_each_leg(src, dst, [&](const Wiring& wiring, auto from, auto to, std::uint64_t first_link) {
    wiring.spray(from, to, {&route, first_link});
  });
}

/// A link's load depends on the choices in its own layer alone, so all layers take the same turn.
std::uint32_t LayerHierarchy::path_count(std::uint32_t src, std::uint32_t dst) const {
  std::uint32_t count = 1;
  for_each_leg(src, dst, [&](const Wiring& wiring, auto from, auto to, std::uint64_t) {
    count = common_period(count, wiring.path_count(from, to));
  });
  return count;
}

void LayerHierarchy::path(std::uint32_t src, std::uint32_t dst, Pick pick, Route& route) const {
  for_each_leg(src, dst, [&](const Wiring& wiring, auto from, auto to, std::uint64_t first_link) {
    wiring.path(from, to, pick, {&route, first_link});
    pick = pick.shifted(0);  // A hash is drawn anew.
  });
}

void LayerHierarchy::spray_all(Parties senders, Parties receivers, RouteSum& sum) const {
  Time longest{};
  for (const Layer& layer : layers_) {
    // Pairs that differ in a direct layer further out never enter this one.
    const auto outer_place = [&](std::uint32_t endpoint) {
      std::uint32_t place = 0;
      for (const Layer& outer : std::span{&layer + 1, layers_.data() + layers_.size()}) {
        if (outer.direct) place += outer.span.remainder(endpoint) - outer.below.remainder(endpoint);
      }
      return place;
    };
    std::map<std::uint32_t, std::array<std::vector<Party>, 2>> by_place;
    for (const Party& party : senders) by_place[outer_place(party.member)][0].push_back(party);
    for (const Party& party : receivers) by_place[outer_place(party.member)][1].push_back(party);
    Time own{};
    for (const auto& [place, parties] : by_place) {
      const auto cross = layer.direct ? cross_directly : cross_by_lines;
      own = std::max(own, cross(layer, parties[0], parties[1], sum));
    }
    longest = layer.direct ? std::max(longest, own) : checked_sum(longest, own);
  }
  sum.latency = checked_sum(sum.latency, longest);
}

// In each layer, a shift either exchanges whole copies of the shape, or moves each copy's members.
bool LayerHierarchy::repeats_along(Digit digit, std::uint32_t group) const {
  if (digit.stays_within(group)) return true;
  return digit.moves_whole(group) && std::ranges::all_of(layers_, [&](const Layer& layer) {
           const std::uint32_t spacing = layer.spacing.value() * group;
           const std::uint32_t span = layer.span.value() * group;
           return digit.stays_within(spacing) || digit.moves_whole(span) ||
                  (digit.moves_whole(spacing) && digit.stays_within(span) &&
                   layer.wiring->repeats_along(digit.in_blocks_of(spacing)));
         });
}

std::optional<LinkOrbit> LayerHierarchy::orbit(LinkId id, std::span<const Digit> digits,
                                               std::uint32_t group) const {
  const auto layer = std::ranges::find_if(layers_, [&](const Layer& own) { return own.has(id); });
  if (layer == layers_.end()) return std::nullopt;
  const std::uint32_t spacing = layer->spacing.value();
  const std::uint32_t span = layer->span.value();
  const std::uint64_t link = index_of(id) - layer->first_link;
  const auto copy = static_cast<std::uint32_t>(link / layer->links_per_copy);
  // The copy's first endpoint.
  std::uint32_t corner = (layer->spacing.quotient(copy) * span) + layer->spacing.remainder(copy);
  std::uint32_t copies = 1;
  boost::container::static_vector<Digit, 32> of_members;  // A number has no more digits than bits.
  for (const Digit given : digits) {
    if (given.stride < group) continue;
    const Digit digit = given.in_blocks_of(group);
    if (digit.stride >= spacing && digit.stride < span) {
      of_members.push_back(digit.in_blocks_of(spacing));
    } else {
      corner = digit.cleared(corner);
      copies *= digit.radix;
    }
  }
  const LinkOrbit own =
      layer->wiring->orbit(link % layer->links_per_copy, {of_members.data(), of_members.size()});
  const std::uint32_t first_copy =
      (layer->span.quotient(corner) * spacing) + layer->span.remainder(corner);
  return LinkOrbit{.first = LinkId{layer->first_link + (first_copy * layer->links_per_copy) +
                                   index_of(own.first)},
                   .size = copies * own.size};
}

}  // namespace astra::topologies
