#include "topologies/hardware.hpp"

#include <fmt/core.h>

#include "topologies/layers.hpp"

namespace astra::topologies {
namespace {

/// Parts of one kind, and the one-way bandwidth that they have together.
struct PartTally {
  std::int64_t count = 0;
  double bytes_per_second = 0;
};

Cabling cabling_of(const DimensionSpec& dimension, bool innermost_of_several) {
  if (dimension.cabling != Cabling::automatic) return dimension.cabling;
  return innermost_of_several && !has_any(dimension.prices) ? Cabling::built_in : Cabling::optical;
}

PartTally tally_part(NetworkPart part, const Inventory& inventory, Cabling cabling) {
  const PartTally ends{
      inventory.on_members.count + inventory.on_switches.count,
      inventory.on_members.bytes_per_second + inventory.on_switches.bytes_per_second};
  switch (part) {
    case NetworkPart::network_switch:
      return {inventory.switches, inventory.on_switches.bytes_per_second};
    case NetworkPart::nic:
      return {inventory.on_members.count, inventory.on_members.bytes_per_second};
    case NetworkPart::transceiver:
      return cabling == Cabling::optical ? ends : PartTally{};
    case NetworkPart::cable:
      break;
  }
  return {ends.count / 2, ends.bytes_per_second / 2};
}

double dollars_for(const PartTally& tally, const Price& price) {
  if (price.per == Bandwidth{}) return price.dollars * static_cast<double>(tally.count);
  return price.dollars * (tally.bytes_per_second / static_cast<double>(price.per.bytes_per_second));
}

}  // namespace

Hardware count_hardware(const NetworkSpec& network, const Prices& prices) {
  const std::vector<DimensionSpec> dimensions = settle_all(network);
  Hardware hardware{.npus = 1};
  bool priced = prices.npu || has_any(prices.parts);
  for (const DimensionSpec& dimension : dimensions) {
    hardware.npus *= dimension.size;
    priced = priced || has_any(dimension.prices);
  }
  if (prices.npu) hardware.npu_dollars = dollars_for({hardware.npus}, *prices.npu);
  if (!prices.npu) hardware.unpriced.emplace_back("npu");

  double dollars = hardware.npu_dollars;
  std::uint32_t stride = 1;
  for (const DimensionSpec& dimension : dimensions) {
    const bool innermost_of_several = hardware.dimensions.empty() && dimensions.size() > 1;
    DimensionHardware& own = hardware.dimensions.emplace_back(
        dimension.name, cabling_of(dimension, innermost_of_several));
    const std::uint32_t shared_by = endpoint_npus(dimension, stride);
    const std::uint32_t below = stride / shared_by;
    stride *= dimension.size;
    if (own.cabling == Cabling::built_in || dimension.size == 1) continue;

    const Layer layer = make_layer(dimension, below, hardware.npus / shared_by);
    const std::uint32_t copies = layer.copies(hardware.npus / shared_by);
    const Inventory inventory = layer.wiring->inventory();
    for (const auto& [name, part] : kNetworkParts) {
      const std::size_t index = index_of(part);
      const PartTally tally = tally_part(part, inventory, own.cabling);
      own.counts[index] = tally.count * copies;
      own.bytes_per_second[index] = tally.bytes_per_second * copies;
      hardware.counts[index] += own.counts[index];
      if (const auto price =
              dimension.prices[index] ? dimension.prices[index] : prices.parts[index]) {
        own.dollars += dollars_for(tally, *price) * copies;
      } else if (tally.count > 0) {
        hardware.unpriced.push_back(fmt::format("{}.{}", dimension.name, name));
      }
    }
    dollars += own.dollars;
  }
  if (priced) hardware.dollars = dollars;
  return hardware;
}

}  // namespace astra::topologies
