#include <algorithm>
#include <cmath>
#include <complex>
#include <numbers>

#include "tools/html/charts.hpp"
#include "tools/synthesis/report.hpp"

namespace astra::tools::synthesis {

using collectives::synthesis::TimedLink;
using collectives::synthesis::Timetable;

namespace {

constexpr std::uint32_t kMostMembersDrawn = 100;
constexpr double kMemberRadius = 10;

using Point = std::complex<double>;
using Hops = std::vector<std::vector<double>>;

/// The fewest links between each two members, whichever way they point.
Hops hops_between(const Timetable& timetable) {
  std::vector<TimedLink> both = timetable.links;
  for (const TimedLink& link : timetable.links) both.push_back({link.dst, link.src, link.duration});
  const std::vector<std::int64_t> ones(both.size(), 1);
  const collectives::synthesis::LinkModel model{timetable.task.members, std::move(both)};
  Hops hops(model.members);
  for (std::uint32_t member = 0; member < model.members; ++member) {
    const std::vector<std::int64_t> costs =
        collectives::synthesis::cheapest_paths(model, member, ones).cost;
    hops[member].assign(costs.begin(), costs.end());
  }
  return hops;
}

/// Moves each point to where the others would have it, so that distances on the page come near
/// those in the network (stress majorisation). Returns the error that is left.
double relax(const Hops& hops, std::vector<Point>& points) {
  double stress = 0;
  for (std::size_t member = 0; member < points.size(); ++member) {
    Point target;
    double weights = 0;
    for (std::size_t other = 0; other < points.size(); ++other) {
      if (other == member) continue;
      const double wanted = hops[member][other];
      const Point away = points[member] - points[other];
      const double length = std::sqrt(std::norm(away)) + 1e-9;
      target += (points[other] + (away * (wanted / length))) / wanted;
      weights += 1 / wanted;
      stress += (length - wanted) * (length - wanted) / wanted;
    }
    points[member] = target / weights;
  }
  return stress;
}

/// Places the members in a square of this side. A network that does not lie flat is drawn as a
/// circle.
std::vector<Point> place_members(const Timetable& timetable, double side) {
  constexpr int kRounds = 120;
  constexpr double kMostStress = 0.06;  // For each pair.
  const Hops hops = hops_between(timetable);
  const auto count = static_cast<double>(hops.size());
  std::vector<Point> circle(hops.size());
  for (std::uint32_t member = 0; member < circle.size(); ++member) {
    circle[member] = std::polar(1.0, std::numbers::pi * ((2 * member / count) - 0.5));
  }
  std::vector<Point> points = circle;
  double stress = 0;
  for (int round = 0; round < kRounds; ++round) stress = relax(hops, points);
  if (stress > kMostStress * count * count) points = circle;

  // Turned so that most links run across or down.
  Point bearing;
  for (const TimedLink& link : timetable.links) {
    bearing += std::polar(1.0, 4 * std::arg(points[link.dst] - points[link.src]));
  }
  for (Point& point : points) point *= std::polar(1.0, -std::arg(bearing) / 4);
  const auto [left, right] = std::ranges::minmax(points, {}, [](Point at) { return at.real(); });
  const auto [top, bottom] = std::ranges::minmax(points, {}, [](Point at) { return at.imag(); });
  const Point middle{(left.real() + right.real()) / 2, (top.imag() + bottom.imag()) / 2};
  const double extent = std::max((right - left).real(), (bottom - top).imag());
  for (Point& point : points) {
    point = Point{side / 2, side / 2} + ((point - middle) * (side - (3 * kMemberRadius)) / extent);
  }
  return points;
}

/// One of the chunks that are last to arrive, since they show what the time depends on.
std::uint32_t last_chunk(const Timetable& timetable) {
  return std::ranges::max(
             timetable.moves, {},
             [&](const collectives::synthesis::Move& move) { return timetable.end(move); })
      .chunk;
}

Html arrow(Point from, Point to) {
  const Point along = (to - from) / (std::abs(to - from) + 1e-9);
  const Point tip = to - (along * (kMemberRadius + 1));
  const Point left = tip - (along * Point{7, 4});
  const Point right = tip - (along * Point{7, -4});
  return html("M{:.1f} {:.1f}L{:.1f} {:.1f}M{:.1f} {:.1f}L{:.1f} {:.1f}L{:.1f} {:.1f}", from.real(),
              from.imag(), tip.real(), tip.imag(), left.real(), left.imag(), tip.real(), tip.imag(),
              right.real(), right.imag());
}

Html draw_chunk(const simulation::synthesis::Answer& answer, std::span<const Point> points,
                double side, std::uint32_t chunk, bool reduces) {
  const collectives::synthesis::Solution& solution = answer.made.solution;
  const Timetable& timetable = solution.timetable;
  const auto npu = [&](std::uint32_t member) { return index_of(answer.npus[member]); };
  Html arrows;
  for (const collectives::synthesis::Move& move : timetable.moves) {
    if (move.chunk != chunk || (move.reduces != 0) != reduces) continue;
    const auto [src, dst, duration] = timetable.links[move.link];
    // The palest colour is for what is not in use.
    const double share =
        0.13 + (0.87 * to_seconds(timetable.end(move)) / to_seconds(solution.time));
    arrows += html(R"(<path class="{}" d="{}"><title>{} → {}: {} to {}</title></path>)",
                   HeatScale{}.class_of(share), arrow(points[src], points[dst]), npu(src), npu(dst),
                   format_time(move.start), format_time(timetable.end(move)));
  }
  if (arrows.markup.empty()) return {};
  Html wires;
  for (const auto& [src, dst, duration] : timetable.links) {
    wires += html("M{:.0f} {:.0f}L{:.0f} {:.0f}", points[src].real(), points[src].imag(),
                  points[dst].real(), points[dst].imag());
  }
  Html circles;
  for (std::uint32_t member = 0; member < points.size(); ++member) {
    circles +=
        html(R"(<circle class="{3}" cx="{0:.1f}" cy="{1:.1f}" r="{2:.0f}"/>)"
             R"(<text x="{0:.1f}" y="{1:.1f}">{4}</text>)",
             points[member].real(), points[member].imag(), kMemberRadius,
             std::string_view{member == timetable.task.owner(chunk) ? "owner" : ""}, npu(member));
  }
  return html(R"(<svg class="network" role="img" aria-label="The links that one chunk takes" )"
              R"(width="{0:.0f}" height="{0:.0f}" viewBox="0 0 {0:.0f} {0:.0f}">)"
              R"(<path class="unused" d="{1}"/>{2}{3}</svg>)",
              side, wires, arrows, circles);
}

}  // namespace

Html chunk_drawings(const simulation::synthesis::Answer& answer) {
  const Timetable& timetable = answer.made.solution.timetable;
  if (timetable.task.members > kMostMembersDrawn) return {};
  const double side = std::clamp(85 * std::sqrt(timetable.task.members), 200.0, 640.0);
  const std::vector<Point> points = place_members(timetable, side);
  const std::uint32_t chunk = last_chunk(timetable);
  const std::uint32_t owner = index_of(answer.npus[timetable.task.owner(chunk)]);
  return columns(panel(fmt::format("Chunk {} is summed on its way to NPU {}", chunk, owner),
                       draw_chunk(answer, points, side, chunk, true)) +
                 panel(fmt::format("Chunk {} goes out from NPU {}", chunk, owner),
                       draw_chunk(answer, points, side, chunk, false))) +
         HeatScale{}.key("Arrival, as a share of the whole time") +
         note("This chunk is among the last to arrive. Grey lines are the other links.");
}

}  // namespace astra::tools::synthesis
