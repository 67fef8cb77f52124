#include "tools/sweep/charts.hpp"

#include <algorithm>
#include <cmath>

#include "search/sweep/values.hpp"
#include "tools/html/plot.hpp"
#include "tools/sweep/columns.hpp"

namespace astra::tools::sweep {

using search::sweep::Amount;
using search::sweep::Crossing;
using search::sweep::Design;
using search::sweep::Digest;
using search::sweep::Factor;
using search::sweep::Goal;
using search::sweep::Slices;

namespace {

constexpr std::size_t kMostSeries = 6;
constexpr std::size_t kMostChartsOfFactor = 2;
constexpr std::size_t kMostLabelledTicks = 8;
constexpr std::size_t kMostDots = 32;
constexpr std::size_t kMostBars = 24;
constexpr std::size_t kMostLabelledPoints = 24;
constexpr std::size_t kMostHeatRows = 16;
constexpr std::size_t kMostHeatColumns = 12;
constexpr std::size_t kMostHeatColumnsInPanel = 6;
constexpr double kLogarithmicSpan = 20;  ///< Values that span this factor get a logarithmic scale.

/// Up to `most` of the indices below `count`, evenly spread, with both ends.
std::vector<std::size_t> spread(std::size_t count, std::size_t most) {
  std::vector<std::size_t> picks(std::min(count, most));
  for (std::size_t at = 1; at < picks.size(); ++at)
    picks[at] = at * (count - 1) / (picks.size() - 1);
  return picks;
}

struct Extent {
  double least = HUGE_VAL;
  double most = -HUGE_VAL;

