#include "tools/bandwidth/output.hpp"
#include "tools/bandwidth/tables.hpp"
#include "tools/html/plot.hpp"

namespace astra::bandwidth {
namespace {

Html headline(const Allocation& allocation) {
  const Design& best = allocation.best();
  const Design& equal = allocation.equal;
  std::vector<Tile> figures{
      {"Time", format_nanoseconds(best.nanoseconds()),
       best.simulated_ns ? "simulated" : "by the formula"},
      {"Speed-up", format_ratio(best.speedup_over(equal)), "over the equal split"}};
  if (best.dollars) {
    figures.push_back(
        {"Cost", format_price(*best.dollars), format_price(*equal.dollars) + " split equally"});
  }
  if (const auto gain = best.gain_over(equal)) {
    figures.push_back({"Performance per cost", format_ratio(*gain), "over the equal split"});
  }
  return tiles(figures);
}

Html split_bars(const Problem& problem, const Split& split) {
  std::vector<Bar> bars;
  bars.reserve(split.size());
  for (std::size_t index = 0; index < split.size(); ++index) {
    bars.push_back(
        {problem.label(index), split[index], format_rate(split[index]) + " GB/s", nth_hue(index)});
  }
  return bar_chart(bars);
}

/// Against cost, or without prices against the total bandwidth.
Html time_curve(std::span<const Allocation> allocations) {
  const Allocation& last = allocations.back();
  std::vector<Series> series{{"equal split", {}, Hue::grey}, {"optimum", {}, Hue::blue}};
  if (last.refined) series.push_back({"refined", {}, Hue::green});
  for (const Allocation& allocation : allocations) {
    const std::array designs{&allocation.equal, &allocation.optimum, &allocation.best()};
    for (std::size_t index = 0; index < series.size(); ++index) {
      const Design& design = *designs[index];
      series[index].points.push_back(
          {design.dollars.value_or(design.total()), design.nanoseconds() / 1e9,
           fmt::format("Budget {}: {}{}", to_string(*allocation.budget),
                       format_nanoseconds(design.nanoseconds()),
                       design.dollars ? ", " + format_price(*design.dollars) : "")});
    }
  }
  return panel(
      last.equal.dollars ? "Time against cost" : "Time against bandwidth",
      plot(last.equal.dollars ? PlotAxis{"Cost", PlotAxis::Unit::dollars}
                              : PlotAxis{"GB/s for each NPU"},
           {last.refined ? "Simulated time" : "Time by the formula", PlotAxis::Unit::seconds},
           series));
}

Html split_curves(const Problem& problem, std::span<const Allocation> allocations) {
  const Quantity most = *allocations.back().budget;
  const bool in_dollars = most.unit == Quantity::Unit::dollars;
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

Page page_of(const Study& study, std::span<const Allocation> allocations) {
  const Allocation& last = allocations.back();
  const std::string budget = last.budget ? ", at a budget of " + to_string(*last.budget) : "";
  Html body = note(fmt::format("Goal: {}{}.", describe_goal(study), budget)) + headline(last);
  if (allocations.size() > 1) {
    body +=
        section("Budgets",
                columns(time_curve(allocations) + split_curves(study.problem, allocations)) +
                    panel("The best split for each", html_table(budget_table(allocations), ">")));
  }
  Html remarks = note(fmt::format("Proof: {}.", describe_proof(last)));
  if (last.refined) remarks += note(describe_refinement(study, last) + '.');
  body += section(
      "The split" + budget,
      split_bars(study.problem, last.best().split) +
          panel("Beside the others", html_table(design_table(study, last), "<>") + remarks));
  body += section("What limits it",
                  columns(panel("Communication", html_table(phase_table(study, last), "<><")) +
                          panel("Limits", html_table(constraint_table(last), "<"))));
  return {"Bandwidth for " + describe_study(study), body};
}

}  // namespace astra::bandwidth
