#include "tools/explain/report/network_drawing.hpp"

#include <charconv>
#include <cmath>
#include <complex>
#include <map>
#include <numbers>
#include <optional>

#include "tools/explain/parts.hpp"

namespace astra::tools {

using topologies::Axis;

namespace {

constexpr std::uint32_t kMostInLattice = 1024;
constexpr std::uint32_t kMostInRow = 64;
constexpr std::size_t kMostLinksDrawn = 6 * std::size_t{kMostInLattice};
constexpr double kDrawingWidth = 1040;

using Point = std::complex<double>;

struct Vertex {
  std::string_view name;
  Point at;
};

/// A directed link is drawn as the half of its cable that is next to its sender: a curve from
/// there, drawn towards `bend`, to `end`.
struct Wire {
  std::uint32_t src = 0;
  std::uint32_t dst = 0;
  const simulation::LinkRow* link = nullptr;
  Point bend;
  Point end;
};

struct Drawing {
  std::uint32_t npus = 0;
  std::vector<Vertex> vertices;  ///< The NPUs, which go by number, and then the switches.
  std::vector<Wire> wires;
  Point size;
  double radius = 10;
  std::string caption;
};

std::uint32_t npus_of(std::span<const Axis> axes) {
  return axes.empty() ? 0 : axes.back().stride * axes.back().size;
}

Drawing unplaced_drawing(const simulation::Explanation& explanation) {
  Drawing drawing{.npus = npus_of(explanation.axes)};
  drawing.vertices.resize(drawing.npus);
  std::map<std::string_view, std::uint32_t> switches;
  const auto vertex_of = [&](std::string_view name) {
    if (const std::uint32_t npu = npu_named(name, explanation.axes); npu != kNone) return npu;
    const auto [entry, is_new] = switches.try_emplace(name, size32(drawing.vertices));
    if (is_new) drawing.vertices.push_back({name});
    return entry->second;
  };
  for (const simulation::LinkRow& link : explanation.links) {
    drawing.wires.push_back({vertex_of(link.src), vertex_of(link.dst), &link});
  }
  return drawing;
}

/// Shapes the wire as half of the parabola between its ends whose middle is `sag` off the straight
/// line.
void hang_wire(const Drawing& drawing, Wire& wire, Point sag) {
  const Point from = drawing.vertices[wire.src].at;
  wire.end = ((from + drawing.vertices[wire.dst].at) / 2.0) + sag;
  wire.bend = ((from + wire.end) / 2.0) + (sag / 2.0);
}

/// The way from one NPU to its neighbour in a mesh or torus, as a step on the page.
std::optional<Point> lattice_step(const Wire& wire, std::span<const Axis> axes) {
  constexpr auto kSteps = std::to_array<Point>({{1, 0}, {0, 1}, {0.72, -0.72}});
  for (std::size_t index = 0; index < axes.size(); ++index) {
    const Axis& axis = axes[index];
    const std::uint32_t from = wire.src / axis.stride % axis.size;
    const std::uint32_t to = wire.dst / axis.stride % axis.size;
    if (wire.src - (from * axis.stride) != wire.dst - (to * axis.stride)) continue;
    const bool forward = axis.size == 2 ? to > from : to == (from + 1) % axis.size;
    if (forward) return kSteps[index];
    if (from == (to + 1) % axis.size) return -kSteps[index];
  }
  return std::nullopt;
}

/// Places a mesh or torus of two sides as a grid, and one of three as a grid for each layer. False
/// if the network is neither.
bool place_lattice(Drawing& drawing, std::vector<Axis> axes) {
  std::erase_if(axes, [](const Axis& axis) { return axis.size == 1; });
  if (axes.size() < 2 || axes.size() > 3 || drawing.vertices.size() > drawing.npus) return false;
  if (!std::ranges::all_of(
          drawing.wires, [&](const Wire& wire) { return lattice_step(wire, axes).has_value(); })) {
    return false;
  }
  const std::uint32_t across = axes[0].size;
  const std::uint32_t down = axes[1].size;
  const std::uint32_t layers = drawing.npus / (across * down);
  const std::uint32_t layers_across = std::clamp(40 / (across + 1), 1U, layers);
  const std::uint32_t layers_down = (layers + layers_across - 1) / layers_across;
  const Point cells{(layers_across * (across + 1.0)) - 1, (layers_down * (down + 1.0)) - 1};
  const double pitch = std::clamp(kDrawingWidth / cells.real(), 16.0, 54.0);
  drawing.size = cells * pitch;
  drawing.radius = pitch / 5;
  for (std::uint32_t npu = 0; npu < drawing.npus; ++npu) {
    const std::uint32_t layer = npu / (across * down);
    const std::uint32_t column = (npu % across) + (layer % layers_across * (across + 1));
    const std::uint32_t row = (npu / across % down) + (layer / layers_across * (down + 1));
    drawing.vertices[npu].at = Point{column + 0.5, row + 0.5} * pitch;
  }
  for (Wire& wire : drawing.wires) {
    wire.end = drawing.vertices[wire.src].at + (lattice_step(wire, axes).value_or(0) * (pitch / 2));
    wire.bend = wire.end;
  }
  drawing.caption =
      fmt::format("{} runs across and {} down; a link that leaves an edge wraps around.",
                  axes[0].name, axes[1].name);
  if (layers > 1) {
    drawing.caption += fmt::format(
        " Each grid is a layer of {}, and slanted links go up to the next and down to the last.",
        axes[2].name);
  }
  return true;
}

bool place_circle(Drawing& drawing) {
  if (drawing.npus > kMostInRow || drawing.vertices.size() > drawing.npus) return false;
  const double radius = std::max(110.0, 4.5 * drawing.npus);
  drawing.size = Point{1, 1} * (2 * (radius + 14));
  for (std::uint32_t npu = 0; npu < drawing.npus; ++npu) {
    const double angle = std::numbers::pi * ((2.0 * npu / drawing.npus) - 0.5);
    drawing.vertices[npu].at = (drawing.size / 2.0) + std::polar(radius, angle);
  }
  for (Wire& wire : drawing.wires) hang_wire(drawing, wire, {});
  return true;
}

/// Each vertex's row: 0 for an NPU, and for a switch its distance from one. Where several
/// dimensions have links, the switches of the innermost go under the NPUs, in rows below 0.
std::vector<int> vertex_rows(const Drawing& drawing) {
  const auto axis_of = [](const Wire& wire) { return wire.link->axis; };
  const auto [inner, outer] = std::ranges::minmax(drawing.wires, {}, axis_of);
  std::vector<int> rows(drawing.vertices.size());
  for (int distance = 0; distance < std::ssize(rows); ++distance) {
    for (const Wire& wire : drawing.wires) {
      const bool at_front =
          std::abs(rows[wire.src]) == distance && (distance > 0 || wire.src < drawing.npus);
      if (!at_front || wire.dst < drawing.npus || rows[wire.dst] != 0) continue;
      const bool under = axis_of(wire) == axis_of(inner) && axis_of(inner) != axis_of(outer);
      rows[wire.dst] = (distance + 1) * (under ? -1 : 1);
    }
  }
  return rows;
}

/// Places NPUs in a row and switches in tiers, each tier in the order of the NPUs that it serves.
/// False if they are too many.
bool place_tiers(Drawing& drawing) {
  constexpr double kRowHeight = 120;
  constexpr double kMargin = 16;
  constexpr double kDeepestArc = 70;
  if (drawing.npus > kMostInRow || drawing.vertices.size() > 3 * std::size_t{kMostInRow})
    return false;
  const std::vector<int> rows = vertex_rows(drawing);
  const auto [lowest, highest] = std::ranges::minmax(rows);
  const double width = std::clamp(64.0 * drawing.npus, 320.0, kDrawingWidth);
  drawing.radius = std::min(10.0, 0.42 * width / drawing.npus);

  const auto place_row = [&](int row) {
    std::vector<std::pair<double, std::uint32_t>> order;
    for (std::uint32_t vertex = 0; vertex < rows.size(); ++vertex) {
      if (rows[vertex] != row) continue;
      double sum = 0;
      double count = 0;
      for (const Wire& wire : drawing.wires) {
        if (wire.dst != vertex || std::abs(rows[wire.src]) >= std::abs(row)) continue;
        sum += drawing.vertices[wire.src].at.real();
        count += 1;
      }
      order.emplace_back(count > 0 ? sum / count : 0, vertex);
    }
    std::ranges::sort(order);
    for (std::uint32_t at = 0; at < order.size(); ++at) {
      drawing.vertices[order[at].second].at = {width * (at + 0.5) / size32(order), 0};
    }
  };
  for (int distance = 0; distance <= std::max(highest, -lowest); ++distance) {
    place_row(distance);
    place_row(-distance);
  }
  double bottom = 0;
  for (std::size_t vertex = 0; vertex < rows.size(); ++vertex) {
    drawing.vertices[vertex].at.imag(kMargin + ((highest - rows[vertex]) * kRowHeight));
    bottom = std::max(bottom, drawing.vertices[vertex].at.imag());
  }
  for (Wire& wire : drawing.wires) {
    const double span = std::abs(drawing.vertices[wire.src].at - drawing.vertices[wire.dst].at);
    const double sag =
        rows[wire.src] == rows[wire.dst] ? std::min(kDeepestArc, 10 + (span / 4)) : 0;
    hang_wire(drawing, wire, {0, sag});
    bottom = std::max(bottom, wire.end.imag());
  }
  drawing.size = {width, bottom + kMargin};
  drawing.caption = "Circles are NPUs, and boxes are switches.";
  return true;
}

Html vertex_shape(const Drawing& drawing, std::uint32_t index) {
  const auto& [name, at] = drawing.vertices[index];
  if (index >= drawing.npus) {
    return html(
        R"(<rect x="{:.1f}" y="{:.1f}" width="24" height="14" rx="3"><title>{}</title></rect>)",
        at.real() - 12, at.imag() - 7, name);
  }
  Html shape = html(R"(<circle cx="{:.1f}" cy="{:.1f}" r="{:.1f}"><title>NPU {}</title></circle>)",
                    at.real(), at.imag(), drawing.radius, index);
  if (drawing.radius >= (drawing.npus > 100 ? 10 : 8)) {
    shape += html(R"(<text x="{:.1f}" y="{:.1f}">{}</text>)", at.real(), at.imag(), index);
  }
  return shape;
}

}  // namespace

std::uint32_t npu_named(std::string_view end, std::span<const Axis> axes) {
  std::uint32_t npu = kNone;
  const bool is_number = std::from_chars(end.begin(), end.end(), npu).ptr == end.end();
  return is_number && npu < npus_of(axes) ? npu : kNone;
}

Html network_drawing(const simulation::Explanation& explanation, Time run, HeatScale scale) {
  if (explanation.links.empty() || explanation.links.size() > kMostLinksDrawn ||
      npus_of(explanation.axes) > kMostInLattice) {
    return {};
  }
  Drawing drawing = unplaced_drawing(explanation);
  if (!place_lattice(drawing, explanation.axes) && !place_circle(drawing) &&
      !place_tiers(drawing)) {
    return {};
  }
  // The busiest are drawn last, so that nothing covers them.
  std::ranges::stable_sort(drawing.wires, {}, [](const Wire& wire) { return wire.link->busy; });
  Html shapes;
  for (const Wire& wire : drawing.wires) {
    const Point from = drawing.vertices[wire.src].at;
    const double share = time_ratio(wire.link->busy, run);
    shapes +=
        html(R"(<path class="{}" d="M{:.1f} {:.1f}Q{:.1f} {:.1f} {:.1f} {:.1f}">)"
             "<title>{} → {}: {}</title></path>\n",
             scale.class_of(share), from.real(), from.imag(), wire.bend.real(), wire.bend.imag(),
             wire.end.real(), wire.end.imag(), wire.link->src, wire.link->dst, format_share(share));
  }
  for (std::uint32_t index = 0; index < drawing.vertices.size(); ++index) {
    shapes += vertex_shape(drawing, index);
  }
  return html(R"(<svg class="network" role="img" aria-label="The network, coloured by load" )"
              R"(width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}">{2}</svg>)",
              drawing.size.real(), drawing.size.imag(), shapes) +
         note(
             "The half of a cable next to a sender has the colour of what it sends. Links that "
             "carry nothing are omitted. " +
             drawing.caption);
}

}  // namespace astra::tools
