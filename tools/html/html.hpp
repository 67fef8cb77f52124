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
  std::string title;  ///< That of the panel or section around it.
  double height = 0;
  std::shared_ptr<const std::string> markup;
};

struct Html {
  std::string markup;
  std::vector<Chart> charts;  ///< Those in the markup, in order.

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

/// Text comes back as valid UTF-8 that is safe in an element and in a quoted attribute.
[[nodiscard]] std::string as_markup(std::string_view text);
[[nodiscard]] inline std::string_view as_markup(const Html& part) { return part.markup; }
[[nodiscard]] constexpr auto as_markup(std::integral auto number) { return number; }
[[nodiscard]] constexpr double as_markup(double number) { return number; }

/// html("<h2>{}</h2>{}", title, body)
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

struct Page {
  std::string title;
  Html body;
};

/// A whole document with its style and scripts, which loads nothing from elsewhere.
[[nodiscard]] std::string html_document(const Page& page);

/// Each of these three is empty if its content is.
[[nodiscard]] Html section(std::string_view heading, const Html& content);
[[nodiscard]] Html panel(std::string_view heading, const Html& content);
[[nodiscard]] Html columns(const Html& panels);  ///< Side by side, as far as they fit.

/// Small print on how to read a chart.
[[nodiscard]] Html note(std::string_view text);

}  // namespace astra::tools
