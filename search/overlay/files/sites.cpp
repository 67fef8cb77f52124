#include "search/overlay/files/sites.hpp"

#include <algorithm>

#include <fmt/format.h>

#include "astra_core/text.hpp"
#include "search/overlay/graphs.hpp"

namespace astra::search::overlay {
namespace {

constexpr std::size_t kDroppedSitesNamed = 3;

double parse_degrees(const Field& field, double most) {
  Field digits = field;
  digits.text = trim_space(field.text);
  const bool negative = digits.text.starts_with('-');
  if (negative) digits.text.remove_prefix(1);
  if (digits.text.empty() || digits.text.starts_with('-') ||
      digits.text.find_first_not_of("0123456789.eE+-") != std::string_view::npos) {
    field.refuse("is not in decimal degrees",
                 "write it as -33.45, with a minus for south and west");
  }
  const double degrees = parse_number(digits);
  if (degrees > most) {
    field.refuse("is not on the globe", fmt::format("write degrees from -{0} to {0}", most));
  }
  return negative ? -degrees : degrees;
}

}  // namespace

void read_site_details(Site& site, const SiteField& field) {
  const std::optional<Field> latitude = field("latitude");
  const std::optional<Field> longitude = field("longitude");
  if (latitude.has_value() != longitude.has_value()) {
    throw InputError{
        site.where,
        fmt::format("{} has no {}", describe(site), latitude ? "longitude" : "latitude"),
        "give both coordinates, in degrees"};
  }
  if (latitude) site.coordinates = {parse_degrees(*latitude, 90), parse_degrees(*longitude, 180)};
  if (const auto given = field("access_bandwidth")) site.access_bandwidth = parse_bandwidth(*given);
  if (const auto given = field("compute_time")) site.compute_time = parse_time(*given);
}

void check_site_count(std::size_t count, const std::string& path) {
  if (count < 2) {
    throw InputError{{path},
                     fmt::format("the network has {}", count == 0 ? "no silos" : "only one silo"),
                     "an overlay needs two or more"};
  }
  if (count > kMaxSilos) {
    throw InputError{
        {path},
        fmt::format("the network has more than the limit of {} silos", format_count(kMaxSilos)),
        "merge sites that lie close together"};
  }
}

void refuse_repeated_site(const Site& site, const Site& first) {
  throw InputError{site.where,
                   fmt::format("silo {} is already on line {}", excerpt(site.id), first.where.line),
                   "give each silo a name or an id of its own"};
}

void keep_largest_part(LinkedSites& network, const std::string& path, Warnings& warnings) {
  const Silo silos = size32(network.sites);
  const std::vector<std::uint32_t> parts =
      connected_components(silos + network.switches, network.links);
  std::vector<Silo> sizes(parts.size());
  for (Silo silo = 0; silo < silos; ++silo) ++sizes[parts[silo]];
  const auto largest = static_cast<std::uint32_t>(std::ranges::max_element(sizes) - sizes.begin());
  if (sizes[largest] < 2) {
    throw InputError{{path},
                     "the network is not connected: no links lead from any silo to another",
                     "add its links, or check that the file is whole"};
  }

  LinkedSites kept;
  std::vector<Silo> numbers(parts.size(), kNone);
  std::vector<std::string> dropped;
  for (Silo vertex = 0; vertex < parts.size(); ++vertex) {
    if (parts[vertex] == largest) {
      numbers[vertex] = size32(kept.sites) + kept.switches;
      if (vertex < silos) kept.sites.push_back(network.sites[vertex]);
      kept.switches += vertex < silos ? 0 : 1;
    } else if (vertex < silos && dropped.size() <= kDroppedSitesNamed) {
      dropped.push_back(dropped.size() < kDroppedSitesNamed ? describe(network.sites[vertex])
                                                            : "...");
    }
  }
  for (CoreLink link : network.links) {
    link.ends = {numbers[link.ends.src], numbers[link.ends.dst]};
    if (link.ends.src != kNone) kept.links.push_back(link);
  }
  if (!dropped.empty()) {
    warnings.add(
        WarningCode::incomplete,
        fmt::format(
            "{}: the network is not connected, so only its largest part is used, with {} of the {} "
            "silos; this omits {}",
            path, kept.sites.size(), silos, fmt::join(dropped, ", ")));
  }
  network = std::move(kept);
}

}  // namespace astra::search::overlay
