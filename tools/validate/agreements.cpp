#include "tools/validate/agreements.hpp"

#include <algorithm>
#include <cmath>
#include <string>
#include <vector>

#include "tools/html/plot.hpp"
#include "tools/validate/report.hpp"

namespace astra::tools::validate {
namespace {

using validation::Agreement;
using validation::PeerFigure;

/// Programs get each difference and limit both as a time and as a share.
Facts peer_figure_facts(const Agreement& agreement, const PeerFigure& figure) {
  const Time limit = figure.limit.value_or(Time{});
  const Time fluid = figure.fluid.value_or(Time{});
  return {{"case", "case", figure.name},
          {"figure", "figure", figure.figure},
          {"recorded_ns", agreement.peer, figure.recorded},
          {"simulated_ns", "astra", figure.simulated},
          {"difference", "difference", figure.relative_difference(figure.simulated), unit::change},
          {"distance_ns", "apart by", figure.distance()},
          {"limit", "limit", only_if(figure.limit.has_value(), time_share(limit, figure.recorded)),
           unit::share},
          {"limit_ns", "limit", figure.limit},
          {"holds", "verdict", only_if(figure.limit.has_value(), verdict_of(figure.holds()))},
          {"flow_difference", "on flow",
           only_if(figure.fluid.has_value(), figure.relative_difference(fluid)), unit::change}};
}

Rows peer_figure_rows(const Agreement& agreement) {
  return each(agreement.figures,
              [&](const PeerFigure& figure) { return peer_figure_facts(agreement, figure); });
}

Facts agreement_facts(const Agreement& agreement) {
  double mean = 0;
  double worst = 0;
  Time furthest{};
  for (const PeerFigure& figure : agreement.figures) {
    const double difference = std::abs(figure.relative_difference(figure.simulated));
    mean += difference / static_cast<double>(agreement.figures.size());
    worst = std::max(worst, difference);
    furthest = std::max(furthest, figure.distance());
  }
  return {{"name", "name", agreement.key},
          {"peer", "other simulator", agreement.peer},
          {"cases", "cases", agreement.cases},
          {"mean_difference", "mean difference", mean, unit::share},
          {"worst_difference", "worst", worst, unit::share},
          {"worst_distance_ns", "furthest apart", only_if(agreement.absolute, furthest)},
          {"holds", "verdict", only_if(agreement.has_limits(), verdict_of(agreement.holds()))}};
}

/// A panel for each backend, since the flow backend's differences would flatten the others.
Html draw_agreement(const Agreement& agreement) {
  const auto panel_of = [&](const std::string& title, Hue hue, const auto& time_of) {
    Series dots{.hue = hue, .style = Series::Style::dots};
    for (const PeerFigure& figure : agreement.figures) {
      const double difference = figure.relative_difference(time_of(figure));
      dots.points.push_back({.x = to_seconds(figure.recorded),
                             .y = difference,
                             .tip = fmt::format("{}, {}: {}", figure.name, figure.figure,
                                                format_signed_share(difference))});
    }
    return panel(
        title,
        plot({.label = agreement.peer + "'s time",
              .unit = PlotAxis::Unit::seconds,
              .logarithmic = true},
             {.label = "Difference", .unit = PlotAxis::Unit::share, .from_zero = true}, {dots}));
  };
  const bool has_packets = agreement.figures.front().fluid.has_value();
  Html panels = panel_of(has_packets ? "The packet backend" : "astra", Hue::blue,
                         [](const PeerFigure& figure) { return figure.simulated; });
  if (has_packets) {
    panels += panel_of("The flow backend", Hue::orange,
                       [](const PeerFigure& figure) { return figure.fluid.value(); });
  }
  return columns(panels);
}

}  // namespace

Fact peers_fact(std::span<const Agreement> agreements) {
  const Rows rows = each(agreements, [](const Agreement& agreement) {
    return agreement_facts(agreement) +
           Facts{{"figures", "its figures", peer_figure_rows(agreement)}};
  });
  return {"peers", "agreement with other simulators", only_if(!rows.empty(), rows)};
}

Rows agreement_totals(std::span<const Agreement> agreements) {
  Rows rows;
  for (const Agreement& agreement : agreements) {
    if (!agreement.has_limits()) continue;
    Facts& row = rows.emplace_back(agreement_facts(agreement));
    std::erase_if(row, [](const Fact& cell) { return cell.key == "name"; });
  }
  return rows;
}

void show_agreement(Report& report, const Agreement& agreement) {
  report.heading(agreement.title);
  report.note(agreement.remark);
  if (agreement.has_limits() && !agreement.absolute) {
    report.draw("", drawing_of(draw_agreement, kept(agreement)));
  }
  report.show(peer_figure_rows(agreement),
              {.title = "Cases",
               .columns = {"case", "figure", "recorded_ns", "simulated_ns",
                           agreement.absolute ? "distance_ns" : "difference",
                           agreement.absolute ? "limit_ns" : "limit", "holds", "flow_difference"}});
}

}  // namespace astra::tools::validate
