#include "tools/html/plot.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>

#include "astra_core/ids.hpp"
#include "astra_core/quantity.hpp"
#include "tools/html/svg.hpp"

namespace astra::tools {
namespace {

constexpr double kPlotWidth = kChartWidth;
constexpr double kPlotHeight = 310;
constexpr double kPlotLeft = 74;
constexpr double kPlotRight = kPlotWidth - 26;
constexpr double kPlotTop = 10;
constexpr double kPlotBottom = kPlotHeight - 44;
constexpr double kMostTicks = 6;

std::string with_prefix(double value, const char* billions = "G") {
  for (const auto& [scale, prefix] :
       {std::pair<double, const char*>{1e12, "T"}, {1e9, billions}, {1e6, "M"}}) {
    if (std::abs(value) >= scale) return fmt::format("{:.6g}{}", value / scale, prefix);
  }
  if (std::abs(value) >= 1e5) return fmt::format("{:.6g}k", value / 1e3);
  return fmt::format("{:.6g}", value);
}

std::string tick_text(const PlotAxis& axis, double value) {
  if (!axis.categories.empty()) return axis.categories.at(std::lround(value));
  if (value == 0) return "0";
  if (axis.unit == PlotAxis::Unit::dollars) {
    const bool is_whole =
        value >= 1000 && value < 1e6 && std::abs(value - std::round(value)) < 1e-6;
    return '$' + (is_whole ? format_count(std::llround(value)) : with_prefix(value, "B"));
  }
  if (axis.unit == PlotAxis::Unit::share) return fmt::format("{:.6g}%", 100 * value);
  if (axis.unit == PlotAxis::Unit::bytes && value >= 1 && value < 0x1p62) {
    return format_size(Bytes{std::llround(value)});
  }
  if (axis.unit != PlotAxis::Unit::seconds) return with_prefix(value);
  for (const auto& [scale, unit] : {std::pair{1.0, "s"}, {1e-3, "ms"}, {1e-6, "us"}}) {
    if (std::abs(value) >= 0.9999 * scale) return with_prefix(value / scale) + ' ' + unit;
  }
  return with_prefix(value * 1e9) + " ns";
}

/// An axis fitted to its values.
class PlotScale {
 public:
  PlotScale(const PlotAxis& axis, double from, double to) : axis_{axis}, from_{from}, to_{to} {}

  [[nodiscard]] bool shows(double value) const {
    return std::isfinite(value) && (!axis_.logarithmic || value > 0);
  }

  void include(double value) {
    least_ = std::min(least_, level(value));
    most_ = std::max(most_, level(value));
  }

  /// Fixes the range, and returns the round values within it that get ticks.
  std::vector<double> settle() {
    if (axis_.from_zero && !axis_.logarithmic) include(0);
    if (!axis_.categories.empty()) {
      least_ = -0.5;
      most_ = static_cast<double>(axis_.categories.size()) - 0.5;
      return multiples(std::ceil(most_ / (2 * kMostTicks)));
    }
    const double width = most_ - least_;
    // Ticks that lie closer than this would read alike.
    const double least_margin = axis_.logarithmic ? 0.005 : std::abs(most_) / 300;
    const double margin = width > 1e-9 * std::abs(most_) ? std::max(width / 25, least_margin)
                          : most_ == 0                   ? 1
                                                         : std::abs(most_) / 10;
    if (least_ != 0 || axis_.logarithmic) least_ -= margin;
    most_ += margin;
    return axis_.logarithmic && most_ - least_ > 2 ? powers() : multiples(round_step());
  }

  [[nodiscard]] double place(double value) const {
    return from_ + ((to_ - from_) * (level(value) - least_) / (most_ - least_));
  }

 private:
  [[nodiscard]] double level(double value) const {
    return axis_.logarithmic ? std::log2(value) : value;
  }
  [[nodiscard]] double value_at(double level) const {
    return axis_.logarithmic ? std::exp2(level) : level;
  }

