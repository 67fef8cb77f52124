#include "tools/html/svg.hpp"

#include <algorithm>

#include "astra_core/error.hpp"
#include "astra_core/text.hpp"

namespace astra::tools {
namespace {

constexpr double kSvgTitleHeight = 44;
constexpr double kSvgKeyLine = 16;
constexpr double kSvgLetterWidth = 6.2;
constexpr double kSvgMargin = 12;

/// The light colours of assets/page.css, without its variables, which drawing programs do not read.
constexpr std::string_view kSvgStyle = R"(
.blue { color: #3b76d6; } .orange { color: #e58a2b; } .green { color: #2f9e77; }
.purple { color: #8b66cf; } .red { color: #d5485a; } .grey { color: #aab2c0; }
text { fill: #5d6677; font: 11px Helvetica, Arial, sans-serif; text-anchor: middle; dominant-baseline: central; }
text.start { text-anchor: start; } text.end { text-anchor: end; }
text.title { fill: #1b2130; font-size: 13px; font-weight: bold; }
.axes path { stroke: #dfe3ea; }
.series path { fill: none; stroke: currentColor; stroke-width: 2; stroke-linejoin: round; }
.series circle, rect.mark { fill: currentColor; }
.dashes { stroke-dasharray: 5 4; }
)";

const Chart& choose_chart(std::span<const Chart> charts, std::string_view which) {
  if (charts.empty()) {
    throw InputError{{"--report"}, "this result has no chart to save", "name a .html file"};
  }
  std::string titles;
  for (std::size_t at = 0; at < charts.size(); ++at) {
    if (which.empty() || which == std::to_string(at + 1)) return charts[at];
    titles += fmt::format("{}{} ({})", at == 0 ? "" : ", ", at + 1, charts[at].title);
  }
  const bool is_number = which.find_first_not_of("0123456789") == std::string_view::npos;
  const auto found = std::ranges::find_if(charts, [&](const Chart& chart) {
    return fold_case(chart.title).find(fold_case(which)) != std::string::npos;
  });
  if (!is_number && found != charts.end()) return *found;
  throw InputError{
      {"--chart"}, fmt::format("there is no chart {}", excerpt(which)), "choose among " + titles};
}

}  // namespace

Chart make_chart(const Html& drawing, double height, std::span<const KeyEntry> key) {
  Html all{drawing.markup};
  double x = kChartWidth;
  for (const auto& [name, hue] : key) {
    const double width = 30 + (kSvgLetterWidth * static_cast<double>(name.size()));
    if (x + width > kChartWidth) {
      x = 0;
      height += kSvgKeyLine;
    }
    all += html(R"(<rect class="mark {}" x="{:.1f}" y="{:.1f}" width="10" height="10"/>)"
                R"(<text class="start" x="{:.1f}" y="{:.1f}">{}</text>)",
                hue_class(hue), x, height - 11, x + 15, height - 6, name);
    x += width;
  }
  return {"", height, std::make_shared<const std::string>(std::move(all.markup))};
}

std::string svg_document(const Page& page, std::string_view which) {
  const Chart& chart = choose_chart(page.body.charts, which);
  const std::size_t letters = std::max(page.title.size(), chart.title.size() * 6 / 5);
  const double width =
      std::max(kChartWidth, kSvgLetterWidth * static_cast<double>(letters)) + (2 * kSvgMargin);
  return html(
             R"svg(<svg xmlns="http://www.w3.org/2000/svg" width="{0:.0f}" height="{1:.0f}" viewBox="0 0 {0:.0f} {1:.0f}">
<style>{2}</style>
<rect width="100%" height="100%" fill="#fff"/>
<text class="start title" x="{3}" y="16">{4}</text>
<text class="start" x="{3}" y="32">{5}</text>
<g transform="translate({3} {6})">
{7}</g>
</svg>
)svg",
             width, chart.height + kSvgTitleHeight + kSvgMargin, kSvgStyle, kSvgMargin, chart.title,
             page.title, kSvgTitleHeight, Html{*chart.markup})
      .markup;
}

}  // namespace astra::tools
