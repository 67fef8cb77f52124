#include "tools/overlay/map.hpp"

#include <cmath>
#include <numbers>

namespace astra::tools::overlay {

using search::overlay::Arc;
using search::overlay::Silo;
using search::overlay::Site;

namespace {

constexpr double kMapWidth = 520;
constexpr double kMapMostHeight = 320;
constexpr double kMapMargin = 26;
constexpr std::size_t kMostLinksDrawn = 1500;
constexpr Silo kMostSilosNamed = 40;

bool is_placed(const Site& site) { return site.coordinates.has_value(); }

/// The longitude at which the map begins: the first after the widest stretch without a silo.
double western_edge(std::span<const Site> sites) {
  std::vector<double> longitudes;
  for (const Site& site : sites) {
    if (site.coordinates) longitudes.push_back(site.coordinates->longitude);
  }
  std::ranges::sort(longitudes);
  double edge = longitudes.front();
  // The usual edge, in the Pacific, stays unless another is much better.
  double widest = 2 * (longitudes.front() + 360 - longitudes.back());
  for (std::size_t at = 1; at < longitudes.size(); ++at) {
    if (longitudes[at] - longitudes[at - 1] <= widest) continue;
    widest = longitudes[at] - longitudes[at - 1];
    edge = longitudes[at];
  }
  return edge;
}

struct LabelBox {
  double x = 0;  ///< Of its middle.
  double y = 0;
  double width = 0;

