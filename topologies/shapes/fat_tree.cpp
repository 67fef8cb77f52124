#include <algorithm>
#include <array>
#include <set>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "topologies/shapes/divisor.hpp"
#include "topologies/shapes/shapes.hpp"
#include "topologies/shapes/tree_tiers.hpp"

// A folded Clos network. A member is a node's place on a rail; a plain fat tree has one rail.
//
// Each tier divides the members into subtrees. A subtree of the first tier is one leaf. Above it, a
// subtree has a switch for each sequence of uplinks that climbs to it from a leaf, so a path is
// such a sequence, followed up from the sender and down to the receiver.
//
// Swapping two uplink numbers of a tier maps the network onto itself and leaves every member in
// place. So spraying loads them alike, and they can be pooled, unless a fault lies behind one. The
// switches of a subtree that pooling does not tell apart are a plane.

namespace astra::topologies {
namespace {

class FatTree final : public Wiring {
 public:
  FatTree(const DimensionSpec& spec, std::uint32_t below)
      : name_{spec.name},
        members_{spec.size * below},
        radix_{spec.radix},
        rails_{spec.shape == Shape::fat_tree ? 1 : below},
        crosses_rails_{spec.shape == Shape::rail_optimized && !spec.pxn},
        link_{spec.bandwidth, spec.latency},
        tiers_{size_tiers(spec, rails_.quotient(members_), rails_.value())} {
    std::vector<std::set<std::uint32_t>> all(tiers_.size());
    for (std::size_t level = 1; level < tiers_.size(); ++level) {
      for (std::uint32_t uplink = 0; uplink < tiers_[level].fan; ++uplink)
        all[level].insert(uplink);
    }
    lay_planes(all);
  }

  [[nodiscard]] std::uint32_t switch_count() const override {
    return tiers_.back().switch_at(tiers_.back().subtrees, 0);
  }

  [[nodiscard]] std::string switch_name(std::uint32_t copy, std::uint32_t index) const override {
    constexpr std::array kKinds{"leaf", "spine", "core"};
    const std::size_t level = level_of(index, &TreeTier::first_switch);
    const TreeTier& tier = tiers_[level];
    const std::uint32_t subtree = (index - tier.first_switch) / size32(tier.planes);
    const TreePlane& plane = tier.planes[(index - tier.first_switch) % tier.planes.size()];
    const std::uint32_t first = ((copy * tier.subtrees) + subtree) * tier.switches;
    const std::string kind = level < kKinds.size() ? fmt::format("{}.{}", name_, kKinds[level])
                                                   : fmt::format("{}.tier{}.", name_, level + 1);
    if (plane.width == 1) return fmt::format("{}{}", kind, first + plane.first);
    std::string all = fmt::format("{}{}..{}", kind, first, first + tier.switches - 1);
    if (plane.width == tier.switches) return all;
    return fmt::format("{} ({} from {})", all, plane.width, first + plane.first);
  }

  [[nodiscard]] std::uint64_t link_count() const override { return link_count_; }

  [[nodiscard]] std::optional<Wire> wire(std::uint64_t link) const override {
    const auto [level, below, plane] = decode(link);
    const TreeTier& tier = tiers_[level];
    Wire wire{below, 0, link_};
    TreePlace place = place_of(below);
    if (level > 0) {
      const TreeTier& lower = tiers_[level - 1];
      place = lower.first_place(below);
      wire.src = members_ + lower.switch_at(below, plane % size32(lower.planes));
      wire.width = tier.planes[plane].width;
      wire.link.bandwidth = scaled_rate(link_.bandwidth, tier.speed * wire.width);
    }
    wire.dst = members_ + tier.switch_at(tier.subtree(place), plane);
    if (link % 2 == 1) std::swap(wire.src, wire.dst);
    return wire;
  }

  [[nodiscard]] Bandwidth injection(std::uint32_t) const override { return link_.bandwidth; }

  [[nodiscard]] std::uint32_t diameter() const override {
    TreePlace last = place_of(members_ - 1);
    if (!crosses_rails_) last.rail = 0;
    return 2 * (summit({0, 0}, last) + 1);
  }

