#include "simulation/lowering/slice.hpp"

#include <algorithm>

#include "simulation/lowering/fingerprint.hpp"
#include "topologies/link_numbers.hpp"

namespace astra::simulation {
namespace {

std::vector<topologies::Digit> digits_of(std::span<const Shift> shifts) {
  std::vector<topologies::Digit> digits(shifts.size());
  std::ranges::transform(shifts, digits.begin(), &Shift::digit);
  return digits;
}

}  // namespace

Slice slice_under(std::span<const Shift> shifts, std::span<const NpuId> npus) {
  Slice slice{.offsets = {0}};
  slice.ranks.reserve(npus.size() / orbit_size(shifts));
  for (Rank rank = 0; rank < npus.size(); ++rank) {
    const auto is_zero = [&](const Shift& shift) {
      return shift.digit.of(index_of(npus[rank])) == 0;
    };
    if (std::ranges::all_of(shifts, is_zero)) slice.ranks.push_back(rank);
  }
  for (const Shift& shift : shifts) {
    const std::size_t known = slice.offsets.size();
    for (std::size_t index = 0; index < known * (shift.digit.radix - 1); ++index) {
      slice.offsets.push_back(slice.offsets[index] + shift.step);
    }
  }
  std::ranges::sort(slice.offsets);
  return slice;
}

std::vector<Slice::Orbit> link_orbits(const topologies::Topology& topology,
                                      std::span<const topologies::LinkId> links,
                                      std::span<const Shift> shifts) {
  const std::vector<topologies::Digit> digits = digits_of(shifts);
  topologies::LinkNumbers numbers;
  std::vector<std::uint32_t> firsts;  // By the number of an orbit.
  std::vector<Slice::Orbit> orbits;
  orbits.reserve(links.size());
  for (const topologies::LinkId link : links) {
    const topologies::LinkOrbit orbit = topology.orbit(link, digits);
    const std::uint32_t number = numbers.number(orbit.first);
    if (number == firsts.size()) firsts.push_back(size32(orbits));
    orbits.push_back({.first = firsts[number], .size = orbit.size});
  }
  return orbits;
}

// Compares the fingerprint of the loads with the one that they would have if each orbit's first
// link were repeated for all of its orbit.
bool is_invariant(const topologies::Topology& topology, std::span<const topologies::LinkId> links,
                  std::span<const Load> loads, std::span<const Shift> shifts) {
  if (shifts.empty()) return true;
  const std::vector<topologies::Digit> digits = digits_of(shifts);
  std::uint64_t found = 0;
  std::uint64_t expected = 0;
  for (const Load& load : loads) {
    const topologies::LinkId link = links[index_of(load.resource)];
    const topologies::LinkOrbit orbit = topology.orbit(link, digits);
    const std::uint64_t print = mix_weight(index_of(orbit.first), load.weight);
    found += print;
    if (link == orbit.first) expected += print * orbit.size;
  }
  return found == expected;
}

}  // namespace astra::simulation
