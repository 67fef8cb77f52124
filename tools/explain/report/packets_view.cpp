#include "tools/explain/report/packets_view.hpp"

#include "tools/html/plot.hpp"

namespace astra {
namespace {

constexpr std::size_t kQueuesPlotted = 5;
constexpr std::size_t kPacketRowsReported = 10;

Html queue_plot(const NetworkCounters& counters) {
  std::vector<Series> series;
  for (const LinkCounters* link : congested_links(counters, kQueuesPlotted)) {
    if (link->queue_bytes.empty()) continue;
    Series line{link_name(*link), {}, nth_hue(series.size()), Series::Style::steps};
    for (std::size_t slice = 0; slice <= link->queue_bytes.size(); ++slice) {
      line.points.push_back({to_seconds(counters.slice) * static_cast<double>(slice),
                             slice < link->queue_bytes.size() ? link->queue_bytes[slice] : 0});
    }
    series.push_back(std::move(line));
  }
  if (series.empty()) return {};
  return plot({"Time", PlotAxis::Unit::seconds, false, true},
              {"Queue", PlotAxis::Unit::bytes, false, true}, series);
}

Html flow_time_bars(const NetworkCounters& counters) {
  std::vector<Bar> bars;
  for (std::size_t index = 0; index < kFlowPercentiles.size(); ++index) {
    const Time time = counters.flow_times[index];
    const int percentile = kFlowPercentiles[index];
    bars.push_back({percentile == 100 ? "Longest" : fmt::format("{}th percentile", percentile),
                    to_seconds(time), format_time(time)});
  }
  return bar_chart(bars);
}

}  // namespace

Html packets_view(const Settings& settings, const NetworkCounters* counters, ClassMeaning meaning) {
  if (counters == nullptr || counters->flow_count == 0) return {};
  const LinkCounters all = all_links(*counters);
  const std::vector<Tile> figures{
      {"Flows", format_count(counters->flow_count), describe_transport(settings)},
      {"Deepest queue", format_size(all.deepest_queue)},
      {"Marks", format_count(all.marks)},
      {"Trims", format_count(all.trims)},
      {"Pauses", format_count(all.pauses)}};
  const Html waits = html_table(interference_rows(*counters, meaning, kPacketRowsReported), "<<<>");
  return tiles(figures) +
         columns(panel("Flow times", flow_time_bars(*counters)) +
                 panel("The deepest queues", queue_plot(*counters))) +
         html_table(congestion_rows(*counters, kPacketRowsReported), "<>") + waits +
         (waits.markup.empty()
              ? Html{}
              : note("The wait is the mean over all of a class's packets, from samples of the "
                     "queues. A wait in a paused port is charged to the queue that caused the "
                     "pause."));
}

}  // namespace astra
