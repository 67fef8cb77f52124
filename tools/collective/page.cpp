#include "tools/collective/page.hpp"

#include "tools/html/plot.hpp"

namespace astra {

Page collective_page(std::string_view summary, const CollectiveTimings& timings) {
  Series bus{"", {}, Hue::blue};
  Series time{"Simulated", {}, Hue::blue};
  Series bound{"Lower bound", {}, Hue::grey, Series::Style::dashes};
  for (const CollectiveTiming& row : timings.rows) {
    const auto size = static_cast<double>(row.size.count);
    bus.points.push_back({size, row.bus_bandwidth / 1e9});
    time.points.push_back({size, to_seconds(row.time), row.use.algorithm});
    bound.points.push_back({size, to_seconds(row.bound)});
  }
  const PlotAxis sizes{"Size", PlotAxis::Unit::bytes, true};
  const Html curves =
      panel("Bus bandwidth", plot(sizes, {.label = "GB/s", .from_zero = true}, {bus})) +
      panel("Time", plot(sizes, {"Time", PlotAxis::Unit::seconds, true}, {bound, time}));
  const std::string_view title = summary.substr(0, summary.find('\n'));
  return {std::string{title},
          section("Against size", timings.rows.size() > 1 ? columns(curves) : Html{}) +
              section("Figures", html("<pre>{}</pre>\n", summary.substr(title.size())))};
}

}  // namespace astra
