#include "simulation/lowering/shifted_groups.hpp"

#include <algorithm>
#include <map>

#include "simulation/lowering/shifts.hpp"

namespace astra::simulation {

using collectives::Layout;

namespace {

/// Groups by their first NPU.
using GroupsByNpu = std::map<std::uint32_t, const Layout*>;

/// Whether each group has one value of the digit, and a shifted copy for each of the other values.
bool repeat_along(const GroupsByNpu& groups, topologies::Digit digit) {
  if (groups.size() % digit.radix != 0) return false;
  std::size_t originals = 0;
  for (const auto& [first, group] : groups) {
    if (digit.of(first) != 0) continue;
    ++originals;
    for (std::uint32_t value = digit.radix - 1; value > 0; --value) {
      const std::uint32_t distance = value * digit.stride;
      const auto is_shifted = [&](NpuId original, NpuId copy) {
        return digit.of(index_of(original)) == 0 && index_of(copy) == index_of(original) + distance;
      };
      const auto copy = groups.find(first + distance);
      if (copy == groups.end() ||
          !std::ranges::equal(group->npus, copy->second->npus, is_shifted)) {
        return false;
      }
    }
  }
  return originals * digit.radix == groups.size();
}

}  // namespace

ShiftedGroups::ShiftedGroups(const topologies::Topology& topology, std::vector<Layout>& groups)
    : topology_{topology} {
  if (groups.size() < 2) return;
  const auto first_of = [](const Layout& group) { return index_of(group.npus.front()); };
  GroupsByNpu kept;
  for (const Layout& group : groups) kept.emplace(first_of(group), &group);
  offer_digits(topology, [&](topologies::Digit digit) {
    if (digit.of(first_of(groups.front())) != 0 || !repeat_along(kept, digit)) return false;
    std::erase_if(kept, [&](const auto& entry) { return digit.of(entry.first) != 0; });
    digits_.push_back(digit);
    copies_ *= digit.radix;
    return true;
  });
  std::erase_if(groups, [&](const Layout& group) { return !kept.contains(first_of(group)); });
}

void ShiftedGroups::add(std::span<const topologies::Hop> hops, double weight) {
  for (const topologies::Hop& hop : hops) links_.add(hop.link, weight * hop.share);
}

void ShiftedGroups::finish(Router& router, std::vector<Load>& loads) {
  for (std::uint32_t number = 0; number < links_.size(); ++number) {
    const topologies::LinkOrbit orbit = topology_.orbit(links_.link(number), digits_);
    orbits_.add(orbit.first, links_.weight(number) * copies_ / orbit.size);
  }
  for (std::uint32_t number = 0; number < orbits_.size(); ++number) {
    loads.push_back(
        {.resource = router.resource_of(orbits_.link(number)), .weight = orbits_.weight(number)});
  }
  links_.clear();
  orbits_.clear();
}

}  // namespace astra::simulation
