#include <algorithm>
#include <cmath>
#include <span>
#include <vector>

#include "simulation/forecast/interval.hpp"
#include "tools/forecast/report.hpp"
#include "tools/html/plot.hpp"

namespace astra::tools {
namespace {

using simulation::forecast::Forecast;
using simulation::forecast::kDay;
using simulation::forecast::RunOutcome;
using simulation::forecast::WorkAtTime;

constexpr std::size_t kMostCurvePoints = 300;

/// The points of some evenly chosen items, with the first and the last.
template <typename Item>
std::vector<PlotPoint> thinned_points(std::span<const Item> items, const auto& point_of) {
  std::vector<PlotPoint> points;
  const std::size_t count = std::min(items.size(), kMostCurvePoints);
  points.reserve(count);
  for (std::size_t at = 0; at < count; ++at) {
    const std::size_t index = at * (items.size() - 1) / std::max<std::size_t>(count - 1, 1);
    points.push_back(point_of(items[index], index));
  }
  return points;
}

/// A line for each run that has its progress. `height` gives the height of a corner.
std::vector<Series> progress_lines(const simulation::forecast::Forecast& answer,
                                   const auto& height) {
  std::vector<Series> series;
  for (const simulation::forecast::RunOutcome& run : answer.runs) {
    if (run.progress.empty()) break;
    const auto point_of = [&](const simulation::forecast::WorkAtTime& corner, std::size_t) {
      return PlotPoint{corner.seconds / simulation::forecast::kDay, height(corner)};
    };
    series.push_back(
        {"", thinned_points(std::span{run.progress}, point_of), Hue::blue, Series::Style::line});
  }
  series.front().name = counted(std::ssize(series), "run");
  return series;
}

Html spread_plot(const simulation::forecast::Forecast& answer) {
  const bool has_fixed_length =
      answer.days.p5 == answer.days.p95 && answer.model.work == simulation::forecast::kNever;
  std::vector values = each(answer.runs, [&](const simulation::forecast::RunOutcome& run) {
    return has_fixed_length ? run.goodput() : run.seconds / simulation::forecast::kDay;
  });
  std::ranges::sort(values);
  const auto point_of = [&](double value, std::size_t index) {
    return PlotPoint{value, static_cast<double>(index + 1) / static_cast<double>(values.size())};
  };
  const std::vector<Series> series{{"", thinned_points(std::span<const double>{values}, point_of),
                                    Hue::blue,
                                    values.size() > 1 ? Series::Style::line : Series::Style::dots}};
  const PlotAxis up{.label = "Share of the runs", .unit = PlotAxis::Unit::share, .from_zero = true};
  if (has_fixed_length) {
    return panel("Runs with at most this goodput",
                 plot({.label = "Goodput", .unit = PlotAxis::Unit::share}, up, series));
  }
  return panel("Runs that have finished by then", plot({.label = "Days"}, up, series));
}

Html interval_plot(const simulation::forecast::RunModel& model) {
  if (model.failure_rate() == 0) return {};
  const auto point_at = [&](double interval) {
    return PlotPoint{interval / 60, simulation::forecast::steady_goodput(model, interval)};
  };
  const double best = simulation::forecast::best_interval(model);
  const double from =
      std::max(simulation::forecast::shortest_interval(model), std::min(best, model.interval) / 10);
  const double to = std::max(20 * best, 2 * model.interval);
  constexpr int kSteps = 60;
  Series curve{.style = Series::Style::line};
  for (int step = 0; step <= kSteps; ++step) {
    curve.points.push_back(point_at(from * std::pow(to / from, 1.0 * step / kSteps)));
  }
  const Series chosen{"As forecast", {point_at(model.interval)}, Hue::orange, Series::Style::dots};
  return panel("Goodput by the checkpoint interval",
               plot({.label = "Minutes between checkpoints", .logarithmic = true},
                    {.label = "Goodput", .unit = PlotAxis::Unit::share}, {curve, chosen}) +
                   note("This counts failures, checkpoints and restarts alone."));
}

}  // namespace

Html draw_run_progress(const simulation::forecast::Forecast& answer) {
  const PlotAxis days{.label = "Days", .from_zero = true};
  const double tokens = tokens_of_a_step(answer);
  const double scale = std::max(tokens, 1.0) / answer.model.step;
  std::vector done = progress_lines(
      answer, [&](simulation::forecast::WorkAtTime corner) { return corner.work * scale; });
  const double end = std::min(answer.model.seconds, answer.model.work);
  done.push_back({"With nothing lost",
                  {{0, 0}, {end / simulation::forecast::kDay, end * scale}},
                  Hue::grey,
                  Series::Style::dashes});
  const std::vector behind = progress_lines(answer, [](simulation::forecast::WorkAtTime corner) {
    return (corner.seconds - corner.work) / 3600;
  });
  return columns(
      panel("Work that is kept",
            plot(days, {.label = tokens > 0 ? "Tokens" : "Steps", .from_zero = true}, done)) +
      panel("Time lost so far", plot(days, {.label = "Hours", .from_zero = true}, behind)));
}

Html draw_run_spread(const simulation::forecast::Forecast& answer) {
  return columns(spread_plot(answer) + interval_plot(answer.model));
}

Html draw_run_losses(const simulation::forecast::Forecast& answer) {
  std::vector<Bar> bars;
  for (const auto& [name, loss] : simulation::forecast::kLosses) {
    const double share = answer.lost[index_of(loss)];
    if (share < kLeastShownLoss) continue;
    bars.push_back(
        {std::string{loss_label(loss)}, share, fmt::format("{:.2f}%", 100 * share), Hue::orange});
  }
  std::ranges::stable_sort(bars, std::greater{}, &Bar::value);
  return bars.empty() ? Html{} : bar_chart(bars);
}

}  // namespace astra::tools
