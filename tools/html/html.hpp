#pragma once

#include <concepts>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

// Markup in which text is escaped unless it is already `Html`, and the page around it.

namespace astra::tools {

/// A chart as SVG that can stand without the page.
struct Chart {
  std::string title;  ///< The heading of the panel or section around it.
  double height = 0;
  std::shared_ptr<const std::string> markup;
};

/// Markup that is safe to put into a page as it is.
struct Html {
  std::string markup;
  std::vector<Chart> charts;  ///< The charts in the markup, in order.

  Html& operator+=(const Html& more) {
    markup += more.markup;
    charts.insert(charts.end(), more.charts.begin(), more.charts.end());
    return *this;
  }
  friend Html operator+(Html first, const Html& second) {
    first += second;
    return first;
  }
};

/// Escapes text as valid UTF-8 that is safe in an element and in a quoted attribute.
[[nodiscard]] std::string as_markup(std::string_view text);
[[nodiscard]] inline std::string_view as_markup(const Html& part) { return part.markup; }
[[nodiscard]] constexpr auto as_markup(std::integral auto number) { return number; }
[[nodiscard]] constexpr double as_markup(double number) { return number; }

/// Formats markup, escaping each part that is not `Html` itself: html("<h2>{}</h2>{}", title,
/// body).
template <typename... Parts>
[[nodiscard]] Html html(fmt::format_string<decltype(as_markup(std::declval<Parts>()))...> pattern,
                        const Parts&... parts) {
  Html whole{fmt::format(pattern, as_markup(parts)...)};
  [[maybe_unused]] const auto take_charts = [&]<typename Part>([[maybe_unused]] const Part& part) {
    if constexpr (std::same_as<Part, Html>) {
      whole.charts.insert(whole.charts.end(), part.charts.begin(), part.charts.end());
    }
  };
  (take_charts(parts), ...);
  return whole;
}

/// The content of an HTML page, without its style.
struct Page {
  std::string title;
  Html body;
};

/// A whole document with its style and JavaScript, which loads nothing from elsewhere.
[[nodiscard]] std::string html_document(const Page& page);

/// A section, a panel within one, and panels side by side as far as they fit. Each is empty if its
/// content is.
[[nodiscard]] Html section(std::string_view heading, const Html& content);
[[nodiscard]] Html panel(std::string_view heading, const Html& content);
[[nodiscard]] Html columns(const Html& panels);

/// Small print on how to read a chart.
[[nodiscard]] Html note(std::string_view text);

}  // namespace astra::tools