  /// Routes see a switch for each sequence of uplinks, however few ports that leaves it. Those of a
  /// tier share a real switch as far as they fit in it whole.
  [[nodiscard]] Inventory inventory() const override {
    Inventory parts;
    parts.on_members.add(members_, link_.bandwidth);
    parts.on_switches = parts.on_members;
    for (std::size_t level = 0; level < tiers_.size(); ++level) {
      const TreeTier& tier = tiers_[level];
      std::uint32_t ports = tier.children;
      if (level > 0) {
        parts.on_switches.add(2 * std::int64_t{tiers_[level - 1].subtrees} * tier.switches,
                              scaled_rate(link_.bandwidth, tier.speed));
      }
      if (level + 1 < tiers_.size()) ports += tiers_[level + 1].fan;
      parts.switches += divide_up(tier.subtrees * tier.switches, radix_ / ports);
    }
    return parts;
  }

  [[nodiscard]] std::uint32_t path_count(std::uint32_t src, std::uint32_t dst) const override {
    return tiers_[summit(place_of(src), place_of(dst))].switches;
  }

  void path(std::uint32_t src, std::uint32_t dst, Pick pick, Trail trail) const override {
    const std::uint32_t summit_switch =
        pick.shifted(place_of(src).node).choose(path_count(src, dst));
    climb_and_descend(src, dst, trail, [&](const TreeTier& tier, std::uint64_t first) {
      trail.add(first + (2ULL * (summit_switch % tier.switches)));
    });
  }

  void spray(std::uint32_t src, std::uint32_t dst, Trail trail) const override {
    climb_and_descend(src, dst, trail, [&](const TreeTier& tier, std::uint64_t first) {
      for (std::size_t plane = 0; plane < tier.planes.size(); ++plane) {
        trail.add(first + (2 * plane), tier.planes[plane].share);
      }
    });
  }

  /// What leaves a subtree is what its senders have for the receivers outside it.
  void spray_all(Parties senders, Parties receivers, Trail trail) const override {
    std::int64_t links = 0;
    for (const bool down : {false, true}) {
      const Parties own = down ? receivers : senders;
      const Parties others = down ? senders : receivers;
      for_each_with_others(own, others, [&](std::uint32_t member, double pairs) {
        trail.add((2ULL * member) + (down ? 1 : 0), pairs);
        links = std::max<std::int64_t>(links, 2);
      });
      for (std::uint32_t level = 1; level < tiers_.size(); ++level) {
        const TreeTier& tier = tiers_[level];
        const auto subtree_of = [&](std::uint32_t member) {
          return tiers_[level - 1].subtree(place_of(member));
        };
        const auto cross = [&](std::uint32_t subtree, double pairs) {
          for (std::uint32_t plane = 0; plane < tier.planes.size(); ++plane) {
            trail.add(tier.uplink(subtree, plane) + (down ? 1 : 0),
                      pairs * tier.planes[plane].share);
          }
          links = std::max(links, 2 * (std::int64_t{level} + 1));
        };
        for_each_with_others(regrouped(own, subtree_of), regrouped(others, subtree_of), cross);
      }
    }
    trail.wait(link_.latency, links);
  }

  /// A shift must keep each subtree whole, at each tier that a route can leave.
  [[nodiscard]] bool repeats_along(Digit digit) const override {
    const std::uint32_t rails = rails_.value();
    const bool changes_rail = digit.stays_within(rails);
    if (!changes_rail && !digit.moves_whole(rails)) return false;
    return std::ranges::all_of(tiers_, [&](const TreeTier& tier) {
      if (tier.along_rail == 1 && !crosses_rails_) return true;
      const std::uint32_t block = changes_rail ? tier.rails.value() : tier.nodes.value() * rails;
      return block >= (changes_rail ? rails : members_) || digit.stays_within(block) ||
             digit.moves_whole(block);
    });
  }

  [[nodiscard]] LinkOrbit orbit(std::uint64_t link, std::span<const Digit> digits) const override {
    const auto [level, below, plane] = decode(link);
    if (level == 0) return MemberOrbit::of_own_link(link, 2, digits);
    const TreeTier& lower = tiers_[level - 1];
    const std::uint32_t rails = rails_.value();
    const TreePlace corner = lower.first_place(below);
    std::uint32_t member = (corner.node * rails) + corner.rail;
    std::uint32_t size = 1;
    for (const Digit digit : digits) {
      const std::uint32_t block =
          digit.stride < rails ? lower.rails.value() : lower.nodes.value() * rails;
      if (!digit.moves_whole(block)) continue;
      member = digit.cleared(member);
      size *= digit.radix;
    }
    return {
        .first = LinkId{tiers_[level].uplink(lower.subtree(place_of(member)), plane) + (link % 2)},
        .size = size};
  }