  void include(double value) {
    least = std::min(least, value);
    most = std::max(most, value);
  }
  [[nodiscard]] bool is_wide() const { return least > 0 && most >= kLogarithmicSpan * least; }
  /// Where the value lies in the extent, from 0 to 1.
  [[nodiscard]] double place(double value) const {
    if (most == least) return 0;
    return is_wide() ? std::log(value / least) / std::log(most / least)
                     : (value - least) / (most - least);
  }
};

/// An axis, and where values lie on it.
struct Placing {
  PlotAxis axis;
  std::vector<double> places;  ///< By level.
};

/// Places a factor's values on an axis; nothing unless they are all amounts of one kind.
std::optional<Placing> place_levels(const Factor& factor) {
  const std::optional<Amount> first = Amount::read(factor.levels.front());
  if (!first) return std::nullopt;
  Placing placing{{short_name(factor.name)}};
  std::string unit = first->unit;
  if (!unit.empty() && first->in("B")) {
    unit = "B";
    placing.axis.unit = PlotAxis::Unit::bytes;
  } else if (!unit.empty()) {
    placing.axis.label += fmt::format(" ({})", unit);
  }
  for (const std::string& level : factor.levels) {
    const std::optional<Amount> amount = Amount::read(level);
    const std::optional<double> number = amount ? amount->in(unit) : std::nullopt;
    if (!number) return std::nullopt;
    placing.places.push_back(*number);
  }
  std::vector<double> sorted = placing.places;
  std::ranges::sort(sorted);
  // Values that multiply lie mostly in the lower part of their span.
  const double median = sorted[(sorted.size() - 1) / 2];
  placing.axis.logarithmic = sorted.front() > 0 && sorted.size() > 2 &&
                             median - sorted.front() < 0.4 * (sorted.back() - sorted.front());
  const auto breaks_pattern = [&](double one, double next) {
    return std::abs((next / one) - (sorted[1] / sorted[0])) > 1e-9;
  };
  const bool is_even =
      sorted.size() == 2 || (placing.axis.logarithmic &&
                             std::ranges::adjacent_find(sorted, breaks_pattern) == sorted.end());
  if (!is_even || sorted.size() > kMostLabelledTicks) return placing;

  // A few evenly spaced values are best read from ticks of their own.
  placing.axis = {.label = short_name(factor.name), .categories = factor.levels};
  for (std::size_t level = 0; level < sorted.size(); ++level) {
    const auto rank = std::ranges::lower_bound(sorted, placing.places[level]) - sorted.begin();
    placing.axis.categories[static_cast<std::size_t>(rank)] = factor.levels[level];
    placing.places[level] = static_cast<double>(rank);
  }
  return placing;
}

PlotAxis result_axis(std::string_view column, const Extent& extent) {
  using enum PlotAxis::Unit;
  const PlotAxis::Unit unit = column.ends_with("_ns")                             ? seconds
                              : column.ends_with("_bytes")                        ? bytes
                              : column.ends_with("_dollars")                      ? dollars
                              : column == "mfu" || column.starts_with("goodput.") ? share
                                                                                  : plain;
  return {unit == plain ? std::string{column} : column_label(column), unit, extent.is_wide()};
}

double plotted(std::string_view column, double value) {
  return column.ends_with("_ns") ? value / 1e9 : value;
}

/// The factors whose values may each have a line along this one. Names come first, since they have
/// no line chart of their own, and then those with few values.
std::vector<const Crossing*> crossings_along(const Slices& slices, std::size_t along) {
  std::vector<const Crossing*> found;
  for (const Crossing& crossing : slices.crossings) {
    const bool has_it = crossing.first == along || crossing.second == along;
    if (crossing.is_grid && has_it) found.push_back(&crossing);
  }
  std::ranges::stable_sort(found, {}, [&](const Crossing* crossing) {
    const Factor& other = slices.factors[crossing->first + crossing->second - along];
    return std::pair{place_levels(other).has_value(), other.levels.size()};
  });
  found.resize(std::min(found.size(), kMostChartsOfFactor));
  return found;
}

/// Puts the factor's name before the first series, so that the key names it once.
void name_first_series(std::vector<Series>& all, const Factor& factor) {
  std::erase_if(all, [](const Series& series) { return series.points.empty(); });
  if (!all.empty()) all.front().name = short_name(factor.name) + ": " + all.front().name;
}

/// The goal along one factor, with a line for each value of the crossing's other factor, or one
/// line if `crossing` is null.
Html line_chart(const Goal& goal, const Slices& slices, std::size_t along, const Placing& placing,
                const Crossing* crossing) {
  const Factor& factor = slices.factors[along];
  std::vector<Series> all;
  Extent extent;
  const auto add_line = [&](const std::string& name, const auto& value_at) {
    Series series{name, {}, nth_hue(all.size())};
    if (factor.levels.size() > kMostDots) series.style = Series::Style::line;
    for (std::size_t level = 0; level < factor.levels.size(); ++level) {
      const std::optional<double> value = value_at(level);
      if (!value) continue;
      extent.include(*value);
      series.points.push_back({placing.places[level], plotted(goal.column, *value),
                               factor.levels[level] + ": " + format_result(goal.column, *value)});
    }
    std::ranges::stable_sort(series.points, {}, &PlotPoint::x);
    all.push_back(std::move(series));
  };
  std::string title = short_name(factor.name);
  if (crossing == nullptr) {
    add_line("", [&](std::size_t level) { return factor.best[level]; });
  } else {
    const Factor& other = slices.factors[crossing->first + crossing->second - along];
    for (const std::size_t line : spread(other.levels.size(), kMostSeries)) {
      add_line(other.levels[line], [&](std::size_t level) {
        return crossing->first == along ? crossing->best[level][line] : crossing->best[line][level];
      });
    }
    name_first_series(all, other);
    title += ", by " + short_name(other.name);
  }
  return panel(title, plot(placing.axis, result_axis(goal.column, extent), all));
}

Html bars_of(const Goal& goal, const Factor& factor) {
  std::vector<Bar> bars;
  for (std::size_t level = 0; level < factor.levels.size(); ++level) {
    const std::optional<double>& value = factor.best[level];
    if (!value) continue;
    bars.push_back(
        {factor.levels[level], std::max(*value, 0.0), format_result(goal.column, *value)});
  }
  std::ranges::stable_sort(
      bars, [&](const Bar& one, const Bar& other) { return goal.prefers(one.value, other.value); });
  if (bars.size() <= kMostBars) return bar_chart(bars);
  return bar_chart(std::span{bars}.first(kMostBars)) +
         note(fmt::format("The best {} of {} values.", kMostBars, bars.size()));
}

Html heat_map(const Goal& goal, const Slices& slices, const Crossing& crossing,
              const Extent& extent) {
  // Names are long, and read best down the side; so do the more numerous values.
  const auto wants_rows = [&](std::size_t factor) {
    return std::pair{!place_levels(slices.factors[factor]), slices.factors[factor].levels.size()};
  };
  const bool is_turned = wants_rows(crossing.second) > wants_rows(crossing.first);
  const Factor& down = slices.factors[is_turned ? crossing.second : crossing.first];
  const Factor& across = slices.factors[is_turned ? crossing.first : crossing.second];
  const std::vector<std::size_t> rows = spread(down.levels.size(), kMostHeatRows);
  const std::vector<std::size_t> columns = spread(across.levels.size(), kMostHeatColumns);
  const auto cell_at = [&](std::size_t row, std::size_t column) {
    return is_turned ? crossing.best[column][row] : crossing.best[row][column];
  };

  Html table = html("<tr><th></th>");
  for (const std::size_t column : columns) table += html("<th>{}</th>", across.levels[column]);
  for (const std::size_t row : rows) {
    table += html("</tr>\n<tr><th>{}</th>", down.levels[row]);
    for (const std::size_t column : columns) {
      const auto value = cell_at(row, column);
      if (!value) {
        table += html("<td>-</td>");
        continue;
      }
      const double badness = goal.highest ? 1 - extent.place(*value) : extent.place(*value);
      table += html(R"(<td class="{}">{}</td>)", HeatScale{}.class_of(badness),
                    format_result(goal.column, *value));
    }
  }
  Html content =
      html("<div class=\"wide\"><table class=\"heat\">\n{}</tr>\n</table></div>\n", table);
  if (rows.size() < down.levels.size() || columns.size() < across.levels.size()) {
    content += note("Evenly spread values are shown; the table has them all.");
  }
  const Html map = panel(
      fmt::format("{} down, {} across", short_name(down.name), short_name(across.name)), content);
  return columns.size() > kMostHeatColumnsInPanel ? html("<div class=\"across\">{}</div>", map)
                                                  : map;
}

/// The factor whose values give the dots their colours: names before amounts.
const Factor* colouring_factor(const Slices& slices) {
  const Factor* chosen = nullptr;
  for (const Factor& factor : slices.factors) {
    if (factor.levels.size() >= kMostSeries) continue;
    if (!place_levels(factor)) return &factor;
    if (chosen == nullptr) chosen = &factor;
  }
  return chosen;
}

}  // namespace

Html factor_charts(const Digest& digest, const Slices& slices) {
  Html panels;
  for (std::size_t at = 0; at < slices.factors.size(); ++at) {
    const Factor& factor = slices.factors[at];
    const std::optional<Placing> placing = place_levels(factor);
    if (!placing) {
      panels += panel(short_name(factor.name), bars_of(digest.goal, factor));
      continue;
    }
    std::vector<const Crossing*> crossings = crossings_along(slices, at);
    if (crossings.empty()) crossings.push_back(nullptr);
    for (const Crossing* crossing : crossings) {
      panels += line_chart(digest.goal, slices, at, *placing, crossing);
    }
  }
  return panels;
}

Html heat_maps(const Digest& digest, const Slices& slices) {
  // One scale for all, so that a pair which hardly matters looks so.
  Extent extent;
  for (const Crossing& crossing : slices.crossings) {
    for (const auto& row : crossing.best) {
      for (const std::optional<double>& value : row) {
        if (value) extent.include(*value);
      }
    }
  }
  Html panels;
  for (const Crossing& crossing : slices.crossings) {
    if (crossing.is_grid) panels += heat_map(digest.goal, slices, crossing, extent);
  }
  return panels;
}

Html cost_chart(const Digest& digest, const Slices& slices) {
  Extent costs;
  Extent times;
  const auto dot_of = [&](const Design& design) {
    costs.include(design.cost_dollars);
    times.include(design.time_ns);
    return PlotPoint{
        design.cost_dollars, design.time_ns / 1e9,
        fmt::format("{}: {} for {}", describe_point(digest.layout.heading, design.values),
                    format_result(search::sweep::kTimeColumn, design.time_ns),
                    format_result(search::sweep::kCostColumn, design.cost_dollars))};
  };
  Series front{"Pareto front", {}, Hue::grey, Series::Style::steps};
  std::vector<Series> all;
  const Factor* colouring = colouring_factor(slices);
  const std::vector<std::string> names =
      colouring ? colouring->levels : std::vector<std::string>(1);
  all.reserve(names.size() + 1);
  for (const std::string& name : names) {
    all.push_back({name, {}, nth_hue(all.size()), Series::Style::dots});
  }
  // A label has the values that the dot's colour does not tell.
  const auto label_of = [&](const Design& design) {
    std::string label;
    for (const Factor& factor : slices.factors) {
      if (&factor == colouring && slices.factors.size() > 1) continue;
      label += fmt::format("{}{}={}", label.empty() ? "" : ", ", short_name(factor.name),
                           design.values[factor.column]);
    }
    return label;
  };
  const auto is_labelled = [&](const Design& design) {
    return slices.designs.size() <= kMostLabelledPoints ||
           (digest.front.size() <= kMostLabelledPoints &&
            std::ranges::count(digest.front, design.point, &Design::point) > 0);
  };
  const auto add_dot = [&](const Design& design) {
    PlotPoint dot = dot_of(design);
    if (is_labelled(design)) dot.label = label_of(design);
    const auto level =
        colouring ? std::ranges::find(names, design.values[colouring->column]) - names.begin() : 0;
    all.at(static_cast<std::size_t>(level)).points.push_back(std::move(dot));
  };
  for (const Design& design : slices.designs) add_dot(design);
  const bool is_sampled = slices.designs.size() < digest.priced;
  for (const std::size_t at : spread(digest.front.size(), 500)) {
    front.points.push_back(dot_of(digest.front[at]));
    if (is_sampled) add_dot(digest.front[at]);
  }
  if (colouring != nullptr) name_first_series(all, *colouring);
  // With one more factor, the dots of a colour lie on a curve.
  if (colouring != nullptr && slices.factors.size() == 2 && !is_sampled) {
    for (Series& series : all) {
      std::ranges::stable_sort(series.points, {}, &PlotPoint::x);
      series.style = Series::Style::line_and_dots;
    }
  }
  all.insert(all.begin(), std::move(front));
  Html chart = plot(result_axis(search::sweep::kCostColumn, costs),
                    result_axis(search::sweep::kTimeColumn, times), all);
  if (is_sampled) chart += note("The front is of all points; the other dots are a sample.");
  return panel("Time and cost of each point", chart);
}

}  // namespace astra::tools::sweep
