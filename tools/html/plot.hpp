#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "tools/html/charts.hpp"

// Lines and dots on two axes.

namespace astra::tools {

struct PlotAxis {
  enum class Unit : std::uint8_t { plain, seconds, bytes, share, dollars };

  std::string label;
  Unit unit = Unit::plain;  ///< Ticks are written in it; a plain axis names its unit in the label.
  bool logarithmic = false;
  bool from_zero = false;
  std::vector<std::string> categories;  ///< If any, they name the values 0, 1, 2 and so on.
};

struct PlotPoint {
  double x = 0;
  double y = 0;
  std::string tip;    ///< Shown under the pointer; the two values if empty.
  std::string label;  ///< Written beside it, if there is room.
};

/// The points of one line, or of one set of dots.
struct Series {
  enum class Style : std::uint8_t { line, dashes, steps, dots, line_and_dots };

  std::string name;  ///< In the key, unless empty.
  std::vector<PlotPoint> points;
  Hue hue = Hue::blue;
  Style style = Style::line_and_dots;
};

/// The hue of the series with this index, where none has a meaning.
[[nodiscard]] Hue nth_hue(std::size_t index);

/// Plots the series, at the size of one of `columns`. Points that an axis cannot show, such as 0 on
/// a logarithmic one, are omitted.
[[nodiscard]] Html plot(const PlotAxis& across, const PlotAxis& up,
                        const std::vector<Series>& series);

}  // namespace astra::tools
