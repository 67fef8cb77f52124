#include "tools/calibrate/report.hpp"

#include <algorithm>

#include "tools/html/plot.hpp"
#include "tools/report/report.hpp"

namespace astra::tools::calibrate {

using validation::Calibration;
using validation::Sample;
using validation::SampleSet;

namespace {

/// The mean errors of some of the sets.
Facts error_facts(const Calibration& calibration, std::size_t first, std::size_t count) {
  const auto mean = [&](std::span<const SampleSet> sets) {
    return sets.empty() ? Datum{}
                        : Datum(validation::score_of("", sets.subspan(first, count)).mean);
  };
  return {{"mean_error_before", "before", mean(calibration.before), unit::share},
          {"mean_error_after", "after", mean(calibration.after), unit::share},
          {"left_out_error", "leave-one-out", mean(calibration.leave_one_out), unit::share}};
}

Facts measurement_facts(const Calibration& calibration, std::size_t set) {
  const SampleSet& after = calibration.after[set];
  Rows points;
  for (const Sample& sample : after.samples) {
    const Sample& before = calibration.before[set].samples[points.size()];
    points.push_back({{"measured_ns", "measured", 1e9 * sample.measured},
                      {"before_ns", "predicted before", 1e9 * before.predicted},
                      {"after_ns", "predicted after", 1e9 * sample.predicted},
                      {"size_bytes", "size", only_if(calibration.curves, sample.size)}});
  }
  return Facts{{"name", "measurement", after.title()}, {"count", "points", points.size()}} +
         error_facts(calibration, set, 1) + Facts{{"points", "its points", points}};
}

/// Plots a curve's error before and after the fit, since on axes of time a tenth hardly shows.
Html error_panel(const SampleSet& before, const SampleSet& after) {
  const auto series = [](std::string name, SampleSet set, Hue hue) {
    std::ranges::stable_sort(set.samples, {}, &Sample::size);
    Series line{.name = std::move(name), .hue = hue};
    line.points.reserve(set.samples.size());
    for (const Sample& sample : set.samples) {
      line.points.push_back(
          {static_cast<double>(sample.size.count), sample.signed_error(sample.predicted)});
    }
    return line;
  };
  return panel(
      after.title(),
      plot({.label = "Size", .unit = PlotAxis::Unit::bytes, .logarithmic = true},
           {.label = "Error of the prediction", .unit = PlotAxis::Unit::share, .from_zero = true},
           {series("Before", before, Hue::grey), series("After", after, Hue::blue)}));
}

/// Plots the errors of training runs, each of which is a set of one sample.
Html runs_panel(const Calibration& calibration) {
  const auto series = [](std::string name, std::span<const SampleSet> runs, Hue hue) {
    Series dots{.name = std::move(name), .hue = hue, .style = Series::Style::dots};
    dots.points.reserve(runs.size());
    for (const SampleSet& run : runs) {
      const Sample& step = run.samples.front();
      const double error = step.signed_error(step.predicted);
      dots.points.push_back({step.measured, error, run.name + ": " + format_signed_share(error)});
    }
    return dots;
  };
  return panel(
      "Runs",
      plot({.label = "Measured step", .unit = PlotAxis::Unit::seconds, .logarithmic = true},
           {.label = "Error of the prediction", .unit = PlotAxis::Unit::share, .from_zero = true},
           {series("Before", calibration.before, Hue::grey),
            series("After", calibration.after, Hue::blue)}));
}

Html draw_errors(const Calibration& calibration) {
  Html panels = calibration.curves ? Html{} : runs_panel(calibration);
  for (std::size_t index = 0; calibration.curves && index < calibration.after.size(); ++index) {
    panels += error_panel(calibration.before[index], calibration.after[index]);
  }
  return columns(panels);
}

}  // namespace

Report calibration_report(const std::shared_ptr<const Calibration>& calibration,
                          const std::optional<std::string>& written, bool is_recommended) {
  const std::size_t sets = calibration->after.size();
  Rows rows;
  std::size_t points = 0;
  for (const SampleSet& set : calibration->after) {
    rows.push_back(measurement_facts(*calibration, rows.size()));
    points += set.samples.size();
  }
  const auto change = [](const Calibration::Change& one) {
    return Facts{{"key", "constant", one.key},
                 {"before", "before", one.before, unit::number},
                 {"after", "after", one.after, unit::number}};
  };
  const Facts errors = error_facts(*calibration, 0, sets);
  Report report{
      .title = "Calibration of " + calibration->cluster.name,
      .facts = errors + Facts{{"changes", "constants", each(calibration->changes, change)},
                              {"measurements", "measurements", rows}}};
  if (sets > 1) rows.push_back(Facts{{"name", "", "In all"}, {"count", "", points}} + errors);
  report.show(rows, {.title = "Mean error"});
  report.note(
      calibration->leave_one_out.empty()
          ? "\"after\" is a fit to these times, and not a prediction."
          : "\"after\" is a fit to these times. \"leave-one-out\" predicts each from the others.");
  report.show("changes");
  if (calibration->changes.empty()) report.note("No constant needs to change.");
  if (written) {
    report.line("Wrote", "{}{}", *written,
                is_recommended ? "; use it as --cluster " + *written
                               : ", which predicts worse than the cluster that you have");
  } else if (is_recommended) {
    report.next("--output FILE writes the fitted cluster");
  }
  report.draw("Before and after", drawing_of(draw_errors, calibration));
  return report;
}

}  // namespace astra::tools::calibrate
