#include "tools/explain/report/packets_view.hpp"

#include "tools/html/plot.hpp"

namespace astra::tools {

using backends::NetworkCounters;

namespace {

constexpr std::size_t kQueuesPlotted = 5;

Html queue_plot(const NetworkCounters& counters) {
  std::vector<Series> series;
  for (const backends::LinkCounters* link : congested_links(counters, kQueuesPlotted)) {
    if (link->queue_bytes.empty()) continue;
    Series line{link_name(*link), {}, nth_hue(series.size()), Series::Style::steps};
    for (std::size_t slice = 0; slice <= link->queue_bytes.size(); ++slice) {
      line.points.push_back({to_seconds(counters.slice) * static_cast<double>(slice),
                             slice < link->queue_bytes.size() ? link->queue_bytes[slice] : 0});
    }
    series.push_back(std::move(line));
  }
  if (series.empty()) return {};
  return plot({.label = "Time", .unit = PlotAxis::Unit::seconds, .from_zero = true},
              {.label = "Queue", .unit = PlotAxis::Unit::bytes, .from_zero = true}, series);
}

Html flow_time_bars(const NetworkCounters& counters) {
  std::vector<Bar> bars;
  for (std::size_t index = 0; index < backends::kFlowPercentiles.size(); ++index) {
    const Time time = counters.flow_times[index];
    const int percentile = backends::kFlowPercentiles[index];
    bars.push_back({percentile == 100 ? "Longest" : fmt::format("{}th percentile", percentile),
                    to_seconds(time), format_time(time)});
  }
  return bar_chart(bars);
}

Html packet_panels(const NetworkCounters& counters) {
  return columns(panel("Flow times", flow_time_bars(counters)) +
                 panel("The deepest queues", queue_plot(counters)));
}

}  // namespace

void draw_packets(Report& report, const simulation::Settings& settings,
                  const std::shared_ptr<const NetworkCounters>& counters) {
  if (!counters || counters->flow_count == 0) return;
  std::vector<Tile> figures{{report.at("packets.flows"), describe_transport(settings)}};
  for (const char* path :
       {"packets.deepest_queue_bytes", "packets.marks", "packets.trims", "packets.pauses"}) {
    figures.push_back({report.at(path)});
  }
  report.draw("Packets", [figures, counters](const OnProgress&) {
    return html_tiles(figures) + packet_panels(*counters);
  });
}

}  // namespace astra::tools
