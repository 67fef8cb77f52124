#include <algorithm>
#include <map>

#include <fmt/core.h>

#include "astra_core/names.hpp"
#include "astra_core/text.hpp"
#include "search/overlay/files/readers.hpp"
#include "search/overlay/files/sites.hpp"

namespace astra::search::overlay {
namespace {

constexpr double kMaxLinkKm = 1e6;
/// Marks a link whose length is to be worked out from its ends' coordinates.
constexpr double kNoDistance = -1;

/// Makes a network of silos from the blocks of a GML or GraphML file.
class GraphReader {
 public:
  GraphReader(GraphSyntax syntax, const std::string& path) : syntax_{syntax}, path_{path} {}

  SiloNetwork read(const GmlEntry& file, Warnings& warnings) {
    const std::vector<const GmlEntry*> graphs = blocks(file, "graph");
    if (graphs.size() != 1) {
      throw InputError{{path_, graphs.empty() ? 0 : graphs[1]->line},
                       fmt::format("the file has {} graphs", graphs.size()),
                       "put all vertices and edges in one \"graph [ ... ]\""};
    }
    if (const auto directed = field(*graphs[0], "directed"); directed && parse_flag(*directed)) {
      warnings.add(WarningCode::assumed,
                   path_ + ": the graph is directed, but each edge is taken as a two-way link");
    }
    const std::vector<const GmlEntry*> vertices = blocks(*graphs[0], "node");
    check_site_count(vertices.size(), path_);
    for (const GmlEntry* vertex : vertices) add_site(*vertex);
    for (const GmlEntry* edge : blocks(*graphs[0], "edge")) network_.links.push_back(link(*edge));
    keep_largest_part(network_, path_, warnings);
    measure_links(warnings);
    return {std::move(network_.sites), network_.links};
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

  /// An optional field that changes the times. Unknown keys are ignored, so a misspelling of this
  /// one is refused: it would silently give another network.
  [[nodiscard]] std::optional<Field> figure(const GmlEntry& block, std::string_view key) const {
    if (std::optional<Field> found = field(block, key)) return found;
    for (const GmlEntry& entry : block.children) {
      if (near_miss(entry.key, {&key, 1}).empty()) continue;
      const Field given{entry.key, "key", {path_, entry.line}};
      given.refuse("is not known", fmt::format("did you mean \"{}\"?", key));
    }
    return std::nullopt;
  }

  [[nodiscard]] std::string id_in(const GmlEntry& block, std::string_view key) const {
    const std::optional<Field> id = field(block, key);
    if (!id) {
      throw InputError{{path_, block.line},
                       fmt::format("the {} has no {}", block.key, key),
                       fmt::format("add \"{} N\", with a whole number for N", key)};
    }
    return syntax_ == GraphSyntax::gml ? std::to_string(parse_integer(*id, 0, INT64_MAX))
                                       : std::string{id->text};
  }

  void add_site(const GmlEntry& vertex) {
    const std::optional<Field> label = field(vertex, "label");
    Site site{.id = id_in(vertex, "id"), .where = {path_, vertex.line}};
    site.name = label && !label->text.empty() ? label->text : site.id;
    if (syntax_ == GraphSyntax::gml) site.name = gml_string(site.name);
    if (const auto [first, is_new] = silos_.emplace(site.id, size32(network_.sites)); !is_new) {
      refuse_repeated_site(site, network_.sites[first->second]);
    }
    read_site_details(site, [&](std::string_view key) { return figure(vertex, key); });
    network_.sites.push_back(std::move(site));
  }

  [[nodiscard]] Silo end_of(const GmlEntry& edge, std::string_view key) const {
    const auto found = silos_.find(id_in(edge, key));
    if (found == silos_.end()) {
      field(edge, key)->refuse("is the id of no vertex", "add that vertex, or correct the edge");
    }
    return found->second;
  }

  /// An edge's speed. The Topology Zoo has three forms, tried here from the most exact. All count
  /// bits.
  [[nodiscard]] std::optional<Bandwidth> speed_of(const GmlEntry& edge) const {
    if (std::optional<Field> raw = field(edge, "LinkSpeedRaw")) {
      const std::string text = fmt::format("{} bit/s", raw->text);
      raw->text = text;
      return parse_bandwidth(*raw);
    }
    const std::optional<Field> unit = field(edge, "LinkSpeedUnits");
    if (const std::optional<Field> number = field(edge, "LinkSpeed"); number && unit) {
      if (const auto speed = speed_in_label(fmt::format("{} {}b/s", number->text, unit->text))) {
        return speed;
      }
      number->refuse("and its LinkSpeedUnits are no speed", "write a number, and K, M or G");
    }
    const std::optional<Field> label = field(edge, "LinkLabel");
    return label ? speed_in_label(label->text) : std::nullopt;
  }

  [[nodiscard]] CoreLink link(const GmlEntry& edge) const {
    CoreLink link{.ends = {end_of(edge, "source"), end_of(edge, "target")},
                  .length = kNoDistance,
                  .bandwidth = speed_of(edge)};
    if (const std::optional<Field> distance = figure(edge, "distance")) {
      link.length = parse_number(*distance);
      if (link.length > kMaxLinkKm) distance->refuse("is over a million km", "give it in km");
    }
    return link;
  }

  void measure_links(Warnings& warnings) {
    const auto is_placed = [](const Site& site) { return site.coordinates.has_value(); };
    const std::vector<Site>& sites = network_.sites;
    const auto blind = std::ranges::find_if(network_.links, [&](const CoreLink& link) {
      return link.length == kNoDistance &&
             !(is_placed(sites[link.ends.src]) && is_placed(sites[link.ends.dst]));
    });
    if (blind != network_.links.end()) {
      const auto placed = std::ranges::count_if(sites, is_placed);
      if (placed == 0) {
        throw InputError{
            sites[blind->ends.src].where,
            fmt::format("the edge from {} to {} has no distance, and no silo has coordinates",
                        sites[blind->ends.src].id, sites[blind->ends.dst].id),
            "give some vertices a Latitude and a Longitude, or the edges a distance in km"};
      }
      place_by_neighbours(network_);
      warnings.add(WarningCode::assumed,
                   fmt::format("{}: {} of the {} silos have no coordinates, and are placed among "
                               "their neighbours; a "
                               "link that leads further out is longer than that makes it",
                               path_, std::ssize(sites) - placed, sites.size()));
    }
    for (CoreLink& link : network_.links) {
      if (link.length != kNoDistance) continue;
      link.length =
          great_circle_km(*sites[link.ends.src].coordinates, *sites[link.ends.dst].coordinates);
    }
  }

  GraphSyntax syntax_;
  const std::string& path_;
  LinkedSites network_;
  std::map<std::string, Silo> silos_;  ///< By id.
};

}  // namespace

SiloNetwork read_graph(const GmlEntry& file, GraphSyntax syntax, const std::string& path,
                       Warnings& warnings) {
  return GraphReader{syntax, path}.read(file, warnings);
}

}  // namespace astra::search::overlay
