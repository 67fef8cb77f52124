#include "tools/bandwidth/report.hpp"
#include "tools/html/plot.hpp"

namespace astra::tools::bandwidth {

using search::bandwidth::Allocation;

namespace {

/// The time of each budget against its cost, or without prices against its total bandwidth.
Html time_curve(std::span<const Allocation> allocations) {
  const Allocation& last = allocations.back();
  std::vector<Series> series{{"equal split", {}, Hue::grey}, {"optimum", {}, Hue::blue}};
  if (last.refined) series.push_back({"refined", {}, Hue::green});
  for (const Allocation& allocation : allocations) {
    const std::array designs{&allocation.equal, &allocation.optimum, &allocation.best()};
    for (std::size_t index = 0; index < series.size(); ++index) {
      const search::bandwidth::Design& design = *designs[index];
      series[index].points.push_back(
          {design.dollars.value_or(design.total()), design.nanoseconds() / 1e9,
           fmt::format("Budget {}: {}{}", search::bandwidth::to_string(*allocation.budget),
                       unit::time.format(design.nanoseconds()),
                       design.dollars ? ", " + unit::dollars.format(*design.dollars) : "")});
    }
  }
  return panel(
      last.equal.dollars ? "Time against cost" : "Time against bandwidth",
      plot(last.equal.dollars ? PlotAxis{"Cost", PlotAxis::Unit::dollars}
                              : PlotAxis{"GB/s for each NPU"},
           {last.refined ? "Simulated time" : "Time by the formula", PlotAxis::Unit::seconds},
           series));
}

Html split_curves(const search::bandwidth::Problem& problem,
                  std::span<const Allocation> allocations) {
  const search::bandwidth::Quantity most = *allocations.back().budget;
  const bool in_dollars = most.unit == search::bandwidth::Quantity::Unit::dollars;
  std::vector<Series> series;
  series.reserve(problem.size());
  for (std::size_t index = 0; index < problem.size(); ++index) {
    series.push_back({problem.label(index), {}, nth_hue(index)});
    for (const Allocation& allocation : allocations) {
      series.back().points.push_back({allocation.budget->value, allocation.best().split[index]});
    }
  }
  return panel(
      "Where the bandwidth goes",
      plot(in_dollars ? PlotAxis{"Budget", PlotAxis::Unit::dollars} : PlotAxis{"Budget, in GB/s"},
           {.label = "GB/s for each NPU", .from_zero = true}, series));
}

}  // namespace

Html draw_split(const search::bandwidth::Study& study, const std::vector<Allocation>& all) {
  const search::bandwidth::Split& split = all.back().best().split;
  std::vector<Bar> bars;
  bars.reserve(split.size());
  for (std::size_t index = 0; index < split.size(); ++index) {
    bars.push_back({study.problem.label(index), split[index], unit::rate.format(split[index]),
                    nth_hue(index)});
  }
  return bar_chart(bars);
}

Html draw_budgets(const search::bandwidth::Study& study, const std::vector<Allocation>& all) {
  return columns(time_curve(all) + split_curves(study.problem, all));
}

}  // namespace astra::tools::bandwidth
