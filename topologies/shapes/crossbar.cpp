#include <fmt/core.h>

#include "topologies/shapes/shapes.hpp"

// The two shapes in which every member is as near as any other.

namespace astra::topologies {
namespace {

/// Member m sends on link 2m and receives on link 2m + 1.
class OneSwitch final : public Wiring {
 public:
  explicit OneSwitch(const DimensionSpec& spec)
      : name_{spec.name}, members_{spec.size}, link_{spec.bandwidth, spec.latency} {}

  [[nodiscard]] std::uint32_t switch_count() const override { return 1; }
  [[nodiscard]] std::string switch_name(std::uint32_t copy, std::uint32_t) const override {
    return fmt::format("{}.switch{}", name_, copy);
  }
  [[nodiscard]] std::uint64_t link_count() const override { return 2ULL * members_; }
  [[nodiscard]] std::optional<Wire> wire(std::uint64_t link) const override {
    const auto member = static_cast<std::uint32_t>(link / 2);
    return link % 2 == 0 ? Wire{member, members_, link_} : Wire{members_, member, link_};
  }
  [[nodiscard]] Bandwidth injection(std::uint32_t) const override { return link_.bandwidth; }
  [[nodiscard]] std::uint32_t diameter() const override { return 2; }
  [[nodiscard]] Inventory inventory() const override {
    Ports ports;
    ports.add(members_, link_.bandwidth);
    return {1, ports, ports};
  }

  void path(std::uint32_t src, std::uint32_t dst, Pick, Trail trail) const override {
    trail.add(2ULL * src);
    trail.add((2ULL * dst) + 1);
    trail.wait(link_.latency, 2);
  }

  void spray_all(Parties senders, Parties receivers, Trail trail) const override {
    trail.wait(link_.latency, load_members_links(senders, receivers, trail));
  }

  [[nodiscard]] bool repeats_along(Digit) const override { return true; }
  [[nodiscard]] LinkOrbit orbit(std::uint64_t link, std::span<const Digit> digits) const override {
    return MemberOrbit::of_own_link(link, 2, digits);
  }

 private:
  std::string name_;
  std::uint32_t members_;
  Link link_;
};

/// Links are numbered by how far ahead they lead, and then by sender, so that those of one ring are
/// close together.
class FullyConnected final : public Wiring {
 public:
  explicit FullyConnected(const DimensionSpec& spec)
      : members_{spec.size}, link_{spec.bandwidth, spec.latency} {
    if (spec.bandwidth_of != BandwidthOf::link) {
      link_.bandwidth = scaled_rate(spec.bandwidth, 1.0 / (members_ - 1));
    }
  }

  [[nodiscard]] std::uint64_t link_count() const override {
    return std::uint64_t{members_} * (members_ - 1);
  }
  [[nodiscard]] std::optional<Wire> wire(std::uint64_t link) const override {
    const auto src = static_cast<std::uint32_t>(link % members_);
    const auto ahead = static_cast<std::uint32_t>(link / members_) + 1;
    return Wire{src, (src + ahead) % members_, link_};
  }
  [[nodiscard]] Bandwidth injection(std::uint32_t) const override {
    return scaled_rate(link_.bandwidth, members_ - 1);
  }
  [[nodiscard]] std::uint32_t diameter() const override { return 1; }
  [[nodiscard]] Inventory inventory() const override {
    Inventory parts;
    parts.on_members.add(static_cast<std::int64_t>(link_count()), link_.bandwidth);
    return parts;
  }

  void path(std::uint32_t src, std::uint32_t dst, Pick, Trail trail) const override {
    trail.add(link_between(src, dst));
    trail.wait(link_.latency);
  }

  void spray_all(Parties senders, Parties receivers, Trail trail) const override {
    std::int64_t links = 0;
    for (const Party& src : senders) {
      for (const Party& dst : receivers) {
        if (src.member == dst.member) continue;
        trail.add(link_between(src.member, dst.member), src.count * dst.count);
        links = 1;
      }
    }
    trail.wait(link_.latency, links);
  }

  [[nodiscard]] bool repeats_along(Digit) const override { return true; }
  [[nodiscard]] LinkOrbit orbit(std::uint64_t link, std::span<const Digit> digits) const override {
    const Wire ends = *wire(link);
    const MemberOrbit senders{ends.src, digits};
    return {.first = LinkId{link_between(senders.first, shifted_with(ends.dst, ends.src, digits))},
            .size = senders.size};
  }

 private:
  [[nodiscard]] std::uint64_t link_between(std::uint32_t src, std::uint32_t dst) const {
    const std::uint32_t ahead = dst > src ? dst - src : dst + members_ - src;
    return (std::uint64_t{ahead - 1} * members_) + src;
  }

  std::uint32_t members_;
  Link link_;
};

}  // namespace

std::shared_ptr<const Wiring> wire_switch(const DimensionSpec& dimension) {
  return std::make_shared<OneSwitch>(dimension);
}

std::shared_ptr<const Wiring> wire_fully_connected(const DimensionSpec& dimension) {
  return std::make_shared<FullyConnected>(dimension);
}

}  // namespace astra::topologies
