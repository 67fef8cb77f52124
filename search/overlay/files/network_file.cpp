#include <algorithm>
#include <array>
#include <map>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/files.hpp"
#include "search/overlay/files/gml.hpp"

namespace astra::overlay {
namespace {

constexpr double kMaxLinkKm = 1e6;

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

/// Reads what both formats can say of a site. `field(key)` is empty where the file is silent.
void read_site_details(Site& site, const auto& field) {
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

[[noreturn]] void refuse_repeated_site(const Site& site, const Site& first) {
  throw InputError{site.where,
                   fmt::format("silo {} is already on line {}", excerpt(site.id), first.where.line),
                   "give each silo a name or an id of its own"};
}

SiloNetwork read_site_table(std::string_view text, const std::string& path, Warnings& warnings) {
  constexpr auto kColumns = std::to_array<std::string_view>(
      {"name", "latitude", "longitude", "access_bandwidth", "compute_time"});
  const CsvTable table{text, path, std::span{kColumns}.first(3), std::span{kColumns}.last(2)};
  for (const std::string& column : table.header()) {
    const auto is_it = [&](std::string_view known) { return same_name(known, column); };
    if (column.empty() || std::ranges::any_of(kColumns, is_it)) continue;
    warnings.add(fmt::format(
        "{}: the column {} is not used; a site may have an access_bandwidth and a compute_time",
        path, excerpt(column)));
  }
  check_site_count(table.row_count(), path);
  std::vector<Site> sites(table.row_count());
  std::map<std::string, Silo> named;
  for (Silo row = 0; row < sites.size(); ++row) {
    Site& site = sites[row];
    const Field name = table.field(row, table.column("name"));
    site.id = site.name = trim_space(name.text);
    site.where = name.where;
    if (site.id.empty()) name.refuse("is empty", "give each site a name");
    if (const auto [first, is_new] = named.emplace(site.id, row); !is_new) {
      refuse_repeated_site(site, sites[first->second]);
    }
    read_site_details(site, [&](std::string_view key) -> std::optional<Field> {
      const std::optional<std::size_t> column = table.find_column(key);
      if (!column || trim_space(table.field(row, *column).text).empty()) return std::nullopt;
      return table.field(row, *column);
    });
    if (!site.coordinates) {
      throw InputError{
          site.where,
          fmt::format("{} has no coordinates, so its links have no distance", describe(site)),
          "give its latitude and longitude, in degrees"};
    }
  }
  return SiloNetwork{std::move(sites)};
}

class GmlNetworkReader {
 public:
  explicit GmlNetworkReader(const std::string& path) : path_{path} {}

  SiloNetwork read(const GmlEntry& file, Warnings& warnings) {
    const std::vector<const GmlEntry*> graphs = blocks(file, "graph");
    if (graphs.size() != 1) {
      throw InputError{{path_, graphs.empty() ? 0 : graphs[1]->line},
                       fmt::format("the file has {} graphs", graphs.size()),
                       "put all nodes and edges in one \"graph [ ... ]\""};
    }
    if (const auto directed = field(*graphs[0], "directed"); directed && parse_flag(*directed)) {
      warnings.add(path_ + ": the graph is directed, but each edge is taken as a two-way link");
    }
    const std::vector<const GmlEntry*> nodes = blocks(*graphs[0], "node");
    check_site_count(nodes.size(), path_);
    for (const GmlEntry* node : nodes) add_site(*node);
    std::vector<CoreLink> links;
    for (const GmlEntry* edge : blocks(*graphs[0], "edge")) links.push_back(link(*edge));
    return {std::move(sites_), links};
  }

 private:
  static std::vector<const GmlEntry*> blocks(const GmlEntry& parent, std::string_view key) {
    std::vector<const GmlEntry*> found;
    for (const GmlEntry& child : parent.children) {
      if (child.is_block && same_name(child.key, key)) found.push_back(&child);
    }
    return found;
  }

  [[nodiscard]] std::optional<Field> field(const GmlEntry& block, std::string_view key) const {
    std::optional<Field> found;
    for (const GmlEntry& entry : block.children) {
      if (!same_name(entry.key, key)) continue;
      const Field given{entry.text, entry.key, {path_, entry.line}};
      if (found && found->text != given.text) {
        given.refuse(fmt::format("is the {}'s second", block.key), "keep one of them");
      }
      found = given;
    }
    return found;
  }

  /// A field that may be left out, and that changes the times. Other keys are passed over, so a
  /// slip in this one would silently give another network.
  [[nodiscard]] std::optional<Field> figure(const GmlEntry& block, std::string_view key) const {
    if (std::optional<Field> found = field(block, key)) return found;
    for (const GmlEntry& entry : block.children) {
      if (near_miss(entry.key, {&key, 1}).empty()) continue;
      const Field given{entry.key, "key", {path_, entry.line}};
      given.refuse("is not known", fmt::format("did you mean \"{}\"?", key));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::int64_t id_in(const GmlEntry& block, std::string_view key) const {
    const std::optional<Field> id = field(block, key);
    if (!id) {
      throw InputError{{path_, block.line},
                       fmt::format("the {} has no {}", block.key, key),
                       fmt::format("add \"{} N\", with a whole number for N", key)};
    }
    return parse_integer(*id, 0, INT64_MAX);
  }

  void add_site(const GmlEntry& node) {
    const std::int64_t id = id_in(node, "id");
    const std::optional<Field> label = field(node, "label");
    Site site{.id = std::to_string(id), .where = {path_, node.line}};
    site.name = label && !label->text.empty() ? gml_string(label->text) : site.id;
    if (const auto [first, is_new] = silos_.emplace(id, size32(sites_)); !is_new) {
      refuse_repeated_site(site, sites_[first->second]);
    }
    read_site_details(site, [&](std::string_view key) { return figure(node, key); });
    sites_.push_back(std::move(site));
  }

  [[nodiscard]] Silo end_of(const GmlEntry& edge, std::string_view key) const {
    const auto found = silos_.find(id_in(edge, key));
    if (found == silos_.end()) {
      field(edge, key)->refuse("is the id of no node", "add that node, or correct the edge");
    }
    return found->second;
  }

  [[nodiscard]] CoreLink link(const GmlEntry& edge) const {
    const Arc ends{end_of(edge, "source"), end_of(edge, "target")};
    if (const std::optional<Field> distance = figure(edge, "distance")) {
      const double km = parse_number(*distance);
      if (km > kMaxLinkKm) distance->refuse("is over a million km", "give it in km");
      return {ends, km};
    }
    const Site& src = sites_[ends.src];
    const Site& dst = sites_[ends.dst];
    if (!src.coordinates || !dst.coordinates) {
      const Site& unplaced = src.coordinates ? dst : src;
      throw InputError{
          {path_, edge.line},
          fmt::format("the edge from {} to {} has no distance, and {} has no coordinates", src.id,
                      dst.id, describe(unplaced)),
          fmt::format("give the edge a distance in km, or the node on line {} a Latitude and a "
                      "Longitude",
                      unplaced.where.line)};
    }
    return {ends, great_circle_km(*src.coordinates, *dst.coordinates)};
  }

  const std::string& path_;
  std::vector<Site> sites_;
  std::map<std::int64_t, Silo> silos_;  ///< By id.
};

}  // namespace

SiloNetwork read_silo_network(const std::string& path, Warnings& warnings) {
  const std::string text = read_text(path);
  if (looks_like_gml(text)) return GmlNetworkReader{path}.read(parse_gml(text, path), warnings);
  if (fold_case(text).find("latitude") == std::string::npos) {
    throw InputError{{path},
                     "the file is neither GML nor a table of sites",
                     "give a \"graph [ ... ]\" of nodes and edges, or a CSV that begins with the "
                     "row \"name,latitude,longitude\""};
  }
  return read_site_table(text, path, warnings);
}

}  // namespace astra::overlay
