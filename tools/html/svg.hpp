#pragma once

#include <span>
#include <string>
#include <string_view>

#include "tools/html/charts.hpp"

// Charts as files of their own, for slides and papers.

namespace astra::tools {

constexpr double kChartWidth = 520;

/// A series' name and colour, in a chart's key.
struct KeyEntry {
  std::string name;
  Hue hue = Hue::blue;
};

/// Makes a chart that can stand alone. `drawing` is `kChartWidth` wide and `height` high, and the
/// key goes below it.
[[nodiscard]] Chart make_chart(const Html& drawing, double height, std::span<const KeyEntry> key);

/// One of the page's charts: the first if `which` is empty, and otherwise that with this number,
/// counted from 1, or with these words in its title.
[[nodiscard]] std::string svg_document(const Page& page, std::string_view which);

}  // namespace astra::tools
