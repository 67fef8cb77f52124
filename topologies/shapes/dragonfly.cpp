#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "topologies/shapes/divisor.hpp"
#include "topologies/shapes/shapes.hpp"

namespace astra::topologies {
namespace {

/// Routers of a group are fully connected, and one cable joins each two groups. The links of the
/// members come first, then the local links by router, then the global links by group.
class Dragonfly final : public Wiring {
 public:
  explicit Dragonfly(const DimensionSpec& spec)
      : name_{spec.name},
        members_{spec.size},
        per_router_{spec.sides[0]},
        per_group_{spec.sides[1]},
        groups_{spec.sides[2]},
        link_{spec.bandwidth, spec.latency},
        global_{scaled_rate(spec.bandwidth, 1 / spec.oversubscription), spec.latency},
        first_local_{2ULL * members_},
        first_global_{first_local_ + (std::uint64_t{routers()} * per_group_.value())} {}

  [[nodiscard]] std::uint32_t switch_count() const override { return routers(); }
  [[nodiscard]] std::string switch_name(std::uint32_t copy, std::uint32_t index) const override {
    return fmt::format("{}.router{}", name_, (copy * routers()) + index);
  }
  [[nodiscard]] std::uint64_t link_count() const override {
    return first_global_ + (std::uint64_t{groups_} * groups_);
  }

  [[nodiscard]] std::optional<Wire> wire(std::uint64_t link) const override {
    if (link < first_local_) {
      const auto member = static_cast<std::uint32_t>(link / 2);
      const std::uint32_t router = members_ + per_router_.quotient(member);
      return link % 2 == 0 ? Wire{member, router, link_} : Wire{router, member, link_};
    }
    if (link < first_global_) {
      const auto from = static_cast<std::uint32_t>((link - first_local_) / per_group_.value());
      const auto place = static_cast<std::uint32_t>((link - first_local_) % per_group_.value());
      const std::uint32_t to = from - per_group_.remainder(from) + place;
      if (from == to) return std::nullopt;
      return Wire{members_ + from, members_ + to, link_};
    }
    const auto from = static_cast<std::uint32_t>((link - first_global_) / groups_);
    const auto to = static_cast<std::uint32_t>((link - first_global_) % groups_);
    if (from == to) return std::nullopt;
    return Wire{members_ + gateway(from, to), members_ + gateway(to, from), global_};
  }

  [[nodiscard]] Bandwidth injection(std::uint32_t) const override { return link_.bandwidth; }
  [[nodiscard]] std::uint32_t diameter() const override {
    const std::uint32_t local = per_group_.value() > 1 ? 1 : 0;
    return 2 + local + (groups_ > 1 ? 1 + local : 0);
  }

  [[nodiscard]] Inventory inventory() const override {
    Inventory parts{.switches = routers()};
    parts.on_members.add(members_, link_.bandwidth);
    parts.on_switches.add(members_ + (parts.switches * (per_group_.value() - 1)), link_.bandwidth);
    parts.on_switches.add(std::int64_t{groups_} * (groups_ - 1), global_.bandwidth);
    return parts;
  }

  void path(std::uint32_t src, std::uint32_t dst, Pick, Trail trail) const override {
    const auto cross = [&](std::uint64_t link) {
      trail.add(link);
      trail.wait(link_.latency);
    };
    const auto cross_group = [&](std::uint32_t from, std::uint32_t to) {
      if (from != to) cross(local_link(from, to));
    };
    std::uint32_t router = per_router_.quotient(src);
    const std::uint32_t last = per_router_.quotient(dst);
    const std::uint32_t from = per_group_.quotient(router);
    const std::uint32_t to = per_group_.quotient(last);
    cross(2ULL * src);
    if (from != to) {
      cross_group(router, gateway(from, to));
      cross(global_link(from, to));
      router = gateway(to, from);
    }
    cross_group(router, last);
    cross((2ULL * dst) + 1);
  }

  void spray_all(Parties senders, Parties receivers, Trail trail) const override {
    std::int64_t links = load_members_links(senders, receivers, trail);
    const auto router_of = [&](std::uint32_t member) { return per_router_.quotient(member); };
    links += spray_between_routers(regrouped(senders, router_of), regrouped(receivers, router_of),
                                   trail);
    trail.wait(link_.latency, links);
  }

  /// The members of a router are alike, and the groups can be rotated.
  [[nodiscard]] bool repeats_along(Digit digit) const override {
    return digit.stays_within(per_router_.value()) ||
           (digit.moves_whole(members_ / groups_) && digit.stride * digit.radix == members_);
  }