  [[nodiscard]] double round_step() const {
    const double rough = (value_at(most_) - value_at(least_)) / kMostTicks;
    if (axis_.unit == PlotAxis::Unit::bytes) return std::exp2(std::ceil(std::log2(rough)));
    const double decade = std::pow(10, std::floor(std::log10(rough)));
    for (const double step : {decade, 2 * decade, 5 * decade}) {
      if (step >= rough) return step;
    }
    return 10 * decade;
  }

  [[nodiscard]] std::vector<double> multiples(double step) const {
    std::vector<double> ticks;
    const auto last = std::llround(std::floor(value_at(most_) / step));
    for (auto count = std::llround(std::ceil(value_at(least_) / step)); count <= last; ++count) {
      ticks.push_back(static_cast<double>(count) * step);
    }
    return ticks;
  }

  /// Ticks at powers of two for bytes, and otherwise at powers of ten, with 2 and 5 between them if
  /// there is room.
  [[nodiscard]] std::vector<double> powers() const {
    const bool binary = axis_.unit == PlotAxis::Unit::bytes;
    const double base = binary ? 2 : 10;
    const double low = least_ / std::log2(base);
    const double high = most_ / std::log2(base);
    const auto stride = static_cast<int>(std::ceil((high - low) / (kMostTicks + 1)));
    std::vector<double> ticks;
    for (auto power = static_cast<int>(std::floor(low / stride)) * stride; power <= high;
         power += stride) {
      for (const double factor : {1, 2, 5}) {
        if (factor > 1 && (binary || high - low > 2.5)) break;
        const double tick = factor * std::pow(base, power);
        if (level(tick) >= least_ && level(tick) <= most_) ticks.push_back(tick);
      }
    }
    return ticks;
  }

  const PlotAxis& axis_;
  double from_;
  double to_;
  double least_ = std::numeric_limits<double>::infinity();
  double most_ = -std::numeric_limits<double>::infinity();
};

struct PlotFrame {
  const PlotAxis& across;
  const PlotAxis& up;
  PlotScale x{across, kPlotLeft, kPlotRight};
  PlotScale y{up, kPlotBottom, kPlotTop};

