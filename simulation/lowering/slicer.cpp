#include "simulation/lowering/slicer.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace astra::simulation {

using topologies::Digit;
using topologies::LinkId;
using topologies::LinkOrbit;

namespace {

std::vector<Digit> digits_of(std::span<const Shift> shifts) {
  std::vector<Digit> digits(shifts.size());
  std::ranges::transform(shifts, digits.begin(), &Shift::digit);
  return digits;
}

std::vector<Slice::Orbit> orbits_of(const topologies::Topology& topology,
                                    std::span<const LinkId> links, std::span<const Digit> digits) {
  topologies::LinkNumbers numbers;
  std::vector<std::uint32_t> firsts;  // By the number of an orbit.
  std::vector<Slice::Orbit> orbits;
  orbits.reserve(links.size());
  for (const LinkId link : links) {
    const LinkOrbit orbit = topology.orbit(link, digits);
    const std::uint32_t number = numbers.number(orbit.first);
    if (number == firsts.size()) firsts.push_back(size32(orbits));
    orbits.push_back({.first = firsts[number], .size = orbit.size});
  }
  return orbits;
}

}  // namespace

void Slicer::add(std::span<const topologies::Hop> hops, double weight) {
  for (const topologies::Hop& hop : hops) links_.add(hop.link, weight * hop.share);
}

bool Slicer::sort_into_orbits(std::span<const Shift> shifts) {
  constexpr double kRounding = 1e-9;
  const std::vector<Digit> digits = digits_of(shifts);
  std::vector<bool> is_met(links_.size());  // By the number of an orbit's first link.
  std::size_t links = 0;
  alike_.clear();
  for (std::uint32_t number = 0; number < links_.size(); ++number) {
    const LinkId link = links_.link(number);
    const LinkOrbit orbit = digits.empty() ? LinkOrbit{link} : topology_.orbit(link, digits);
    const std::uint32_t first = links_.find(orbit.first);
    if (first == kNone ||
        std::abs(links_.weight(first) - links_.weight(number)) > kRounding * links_.weight(first)) {
      return false;
    }
    if (is_met[first]) continue;
    is_met[first] = true;
    alike_.push_back({.orbit = orbit, .first_met = number});
    links += orbit.size;
  }
  return links == links_.size();
}

void Slicer::finish(Router& router, std::vector<Load>& loads) {
  std::vector<Shift> within = shifts_within(shifts_, *group_, job_.npus);
  while (!sort_into_orbits(within)) {
    // Shifts that hold alone hold together, but for rounding. If that is all, the last is blamed.
    const auto uneven = std::find_if(within.begin(), within.end() - 1, [&](const Shift& shift) {
      return !sort_into_orbits({&shift, 1});
    });
    drop(*uneven);
    within.erase(uneven);
  }
  for (const Shift& shift : within) {
    if (std::ranges::count(relied_on_, shift.digit) == 0) relied_on_.push_back(shift.digit);
  }
  slice_.first_load.push_back(slice_.links_of_load.size());
  for (const auto& [orbit, first_met] : alike_) {
    const ResourceId resource = router.resource_of(orbit.first);
    if (index_of(resource) == first_met_.size()) first_met_.push_back(links_.link(first_met));
    loads.push_back({.resource = resource, .weight = links_.weight(first_met)});
    slice_.links_of_load.push_back(orbit.size);
  }
  links_.clear();
}

void Slicer::drop(const Shift& shift) {
  const Digit digit = shift.digit;
  is_stale_ = is_stale_ || std::ranges::count(relied_on_, digit) > 0;
  std::erase_if(shifts_, [&](const Shift& kept) { return kept.digit == digit; });
}

void Slicer::drop_all_shifts() {
  while (!shifts_.empty()) drop(shifts_.back());
}

const std::vector<Rank>& Slicer::choose_ranks() {
  relied_on_ = digits_of(shifts_);
  slice_.ranks.reserve(job_.npus.size() / orbit_size(shifts_));
  for (Rank rank = 0; rank < job_.npus.size(); ++rank) {
    const auto is_zero = [&](Digit digit) { return digit.of(index_of(job_.npus[rank])) == 0; };
    if (std::ranges::all_of(relied_on_, is_zero)) slice_.ranks.push_back(rank);
  }
  std::vector<Rank>& offsets = slice_.offsets = {0};
  for (const Shift& shift : shifts_) {
    const std::size_t added = offsets.size() * (shift.digit.radix - 1);
    for (std::size_t index = 0; index < added; ++index)
      offsets.push_back(offsets[index] + shift.step);
  }
  std::ranges::sort(offsets);
  return slice_.ranks;
}

std::uint32_t Slicer::copies_of(std::uint32_t group, std::uint32_t communicator,
                                ExecutionGraph& graph) {
  if (shifts_.empty()) return 1;
  slice_.communicator_copies.resize(graph.communicator_sizes.size());
  std::uint32_t& copies = slice_.communicator_copies[communicator];
  if (copies == 0) {
    const workloads::Group& members = job_.workload->groups[group];
    const std::uint32_t alike = orbit_size(shifts_within(shifts_, members, job_.npus));
    // Rounded up, so that a member who never calls is still missed.
    graph.communicator_sizes[communicator] = (size32(members.ranks) + alike - 1) / alike;
    copies = slice_.copies() / alike;
  }
  return copies;
}

Slice Slicer::take_slice(const ExecutionGraph& graph, std::span<LinkId> links) {
  std::ranges::copy(first_met_, links.begin());
  slice_.collective_copies.resize(graph.collectives.size());
  for (const Call& call : graph.calls) {
    slice_.collective_copies[call.collective] = slice_.communicator_copies[call.communicator];
  }
  slice_.orbits = orbits_of(topology_, links, digits_of(shifts_));
  return std::move(slice_);
}

}  // namespace astra::simulation
