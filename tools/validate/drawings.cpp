#include <algorithm>
#include <limits>

#include "tools/html/plot.hpp"
#include "tools/validate/report.hpp"

namespace astra::tools::validate {

using validation::Comparison;
using validation::Sample;
using validation::SampleSet;

namespace {

PlotAxis value_axis(const Comparison& comparison, std::string label) {
  using enum Comparison::Quantity;
  const PlotAxis::Unit unit = comparison.quantity == seconds ? PlotAxis::Unit::seconds
                              : comparison.quantity == bytes ? PlotAxis::Unit::bytes
                                                             : PlotAxis::Unit::plain;
  return {
      .label = std::move(label), .unit = unit, .logarithmic = comparison.quantity != relative_time};
}

Html curve_panel(const Comparison& comparison, SampleSet curve) {
  std::ranges::stable_sort(curve.samples, {}, &Sample::size);
  Series measured{.name = "Measured", .hue = Hue::orange, .style = Series::Style::dots};
  Series predicted{.name = "astra", .hue = Hue::blue, .style = Series::Style::line};
  Series peer{.name = comparison.peer, .hue = Hue::grey, .style = Series::Style::dashes};
  for (const Sample& sample : curve.samples) {
    const auto size = static_cast<double>(sample.size.count);
    measured.points.push_back({size, sample.measured});
    predicted.points.push_back({size, sample.predicted});
    if (sample.peer) peer.points.push_back({size, *sample.peer});
  }
  if (peer.points.empty()) peer.name.clear();
  const bool relative = comparison.quantity == Comparison::Quantity::relative_time;
  return panel(fmt::format("{}: {}{}{}", curve.name,
                           format_share(validation::score_of(curve.name, curve.samples).mean),
                           curve.remark.empty() ? "" : ", ", curve.remark),
               plot({.label = "Size", .unit = PlotAxis::Unit::bytes, .logarithmic = !relative},
                    value_axis(comparison, relative ? "Relative time" : "Time"),
                    {peer, predicted, measured}));
}

Html run_panels(const Comparison& comparison) {
  std::vector<Series> values{{.name = "Exact", .hue = Hue::grey, .style = Series::Style::dashes}};
  std::vector<Series> errors = values;
  double least = std::numeric_limits<double>::infinity();
  double most = 0;
  // Where hues would repeat, a legend of the families could not be read: the tips name the runs.
  const bool by_family = comparison.sets.size() <= static_cast<std::size_t>(Hue::grey) + 1;
  for (const SampleSet& family : comparison.sets) {
    if (by_family || values.size() == 1) {
      const Series dots{.name = by_family ? family.name : "Runs",
                        .hue = nth_hue(values.size() - 1),
                        .style = Series::Style::dots};
      values.push_back(dots);
      errors.push_back(dots);
    }
    for (const Sample& run : family.samples) {
      const double error = run.signed_error(run.predicted);
      const std::string tip = run.name + ": " + format_signed_share(error);
      values.back().points.push_back({run.measured, run.predicted, tip});
      errors.back().points.push_back({run.measured, error, tip});
      least = std::min(least, run.measured);
      most = std::max(most, run.measured);
    }
  }
  values.front().points = {{least, least}, {most, most}};
  errors.front().points = {{least, 0}, {most, 0}};
  const PlotAxis measured = value_axis(comparison, "Measured");
  return panel("Predicted against measured",
               plot(measured, value_axis(comparison, "Predicted"), values)) +
         panel("Error", plot(measured, {"Error of the prediction", PlotAxis::Unit::share}, errors));
}

}  // namespace

Html draw_comparison(const Comparison& comparison) {
  if (!comparison.curves) return columns(run_panels(comparison));
  Html panels;
  for (const SampleSet& curve : comparison.sets) panels += curve_panel(comparison, curve);
  return columns(panels);
}

}  // namespace astra::tools::validate