  [[nodiscard]] LinkOrbit orbit(std::uint64_t link, std::span<const Digit> digits) const override {
    if (link < first_local_) return MemberOrbit::of_own_link(link, 2, digits);
    const auto rotation = std::ranges::find_if(
        digits, [&](Digit digit) { return !digit.stays_within(per_router_.value()); });
    if (rotation == digits.end()) return {.first = LinkId{link}};
    const Wire ends = *wire(link);
    const Digit turn = rotation->in_blocks_of(per_router_.value());
    const std::uint32_t from = turn.cleared(ends.src - members_);
    const std::uint32_t to = shifted_with(ends.dst - members_, ends.src - members_, {&turn, 1});
    return {.first = LinkId{link < first_global_
                                ? local_link(from, to)
                                : global_link(per_group_.quotient(from), per_group_.quotient(to))},
            .size = turn.radix};
  }

 private:
  /// Loads the local and global links, and gives how many of them the longest route has.
  [[nodiscard]] std::int64_t spray_between_routers(Parties senders, Parties receivers,
                                                   Trail trail) const {
    std::int64_t longest = 0;
    const auto group_of = [&](std::uint32_t router) { return per_group_.quotient(router); };
    const auto within = [&](Parties routers, std::uint32_t group) {
      return parties_between(routers, group * per_group_.value(), (group + 1) * per_group_.value());
    };
    // Says whether any of the pairs needs a link.
    const auto cross_group = [&](Parties sources, Parties targets) {
      bool crossed = false;
      for (const Party& src : sources) {
        for (const Party& dst : targets) {
          if (src.member == dst.member) continue;
          trail.add(local_link(src.member, dst.member), src.count * dst.count);
          crossed = true;
        }
      }
      return crossed;
    };
    const auto has_other = [](Parties routers, std::uint32_t router) {
      return routers.size() > 1 || routers.front().member != router ? 1 : 0;
    };
    const std::vector<Party> sending = regrouped(senders, group_of);
    const std::vector<Party> receiving = regrouped(receivers, group_of);
    // To a group, the other groups are parties at its gateways.
    const auto at_gateways = [&](std::uint32_t group, Parties groups) {
      std::vector<Party> gateways;
      for (const auto& [other, count] : groups) {
        if (other != group) gateways.push_back({gateway(group, other), count});
      }
      merge_parties(gateways);
      return gateways;
    };
    for (const auto& [from, sent] : sending) {
      const Parties sources = within(senders, from);
      if (cross_group(sources, within(receivers, from)))
        longest = std::max<std::int64_t>(longest, 1);
      cross_group(sources, at_gateways(from, receiving));
      for (const auto& [to, received] : receiving) {
        if (from == to) continue;
        trail.add(global_link(from, to), sent * received);
        longest = std::max<std::int64_t>(longest,
                                         1 + has_other(sources, gateway(from, to)) +
                                             has_other(within(receivers, to), gateway(to, from)));
      }
    }
    for (const Party& to : receiving) {
      cross_group(at_gateways(to.member, sending), within(receivers, to.member));
    }
    return longest;
  }

  [[nodiscard]] std::uint64_t local_link(std::uint32_t from, std::uint32_t to) const {
    return first_local_ + (std::uint64_t{from} * per_group_.value()) + per_group_.remainder(to);
  }
  [[nodiscard]] std::uint64_t global_link(std::uint32_t from, std::uint32_t to) const {
    return first_global_ + (std::uint64_t{from} * groups_) + to;
  }
  [[nodiscard]] std::uint32_t routers() const { return per_group_.value() * groups_; }

  /// The router of `group` that has the cable to `other`. The groups ahead are dealt out in turn.
  [[nodiscard]] std::uint32_t gateway(std::uint32_t group, std::uint32_t other) const {
    const std::uint32_t ahead = other > group ? other - group : other + groups_ - group;
    return (group * per_group_.value()) + per_group_.remainder(ahead - 1);
  }

  std::string name_;
  std::uint32_t members_;
  Divisor per_router_;
  Divisor per_group_;
  std::uint32_t groups_;
  Link link_;
  Link global_;
  std::uint64_t first_local_;
  std::uint64_t first_global_;
};

}  // namespace

std::shared_ptr<const Wiring> wire_dragonfly(const DimensionSpec& dimension) {
  return std::make_shared<Dragonfly>(dimension);
}

}  // namespace astra::topologies