  [[nodiscard]] std::shared_ptr<const Wiring> pooled(
      std::span<const std::uint64_t> apart) const override {
    if (tiers_.back().switches == 1) return nullptr;
    std::vector<std::set<std::uint32_t>> uplinks(tiers_.size());
    for (const std::uint64_t link : apart) {
      const Cable cable = decode(link);
      for (std::size_t level = 1; level <= cable.level; ++level) {
        uplinks[level].insert(cable.plane / tiers_[level - 1].switches % tiers_[level].fan);
      }
    }
    auto copy = std::make_shared<FatTree>(*this);
    copy->lay_planes(uplinks);
    return copy;
  }

 private:
  struct Cable {
    std::size_t level;    ///< The tier of its upper end.
    std::uint32_t below;  ///< The subtree or member at its lower end.
    std::uint32_t plane;
  };

  /// Numbers the switches and links, with each tier's uplinks in one pool but for those `apart`.
  void lay_planes(const std::vector<std::set<std::uint32_t>>& apart) {
    link_count_ = 2ULL * members_;
    for (std::size_t level = 1; level < tiers_.size(); ++level) {
      const TreeTier& lower = tiers_[level - 1];
      TreeTier& tier = tiers_[level];
      tier.planes.clear();
      const auto add_planes = [&](std::uint32_t first_uplink, std::uint32_t uplinks) {
        for (const TreePlane& plane : lower.planes) {
          const std::uint32_t width = plane.width * uplinks;
          tier.planes.push_back({plane.first + (lower.switches * first_uplink), width,
                                 static_cast<double>(width) / tier.switches});
        }
      };
      std::uint32_t first_pooled = 0;
      for (const std::uint32_t uplink : apart[level]) {
        add_planes(uplink, 1);
        if (uplink == first_pooled) ++first_pooled;
      }
      if (first_pooled < tier.fan) add_planes(first_pooled, tier.fan - size32(apart[level]));
      tier.first_switch = lower.switch_at(lower.subtrees, 0);
      tier.first_link = link_count_;
      link_count_ = tier.uplink(lower.subtrees, 0);
    }
  }

  [[nodiscard]] std::size_t level_of(auto number, auto first) const {
    const auto above = std::ranges::upper_bound(tiers_, number, {}, first);
    return static_cast<std::size_t>(above - tiers_.begin()) - 1;
  }

  [[nodiscard]] Cable decode(std::uint64_t link) const {
    const std::size_t level = level_of(link, &TreeTier::first_link);
    const auto cable = static_cast<std::uint32_t>((link - tiers_[level].first_link) / 2);
    const std::uint32_t planes = size32(tiers_[level].planes);
    return {level, cable / planes, cable % planes};
  }

  [[nodiscard]] TreePlace place_of(std::uint32_t member) const {
    return {rails_.quotient(member), rails_.remainder(member)};
  }

  /// The lowest tier in which two places share a subtree.
  [[nodiscard]] std::uint32_t summit(TreePlace from, TreePlace to) const {
    std::uint32_t level = 0;
    while (tiers_[level].subtree(from) != tiers_[level].subtree(to)) ++level;
    return level;
  }

  /// `cross` is given each tier above the leaves that the route enters or leaves, with the link of
  /// that tier's first plane.
  void climb_and_descend(std::uint32_t src, std::uint32_t dst, Trail trail,
                         const auto& cross) const {
    const TreePlace from = place_of(src);
    const TreePlace to = place_of(dst);
    const std::uint32_t top = summit(from, to);
    trail.add(2ULL * src);
    for (std::uint32_t level = 1; level <= top; ++level) {
      cross(tiers_[level], tiers_[level].uplink(tiers_[level - 1].subtree(from), 0));
    }
    for (std::uint32_t level = top; level > 0; --level) {
      cross(tiers_[level], tiers_[level].uplink(tiers_[level - 1].subtree(to), 0) + 1);
    }
    trail.add((2ULL * dst) + 1);
    trail.wait(link_.latency, 2 * (std::int64_t{top} + 1));
  }

  std::string name_;
  std::uint32_t members_;
  std::uint32_t radix_;
  Divisor rails_;
  bool crosses_rails_;
  Link link_;  ///< The link between a member and its leaf.
  std::vector<TreeTier> tiers_;
  std::uint64_t link_count_ = 0;
};

}  // namespace

std::shared_ptr<const Wiring> wire_fat_tree(const DimensionSpec& dimension, std::uint32_t below) {
  return std::make_shared<FatTree>(dimension, below);
}

}  // namespace astra::topologies