  [[nodiscard]] bool shows(const PlotPoint& point) const {
    return x.shows(point.x) && y.shows(point.y);
  }
};

Html plot_axes(PlotFrame& frame) {
  Html axes;
  for (const double tick : frame.x.settle()) {
    axes += html(R"(<path d="M{0:.1f} {1}V{2}"/><text x="{0:.1f}" y="{3}">{4}</text>)",
                 frame.x.place(tick), kPlotTop, kPlotBottom, kPlotBottom + 12,
                 tick_text(frame.across, tick));
  }
  for (const double tick : frame.y.settle()) {
    axes +=
        html(R"(<path d="M{1} {0:.1f}H{2}"/><text class="end" x="{3}" y="{0:.1f}">{4}</text>)",
             frame.y.place(tick), kPlotLeft, kPlotRight, kPlotLeft - 6, tick_text(frame.up, tick));
  }
  return html(R"svg(<g class="axes">{}<text x="{}" y="{}">{}</text>)svg"
              R"svg(<text transform="translate(8 {}) rotate(-90)">{}</text></g>)svg"
              "\n",
              axes, (kPlotLeft + kPlotRight) / 2, kPlotHeight - 10, frame.across.label,
              (kPlotTop + kPlotBottom) / 2, frame.up.label);
}

Html plot_series(const PlotFrame& frame, const Series& series) {
  using enum Series::Style;
  std::string path;
  Html marks;
  for (const PlotPoint& point : series.points) {
    if (!frame.shows(point)) continue;
    const double x = frame.x.place(point.x);
    const double y = frame.y.place(point.y);
    path += path.empty()            ? fmt::format("M{:.1f} {:.1f}", x, y)
            : series.style == steps ? fmt::format("H{:.1f}V{:.1f}", x, y)
                                    : fmt::format("L{:.1f} {:.1f}", x, y);
    if (series.style != dots && series.style != line_and_dots) continue;
    marks += html(R"(<circle cx="{:.1f}" cy="{:.1f}" r="3"><title>{}</title></circle>)", x, y,
                  point.tip.empty()
                      ? tick_text(frame.across, point.x) + ", " + tick_text(frame.up, point.y)
                      : point.tip);
  }
  if (series.style != dots) {
    marks += html(R"(<path class="{}" d="{}"/>)", series.style == dashes ? "dashes" : "", path);
  }
  return html("<g class=\"series {}\">{}</g>\n", hue_class(series.hue), marks);
}

/// Each label takes the first corner of its point in which it covers no dot and no other label.
Html plot_labels(const PlotFrame& frame, const std::vector<Series>& series) {
  struct Box {
    double left, right, middle;
  };
  constexpr double kLetterWidth = 5.8;
  constexpr double kLine = 11;
  std::vector<Box> taken;
  std::vector<const PlotPoint*> points;
  for (const Series& one : series) {
    for (const PlotPoint& point : one.points) {
      if (point.label.empty() || !frame.shows(point)) continue;
      const double x = frame.x.place(point.x);
      taken.push_back({x - 2, x + 2, frame.y.place(point.y)});
      points.push_back(&point);
    }
  }
  const auto is_free = [&](const Box& box) {
    return box.left >= kPlotLeft && box.right <= kPlotWidth && box.middle >= kPlotTop / 2 &&
           box.middle <= kPlotBottom && std::ranges::none_of(taken, [&](const Box& other) {
             return box.left < other.right && other.left < box.right &&
                    std::abs(box.middle - other.middle) < kLine;
           });
  };
  Html labels;
  for (const PlotPoint* point : points) {
    const double x = frame.x.place(point->x);
    const double y = frame.y.place(point->y);
    const double width = kLetterWidth * static_cast<double>(point->label.size());
    const double right = x + 5;
    const double left = x - 5 - width;
    for (const auto& [start, middle] :
         {std::pair{right, y - 7}, {left, y + 7}, {right, y + 7}, {left, y - 7}}) {
      if (!is_free({start, start + width, middle})) continue;
      taken.push_back({start, start + width, middle});
      labels += html(R"(<text class="{}" x="{:.1f}" y="{:.1f}">{}</text>)",
                     std::string_view{start > x ? "start" : "end"},
                     start > x ? start : start + width, middle, point->label);
      break;
    }
  }
  return labels;
}

}  // namespace

Hue nth_hue(std::size_t index) { return static_cast<Hue>(index % (index_of(Hue::grey) + 1)); }

Html plot(const PlotAxis& across, const PlotAxis& up, const std::vector<Series>& series) {
  PlotFrame frame{across, up};
  bool empty = true;
  for (const Series& one : series) {
    for (const PlotPoint& point : one.points) {
      if (!frame.shows(point)) continue;
      frame.x.include(point.x);
      frame.y.include(point.y);
      empty = false;
    }
  }
  if (empty) return {};
  constexpr auto kKeyShapes =
      std::to_array<std::string_view>({"line", "dashes", "line", "dot", ""});
  Html drawing = plot_axes(frame);
  Html key;
  std::vector<KeyEntry> names;
  for (const Series& one : series) {
    drawing += plot_series(frame, one);
    if (one.name.empty()) continue;
    key += html(R"(<span><i class="{} {}"></i>{}</span>)", hue_class(one.hue),
                kKeyShapes[index_of(one.style)], one.name);
    names.push_back({one.name, one.hue});
  }
  drawing += plot_labels(frame, series);
  drawing.charts.push_back(make_chart(drawing, kPlotHeight, names));
  return html(
      "<svg class=\"plot\" viewBox=\"0 0 {} {}\" role=\"img\" aria-label=\"{} against {}\">\n"
      "{}</svg>\n<div class=\"key\">{}</div>\n",
      kPlotWidth, kPlotHeight, up.label, across.label, drawing, key);
}

}  // namespace astra::tools
