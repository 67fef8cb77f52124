#include "tools/html/charts.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "astra_core/ids.hpp"
#include "tools/html/svg.hpp"

namespace astra::tools {
namespace {

constexpr int kHeatLevels = 9;
constexpr std::size_t kStripCells = 128;
constexpr auto kHueClasses =
    std::to_array<std::string_view>({"blue", "orange", "green", "purple", "red", "grey"});

Chart bars_as_svg(std::span<const Bar> bars, double longest) {
  constexpr double kLine = 20;
  constexpr double kStart = 210;
  constexpr double kLength = 190;
  constexpr std::size_t kMostLetters = 36;
  Html drawing;
  double y = kLine / 2;
  for (const Bar& bar : bars) {
    const double length = longest > 0 ? kLength * bar.value / longest : 0.0;
    const bool is_long = bar.label.size() > kMostLetters;
    drawing +=
        html(R"(<text class="end" x="{0}" y="{1}">{2}</text>)"
             R"(<rect class="mark {3}" x="{4}" y="{5}" width="{6:.1f}" height="12"/>)"
             R"(<text class="start" x="{7:.1f}" y="{1}">{8}</text>)",
             kStart - 8, y, is_long ? bar.label.substr(0, kMostLetters - 3) + "..." : bar.label,
             hue_class(bar.hue), kStart, y - 6, length, kStart + length + 6, bar.text);
    y += kLine;
  }
  return make_chart(drawing, y, {});
}

}  // namespace

std::string_view hue_class(Hue hue) { return kHueClasses[index_of(hue)]; }

Html bar_chart(std::span<const Bar> bars) {
  if (bars.empty()) return {};
  const double longest = std::ranges::max_element(bars, {}, &Bar::value)->value;
  Html rows;
  for (const Bar& bar : bars) {
    rows += html(
        R"(<span title="{0}">{0}</span><div><i class="{1}" style="width:{2:.2f}%"></i></div>)"
        "<b>{3}</b>\n",
        bar.label, hue_class(bar.hue), longest > 0 ? 100 * bar.value / longest : 0.0, bar.text);
  }
  rows.charts.push_back(bars_as_svg(bars, longest));
  return html("<div class=\"bars\">\n{}</div>\n", rows);
}

Html stacked_bar(std::span<const Bar> parts) {
  double whole = 0;
  for (const Bar& part : parts) whole += part.value;
  Html pieces;
  Html key;
  Html drawing;
  std::vector<KeyEntry> names;
  double left = 0;
  for (const Bar& part : parts) {
    if (part.value <= 0) continue;
    const double share = part.value / whole;
    pieces += html(R"(<rect class="{}" x="{:.2f}%" width="{:.2f}%" height="100%">)"
                   "<title>{}: {}</title></rect>",
                   hue_class(part.hue), 100 * left, 100 * share, part.label, part.text);
    key += html(R"(<span><i class="{}"></i>{} <b>{}</b> {}</span>)", hue_class(part.hue),
                part.label, part.text, format_share(share));
    drawing += html(R"(<rect class="mark {}" x="{:.1f}" width="{:.1f}" height="24"/>)",
                    hue_class(part.hue), kChartWidth * left, kChartWidth * share);
    names.push_back(
        {fmt::format("{} {} ({})", part.label, part.text, format_share(share)), part.hue});
    left += share;
  }
  pieces.charts.push_back(make_chart(drawing, 30, names));
  return html("<svg class=\"stack\" aria-hidden=\"true\">{}</svg>\n<div class=\"key\">{}</div>\n",
              pieces, key);
}

std::string HeatScale::class_of(double share) const {
  const double place = most > 0 ? std::clamp(share / most, 0.0, 1.0) : 0;
  return fmt::format("heat{}", std::lround(place * (kHeatLevels - 1)));
}

Html HeatScale::key(std::string_view meaning) const {
  Html cells;
  for (int level = 0; level < kHeatLevels; ++level)
    cells += html(R"(<i class="heat{}"></i>)", level);
  return html("<div class=\"scale\"><span>{}</span> 0% <div class=\"strip\">{}</div> {}</div>\n",
              meaning, cells, format_share(most));
}

Html heat_strip(std::span<const double> shares, HeatScale scale) {
  const std::size_t count = std::min(shares.size(), kStripCells);
  Html cells;
  for (std::size_t cell = 0; cell < count; ++cell) {
    const std::size_t first = cell * shares.size() / count;
    const std::size_t end = (cell + 1) * shares.size() / count;
    const double highest = std::ranges::max(shares.subspan(first, end - first));
    const std::string which =
        end - first == 1 ? std::to_string(first) : fmt::format("{} to {}", first, end - 1);
    cells += html(R"(<i class="{}" title="{}: {}"></i>)", scale.class_of(highest), which,
                  format_share(highest));
  }
  return html("<div class=\"strip\">{}</div>\n", cells);
}

}  // namespace astra::tools
