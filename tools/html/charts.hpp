#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <vector>

#include "astra_core/facts/unit.hpp"
#include "tools/html/html.hpp"

// Charts for any page. They know nothing of simulations, and need no JavaScript.

namespace astra::tools {

/// A series' colour, as assets/page.css has it for light and dark.
enum class Hue : std::uint8_t { blue, orange, green, purple, red, grey };

/// The CSS class that sets the variable `--hue` to this colour.
[[nodiscard]] std::string_view hue_class(Hue hue);

/// One bar of a chart, or one part of a stacked bar.
struct Bar {
  std::string label;
  double value = 0;  ///< Not negative.
  std::string text;  ///< The value for people.
  Hue hue = Hue::blue;
};

/// Bars one under another, to the scale of the longest.
[[nodiscard]] Html bar_chart(std::span<const Bar> bars);

/// The parts of a whole, end to end, with a key. Parts of no length are omitted.
[[nodiscard]] Html stacked_bar(std::span<const Bar> parts);

/// Colours for shares from 0 to `most`.
struct HeatScale {
  double most = 1;

  /// The CSS class that sets the variable `--hue` for this share.
  [[nodiscard]] std::string class_of(double share) const;
  [[nodiscard]] Html key(std::string_view meaning) const;
};

/// A strip of cells that are coloured by their shares, from left to right. Where there are too many
/// to see, a cell has the highest of several.
[[nodiscard]] Html heat_strip(std::span<const double> shares, HeatScale scale);

}  // namespace astra::tools