  [[nodiscard]] bool overlaps(const LabelBox& other) const {
    return std::abs(x - other.x) < (width + other.width) / 2 && std::abs(y - other.y) < 9.5;
  }
};

}  // namespace

SiloMap::SiloMap(const search::overlay::DelayModel& model)
    : network_{model.network()},
      geographic_{2 * std::ranges::count_if(network_.sites(), is_placed) > network_.size()},
      spots_(network_.size()) {
  if (geographic_) {
    place_on_globe();
  } else {
    place_in_circle(model);
  }
  fit_to_frame();
}

void SiloMap::place_on_globe() {
  const std::span<const Site> sites = network_.sites();
  const double edge = western_edge(sites);
  std::vector<bool> placed(sites.size());
  double narrowing = 0;  // Of a degree of longitude, at the silos' latitudes.
  for (Silo silo = 0; silo < sites.size(); ++silo) {
    if (!sites[silo].coordinates) continue;
    const auto [latitude, longitude] = *sites[silo].coordinates;
    placed[silo] = true;
    spots_[silo] = {longitude < edge ? longitude + 360 : longitude, -latitude};
    narrowing += std::cos(latitude * std::numbers::pi / 180);
  }
  narrowing /= static_cast<double>(std::ranges::count_if(sites, is_placed));
  for (Spot& spot : spots_) spot.x *= narrowing;
  girth_ = 360 * narrowing;
  place_beside_neighbours(std::move(placed));
}

void SiloMap::place_beside_neighbours(std::vector<bool> placed) {
  constexpr double kDegreesAway = 1.5;
  for (bool changed = true; changed;) {
    changed = false;
    for (auto [known, unknown] : network_.linked_pairs()) {
      if (placed[known] == placed[unknown]) continue;
      if (placed[unknown]) std::swap(known, unknown);
      spots_[unknown] = {spots_[known].x + (kDegreesAway * std::cos(unknown)),
                         spots_[known].y + (kDegreesAway * std::sin(unknown))};
      placed[unknown] = changed = true;
    }
  }
}

void SiloMap::place_in_circle(const search::overlay::DelayModel& model) {
  const std::vector<Silo> tour = search::overlay::christofides_tour(model.pair_delays());
  for (Silo at = 0; at < tour.size(); ++at) {
    const double angle = 2 * std::numbers::pi * at / size32(tour);
    spots_[tour[at]] = {1.4 * std::sin(angle), -std::cos(angle)};
  }
}

void SiloMap::fit_to_frame() {
  const auto [west, east] = std::ranges::minmax(spots_, {}, &Spot::x);
  const auto [north, south] = std::ranges::minmax(spots_, {}, &Spot::y);
  const double scale = 1 / std::max({(east.x - west.x) / (kMapWidth - (2 * kMapMargin)),
                                     (south.y - north.y) / kMapMostHeight, 1e-9});
  girth_ *= scale;
  height_ = (scale * (south.y - north.y)) + (2 * kMapMargin);
  for (Spot& spot : spots_) {
    spot = {(kMapWidth / 2) + (scale * (spot.x - ((west.x + east.x) / 2))),
            kMapMargin + (scale * (spot.y - north.y))};
  }
}

/// The SVG path of an arc. If the shorter way is round the back of the globe, it leaves at one side
/// and enters at the other.
Html SiloMap::line(Arc arc, bool with_arrow) const {
  const Spot from = spots_[arc.src];
  const Spot to = spots_[arc.dst];
  if (!geographic_ || std::abs(to.x - from.x) <= girth_ / 2) return stroke(from, to, with_arrow);
  const double shift = to.x > from.x ? girth_ : -girth_;
  return stroke(from, {to.x - shift, to.y}, with_arrow) +
         stroke({from.x + shift, from.y}, to, with_arrow);
}

/// The SVG path between two spots. An arrow's line bends, so that lines along one row of silos stay
/// apart.
Html SiloMap::stroke(Spot from, Spot to, bool with_arrow) {
  const Spot way{to.x - from.x, to.y - from.y};
  const double length = std::hypot(way.x, way.y);
  if (!with_arrow || length < 8)
    return html("M{:.1f} {:.1f}L{:.1f} {:.1f}", from.x, from.y, to.x, to.y);
  const double bend = std::min(0.08, (kMapMargin - 6) / length);
  const Spot middle{from.x + (way.x / 2) + (bend * way.y), from.y + (way.y / 2) - (bend * way.x)};
  const Spot barb{3 * way.x / length, 3 * way.y / length};
  return html(
      "M{:.1f} {:.1f}Q{:.1f} {:.1f} {:.1f} {:.1f}M{:.1f} {:.1f}L{:.1f} {:.1f}l{:.1f} {:.1f}",
      from.x, from.y, middle.x + (bend * way.y), middle.y - (bend * way.x), to.x, to.y,
      middle.x - (1.6 * barb.x) + barb.y, middle.y - (1.6 * barb.y) - barb.x, middle.x, middle.y,
      -(1.6 * barb.x) - barb.y, -(1.6 * barb.y) + barb.x);
}

/// The silos' dots and names. A name goes on the first side of its silo that has room, if any has.
Html SiloMap::silos() const {
  Html marks;
  std::vector<LabelBox> taken;
  taken.reserve(2 * spots_.size());
  for (const Spot spot : spots_) taken.push_back({spot.x, spot.y, 6});
  for (Silo silo = 0; silo < spots_.size(); ++silo) {
    const auto [x, y] = spots_[silo];
    const std::string& name = network_.sites()[silo].name;
    marks +=
        html(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>)", x, y, name);
    if (spots_.size() > kMostSilosNamed) continue;
    const double width = 5.6 * size32(name);
    const double inside = std::max(std::min(x, kMapWidth - (width / 2)), width / 2);
    for (const LabelBox box : {LabelBox{inside, y - 10, width},
                               {inside, y + 11, width},
                               {x + 6 + (width / 2), y, width},
                               {x - 6 - (width / 2), y, width}}) {
      const auto is_in_the_way = [&](const LabelBox& other) { return box.overlaps(other); };
      if (std::abs(box.x - (kMapWidth / 2)) > (kMapWidth + 1 - width) / 2 ||
          std::ranges::any_of(taken, is_in_the_way)) {
        continue;
      }
      marks += html(R"(<text x="{:.1f}" y="{:.1f}">{}</text>)", box.x, box.y, name);
      taken.push_back(box);
      break;
    }
  }
  return marks;
}

Html SiloMap::draw(const search::overlay::Assessment& design) const {
  Html links;
  // Where most pairs have a link, the links say nothing.
  const std::size_t link_count = network_.linked_pairs().size();
  if (link_count <= kMostLinksDrawn && 3 * link_count < spots_.size() * spots_.size()) {
    for (const Arc pair : network_.linked_pairs()) links += line(pair, false);
  }
  const search::overlay::Overlay arcs = search::overlay::arcs_of(design.scheme, network_.size());
  const std::vector<Silo>& cycle = design.formula.silos;
  std::vector<Silo> next_in_cycle(network_.size(), kNone);
  for (std::size_t at = 0; at < cycle.size(); ++at) {
    next_in_cycle[cycle[at]] = cycle[(at + 1) % cycle.size()];
  }
  Html plain;
  Html critical;
  // Beyond this many, lines only fill the picture in.
  const std::size_t stride = design.is_random() ? 1 + (arcs.size() / 2 / kMostLinksDrawn) : 1;
  for (std::size_t at = 0; at < arcs.size(); at += stride) {
    const auto [src, dst] = arcs[at];
    const bool is_critical = next_in_cycle[src] == dst;
    // The two directions share one line, unless only one of them is on the cycle.
    const bool two_way = std::ranges::binary_search(arcs, Arc{dst, src}) &&
                         is_critical == (next_in_cycle[dst] == src);
    if (!two_way || src < dst) (is_critical ? critical : plain) += line(arcs[at], !two_way);
  }
  return html(R"(<svg class="silos" role="img" aria-label="{}" viewBox="0 0 {} {:.0f}">)"
              R"(<path class="links" d="{}"/><path class="blue{}" d="{}"/>)"
              R"(<path class="red" d="{}"/>{}</svg>)",
              search::overlay::design_name(design.design), kMapWidth, height_, links,
              design.is_random() ? " drawn" : "", plain, critical, silos());
}

std::string SiloMap::key() const {
  std::string text =
      "Red is the cycle that sets the round time. A line without an arrow runs both ways, "
      "thin ones are on in some rounds only, and grey ones are core links. ";
  if (!geographic_) return text + "The silos have no coordinates, so near ones stand side by side.";
  return text +
         (std::ranges::all_of(network_.sites(), is_placed)
              ? "Silos stand at their coordinates."
              : "Silos stand at their coordinates, or beside a neighbour if they have none.");
}

}  // namespace astra::tools::overlay
