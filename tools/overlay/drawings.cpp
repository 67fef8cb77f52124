#include <fmt/core.h>

#include "tools/html/plot.hpp"
#include "tools/overlay/map.hpp"
#include "tools/overlay/report.hpp"

namespace astra::tools::overlay {

using search::overlay::Assessment;

namespace {

/// An empty series in the design's style, so that it looks the same in every plot. The two forms of
/// MATCHA share a hue.
Series series_for(search::overlay::Design design) {
  constexpr auto kHues = std::to_array({Hue::grey, Hue::green, Hue::purple, Hue::blue, Hue::orange,
                                        Hue::orange, Hue::red, Hue::red});
  return {
      std::string{search::overlay::design_name(design)},
      {},
      kHues[index_of(design)],
      design == search::overlay::Design::matcha_plus ? Series::Style::dashes : Series::Style::line};
}

Html loss_plot(const Findings& findings) {
  std::vector<Series> curves;
  Series target{"target", {}, Hue::grey, Series::Style::dashes};
  for (const Assessment& design : findings.study.designs) {
    Series& curve = curves.emplace_back(series_for(design.design));
    const std::vector<double>& losses = design.training.losses;
    // Time is logarithmic, so late rounds are thinned out.
    for (std::uint32_t round = 1; round < losses.size(); round += 1 + (round / 30)) {
      curve.points.push_back({round * design.simulated_round, losses[round]});
    }
    if (curve.points.size() == 1) curve.style = Series::Style::dots;
    for (const PlotPoint& end : {curve.points.front(), curve.points.back()}) {
      target.points.push_back({end.x, findings.request.target_loss});
    }
  }
  const auto [first, last] = std::ranges::minmax(target.points, {}, &PlotPoint::x);
  target.points = {first, last};
  curves.push_back(std::move(target));
  return plot({.label = "Simulated time", .unit = PlotAxis::Unit::seconds, .logarithmic = true},
              {.label = "Excess loss, as a share of the first",
               .unit = PlotAxis::Unit::plain,
               .logarithmic = true},
              curves) +
         note(
             "DPASGD on a small least-squares problem whose data differ by silo. It is a proxy for "
             "training a real model: compare the designs, and do not read off a training time.");
}

Html access_plot(const Findings& findings,
                 const std::vector<search::overlay::AccessPoint>& access) {
  const search::overlay::DelayModel& model = findings.model;
  double gigabits = 0;
  for (search::overlay::Silo silo = 0; silo < model.size(); ++silo) {
    const auto bits = static_cast<double>(model.conditions().model_size.count) * 8;
    gigabits += bits / model.access(silo) / 1e9 / model.size();
  }
  std::vector<Series> lines;
  for (std::size_t at = 0; at < findings.study.designs.size(); ++at) {
    Series& line = lines.emplace_back(series_for(findings.study.designs[at].design));
    for (const search::overlay::AccessPoint& point : access) {
      line.points.push_back({gigabits * point.factor, point.cycle_times[at]});
    }
  }
  return plot({.label = "Mean access bandwidth, Gb/s",
               .unit = PlotAxis::Unit::plain,
               .logarithmic = true},
              {.label = "Cycle time", .unit = PlotAxis::Unit::seconds, .logarithmic = true},
              lines) +
         note(
             "All access links are scaled together, and each design is made anew for each "
             "bandwidth.");
}

}  // namespace

Html draw_training(const Findings& findings, const OnProgress& progress) {
  SearchOptions search = findings.request.search;
  search.progress = progress;
  return columns(panel("Loss against time", loss_plot(findings)) +
                 panel("Round time against access bandwidth",
                       access_plot(findings, search::overlay::vary_access(
                                                 findings.model, findings.study, search))));
}

// The chosen design's map comes first.
Html draw_maps(const Findings& findings) {
  const SiloMap map{findings.model};
  const std::vector<Assessment>& designs = findings.study.designs;
  Html panels;
  for (std::size_t at = 0; at < designs.size(); ++at) {
    const Assessment& design = designs[(at + designs.size() - 1) % designs.size()];
    panels += panel(fmt::format("{}: {}", search::overlay::design_name(design.design),
                                format_seconds(design.formula.mean)),
                    map.draw(design));
  }
  return note(map.key()) + columns(panels);
}

}  // namespace astra::tools::overlay
