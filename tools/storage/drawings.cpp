#include <algorithm>
#include <array>

#include "tools/html/plot.hpp"
#include "tools/storage/report.hpp"

namespace astra::tools::storage {

using simulation::storage::Scenario;
using simulation::storage::StorageResult;
using simulation::storage::TimelinePoint;

namespace {

/// A point of a curve is the mean over several steps, or it would only jump between 0 and 100%.
constexpr std::int64_t kStepsAPoint = 4;
constexpr std::size_t kMostEpochMarks = 20;

/// Charts of the rates at which running totals grow.
class OverTime {
 public:
  explicit OverTime(const StorageResult& result) : result_{result} {
    const std::vector<TimelinePoint>& all = result.timeline;
    const auto most = static_cast<std::size_t>(
        std::clamp<std::int64_t>(result.total.steps / kStepsAPoint, 32, 128));
    const std::size_t stride = ((all.size() - 1) / most) + 1;
    // The last stretch is the one that is longer, since a very short one would be all noise.
    for (std::size_t index = 0; index == 0 || index + stride + 1 < all.size(); index += stride) {
      points_.push_back(all[index]);
    }
    points_.push_back(all.back());
  }

  [[nodiscard]] Series rate(std::string name, Hue hue, const auto& total_of) const {
    Series series{std::move(name), {}, hue, Series::Style::steps};
    for (std::size_t index = 1; index < points_.size(); ++index) {
      const TimelinePoint& from = points_[index - 1];
      const TimelinePoint& to = points_[index];
      series.points.push_back({to_seconds(from.time),
                               (total_of(to) - total_of(from)) / to_seconds(to.time - from.time)});
    }
    series.points.push_back({to_seconds(points_.back().time), series.points.back().y});
    return series;
  }

  /// Plots the curves, with a dashed line where each epoch starts that reaches at least to `top`.
  [[nodiscard]] Html chart(const PlotAxis& up, std::vector<Series> curves, double top) const {
    for (const PlotPoint& point : curves.front().points) top = std::max(top, point.y);
    std::vector<Series> series;
    Time start = result_.startup.time;
    for (const simulation::storage::Period& epoch : result_.epochs) {
      if (result_.epochs.size() > kMostEpochMarks) break;
      const double x = to_seconds(start);
      series.push_back({series.empty() ? "an epoch starts" : "",
                        {{x, 0}, {x, top}},
                        Hue::grey,
                        Series::Style::dashes});
      start += epoch.time;
    }
    series.insert(series.end(), curves.begin(), curves.end());
    return plot({.label = "time", .unit = PlotAxis::Unit::seconds}, up, series);
  }

 private:
  const StorageResult& result_;
  std::vector<TimelinePoint> points_;
};

Html over_time_panels(const Scenario& scenario, const StorageResult& result) {
  using enum PlotAxis::Unit;
  const OverTime time{result};
  const auto capacity = static_cast<double>(scenario.tiers.back().read_bandwidth.bytes_per_second);
  const Series computing = time.rate(
      "computing", Hue::blue, [](const TimelinePoint& at) { return to_seconds(at.compute); });
  std::vector load{time.rate("this job", Hue::orange,
                             [&](const TimelinePoint& at) { return at.pfs_bytes / capacity; })};
  if (result.timeline.back().others_seconds > 0) {
    load.push_back(time.rate("other jobs", Hue::purple,
                             [](const TimelinePoint& at) { return at.others_seconds; }));
  }
  const Series calls = time.rate("reads and metadata", Hue::green, [](const TimelinePoint& at) {
    return static_cast<double>(at.pfs_operations);
  });
  const PlotAxis of_bandwidth{"share of " + format_bandwidth(scenario.tiers.back().read_bandwidth),
                              share};
  return panel("Accelerator utilisation",
               time.chart({"share of the time", share}, {computing}, 1)) +
         panel("PFS load", time.chart(of_bandwidth, load, 1)) +
         panel("PFS operations",
               time.chart({.label = "calls a second", .from_zero = true}, {calls}, 0));
}

Html epoch_times(const StorageResult& result) {
  Series times{"time", {}, Hue::orange};
  Series computes{"compute alone", {}, Hue::blue};
  PlotAxis across{"epoch"};
  const bool are_few = result.epochs.size() <= kMostEpochMarks;
  for (std::size_t epoch = 0; epoch < result.epochs.size(); ++epoch) {
    if (are_few) across.categories.push_back(std::to_string(epoch + 1));
    const auto x = static_cast<double>(are_few ? epoch : epoch + 1);
    times.points.push_back({x, to_seconds(result.epochs[epoch].time)});
    computes.points.push_back({x, to_seconds(result.epochs[epoch].compute)});
  }
  if (!are_few) times.style = computes.style = Series::Style::line;
  return plot(across, {.label = "time", .unit = PlotAxis::Unit::seconds, .from_zero = true},
              {times, computes});
}

}  // namespace

Html draw_over_time(const Scenario& scenario, const StorageResult& result) {
  return columns(over_time_panels(scenario, result) +
                 panel("Time of each epoch", epoch_times(result)));
}

Html draw_sources(const Scenario& scenario, const StorageResult& result) {
  const simulation::storage::Period& total = result.total;
  std::vector<Bar> parts;
  std::int64_t cached = 0;
  const auto add = [&](const std::string& name, std::int64_t bytes, Hue hue) {
    parts.push_back({name, static_cast<double>(bytes), format_size(Bytes{bytes}), hue});
  };
  constexpr std::array kLocalHues{Hue::blue, Hue::green, Hue::purple, Hue::red};
  for (std::uint32_t tier = 0; tier <= scenario.pfs(); ++tier) {
    const simulation::storage::TierUse& use = total.tiers[tier];
    add(scenario.tiers[tier].name, use.reader_bytes() - use.cached_bytes,
        tier == scenario.pfs() ? Hue::orange : kLocalHues[tier % kLocalHues.size()]);
    cached += use.cached_bytes;
  }
  add("page cache", cached, Hue::grey);
  return stacked_bar(parts);
}

}  // namespace astra::tools::storage
