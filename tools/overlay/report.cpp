#include <fmt/core.h>

#include "tools/html/plot.hpp"
#include "tools/overlay/findings.hpp"
#include "tools/overlay/map.hpp"

namespace astra::overlay {
namespace {

/// A design looks the same in every plot. The two forms of MATCHA share a hue.
Series series_for(Design design) {
  constexpr auto kHues = std::to_array({Hue::grey, Hue::green, Hue::purple, Hue::blue, Hue::orange,
                                        Hue::orange, Hue::red, Hue::red});
  return {std::string{design_name(design)},
          {},
          kHues[index_of(design)],
          design == Design::matcha_plus ? Series::Style::dashes : Series::Style::line};
}

Html overlay_tiles(const Findings& findings) {
  const Study& study = findings.study;
  const Assessment& chosen = study.chosen();
  const auto over_star = [](double star, double time) {
    return fmt::format("{:.2f} times as fast as the star", star / time);
  };
  const std::optional<double> gap = study.optimality_gap();
  const std::optional<double> time = chosen.time_to_target();
  const Html answer =
      html(R"(<p class="answer">The round is set by {}.</p>)", describe_limit(findings));
  return answer + tiles(std::to_array<Tile>({
                      {fmt::format("Cycle time of {}", design_name(chosen.design)),
                       format_seconds(chosen.formula.mean),
                       over_star(study.star().formula.mean, chosen.formula.mean)},
                      {"Lower bound", format_seconds(study.lower_bound),
                       gap ? "a gap of " + format_share(*gap) : "for fixed overlays"},
                      {"Simulated round", format_seconds(chosen.simulated_round),
                       over_star(study.star().simulated_round, chosen.simulated_round)},
                      {"Time to the target", time ? format_seconds(*time) : "not reached",
                       time ? counted(*chosen.training.rounds_to_target, "round") : ""},
                  }));
}

/// The chosen design comes first.
Html overlay_maps(const Findings& findings) {
  const SiloMap map{findings.model};
  const std::vector<Assessment>& designs = findings.study.designs;
  Html panels;
  for (std::size_t at = 0; at < designs.size(); ++at) {
    const Assessment& design = designs[(at + designs.size() - 1) % designs.size()];
    panels += panel(
        fmt::format("{}: {}", design_name(design.design), format_seconds(design.formula.mean)),
        map.draw(design));
  }
  return note(map.key()) + columns(panels);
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
  return plot({"Simulated time", PlotAxis::Unit::seconds, true},
              {"Excess loss, as a share of the first", PlotAxis::Unit::plain, true}, curves) +
         note(
             "DPASGD on a small least-squares problem whose data differ by silo. It stands in for "
             "training a real model: compare the designs, and do not read off a training time.");
}

Html access_plot(const Findings& findings, const std::vector<AccessPoint>& access) {
  const DelayModel& model = findings.model;
  double gigabits = 0;
  for (Silo silo = 0; silo < model.size(); ++silo) {
    const auto bits = static_cast<double>(model.conditions().model_size.count) * 8;
    gigabits += bits / model.access(silo) / 1e9 / model.size();
  }
  std::vector<Series> lines;
  for (std::size_t at = 0; at < findings.study.designs.size(); ++at) {
    Series& line = lines.emplace_back(series_for(findings.study.designs[at].design));
    for (const AccessPoint& point : access) {
      line.points.push_back({gigabits * point.factor, point.cycle_times[at]});
    }
  }
  return plot({"Mean access bandwidth, Gb/s", PlotAxis::Unit::plain, true},
              {"Cycle time", PlotAxis::Unit::seconds, true}, lines) +
         note(
             "All access links are scaled together, and each design is made anew for each "
             "bandwidth.");
}

}  // namespace

Page overlay_page(const Findings& findings, const std::vector<AccessPoint>& access) {
  std::vector<TableRow> facts{{"", ""}};
  std::ranges::move(setting_rows(findings.model), std::back_inserter(facts));
  std::ranges::move(verdict_rows(findings), std::back_inserter(facts));
  return {"Overlays for the " + describe_silos(findings.model.network()),
          overlay_tiles(findings) +
              section("Designs", html_table(design_rows(findings), "<>") +
                                     note(design_key(findings)) + html_table(facts, "<")) +
              section("Training and bandwidth",
                      columns(panel("Loss against time", loss_plot(findings)) +
                              panel("Round time against access bandwidth",
                                    access_plot(findings, access)))) +
              section("Who sends to whom", overlay_maps(findings))};
}

}  // namespace astra::overlay
