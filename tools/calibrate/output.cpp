#include "tools/calibrate/output.hpp"

#include <algorithm>

#include "tools/html/plot.hpp"
#include "tools/report/report.hpp"
#include "tools/text/layout.hpp"

namespace astra::calibrate {
namespace {

/// The mean errors of some of the sets.
struct Errors {
  double before;
  double after;
  std::optional<double> left_out;
};

Errors errors_of(const Calibration& calibration, std::size_t first, std::size_t count) {
  const auto mean = [&](std::span<const SampleSet> sets) {
    return score_of("", sets.subspan(first, count)).mean;
  };
  return {mean(calibration.before), mean(calibration.after),
          calibration.left_out.empty() ? std::nullopt : std::optional{mean(calibration.left_out)}};
}

std::vector<TableRow> error_rows(const Calibration& calibration) {
  const std::size_t sets = calibration.after.size();
  std::vector<TableRow> rows{
      {"Mean error", "points", "before", "after", calibration.left_out.empty() ? "" : "left out"}};
  const auto add = [&](std::string name, std::size_t points, const Errors& errors) {
    rows.push_back({std::move(name), std::to_string(points), format_share(errors.before),
                    format_share(errors.after),
                    errors.left_out ? format_share(*errors.left_out) : ""});
  };
  std::size_t points = 0;
  for (std::size_t index = 0; index < sets; ++index) {
    const SampleSet& set = calibration.after[index];
    add(set.title(), set.samples.size(), errors_of(calibration, index, 1));
    points += set.samples.size();
  }
  if (sets > 1) add("In all", points, errors_of(calibration, 0, sets));
  return rows;
}

std::vector<TableRow> change_rows(const Calibration& calibration) {
  std::vector<TableRow> rows{{"Constant", "before", "after"}};
  for (const auto& [key, before, after] : calibration.changes) rows.push_back({key, before, after});
  return rows;
}

std::string_view meaning(const Calibration& calibration) {
  return calibration.left_out.empty()
             ? "\"after\" is a fit to these times, and not a prediction."
             : "\"after\" is a fit to these times. \"left out\" predicts each from the others.";
}

Json errors_json(const Errors& errors) {
  Json json{{"mean_error_before", errors.before}, {"mean_error_after", errors.after}};
  if (errors.left_out) json["left_out_error"] = *errors.left_out;
  return json;
}

/// Of the error, since on axes of time a tenth hardly shows.
Html error_panel(const SampleSet& before, const SampleSet& after) {
  const auto series = [](std::string name, SampleSet set, Hue hue) {
    std::ranges::stable_sort(set.samples, {}, &Sample::size);
    Series line{std::move(name), {}, hue};
    line.points.reserve(set.samples.size());
    for (const Sample& sample : set.samples) {
      line.points.push_back(
          {static_cast<double>(sample.size.count), sample.signed_error(sample.predicted)});
    }
    return line;
  };
  return panel(after.title(),
               plot({"Size", PlotAxis::Unit::bytes, true},
                    {"Error of the prediction", PlotAxis::Unit::share, false, true},
                    {series("Before", before, Hue::grey), series("After", after, Hue::blue)}));
}

/// Of runs, each of which is a set of one sample.
Html runs_panel(const Calibration& calibration) {
  const auto series = [](std::string name, std::span<const SampleSet> runs, Hue hue) {
    Series dots{std::move(name), {}, hue, Series::Style::dots};
    dots.points.reserve(runs.size());
    for (const SampleSet& run : runs) {
      const Sample& step = run.samples.front();
      const double error = step.signed_error(step.predicted);
      dots.points.push_back({step.measured, error, run.name + ": " + format_signed_share(error)});
    }
    return dots;
  };
  return panel("Runs", plot({"Measured step", PlotAxis::Unit::seconds, true},
                            {"Error of the prediction", PlotAxis::Unit::share, false, true},
                            {series("Before", calibration.before, Hue::grey),
                             series("After", calibration.after, Hue::blue)}));
}

}  // namespace

std::string summary(const Calibration& calibration, const std::optional<std::string>& written) {
  return fmt::format(
      "{}{}\n\n{}\n{}", format_table(error_rows(calibration), "<>"), meaning(calibration),
      calibration.changes.empty() ? "No constant needs to change.\n"
                                  : format_table(change_rows(calibration), "<>"),
      written ? labelled("Wrote", fmt::format("{0}; use it as --cluster {0}", *written))
              : labelled("Next", "--output FILE writes the fitted cluster"));
}

Json json(const Calibration& calibration) {
  Json body = errors_json(errors_of(calibration, 0, calibration.after.size()));
  body["changes"] = json_list(calibration.changes, [](const Calibration::Change& change) {
    return Json{{"key", change.key}, {"before", change.before}, {"after", change.after}};
  });
  for (std::size_t index = 0; index < calibration.after.size(); ++index) {
    const SampleSet& after = calibration.after[index];
    Json set{{"name", after.title()}};
    set.update(errors_json(errors_of(calibration, index, 1)));
    for (std::size_t point = 0; point < after.samples.size(); ++point) {
      const Sample& sample = after.samples[point];
      Json row{{"measured_ns", 1e9 * sample.measured},
               {"before_ns", 1e9 * calibration.before[index].samples[point].predicted},
               {"after_ns", 1e9 * sample.predicted}};
      if (calibration.curves) row["size_bytes"] = sample.size.count;
      set["points"].push_back(std::move(row));
    }
    body["measurements"].push_back(std::move(set));
  }
  return body;
}

Page page(const Calibration& calibration) {
  Html panels = calibration.curves ? Html{} : runs_panel(calibration);
  for (std::size_t index = 0; calibration.curves && index < calibration.after.size(); ++index) {
    panels += error_panel(calibration.before[index], calibration.after[index]);
  }
  return {
      fmt::format("Calibration of {}", calibration.cluster.name),
      section("Errors", html_table(error_rows(calibration), "<>") + note(meaning(calibration))) +
          section("Before and after", columns(panels)) +
          section("Constants", html_table(change_rows(calibration), "<>"))};
}

}  // namespace astra::calibrate
