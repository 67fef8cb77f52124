#include "tools/html/html.hpp"

#include <span>

#include "astra_core/preset.hpp"
#include "astra_core/printable.hpp"

namespace astra::tools {

// The files in assets/.
std::span<const Preset> page_styles();
std::span<const Preset> page_scripts();

namespace {

Html each_within(std::string_view tag, std::span<const Preset> files) {
  Html all;
  for (const Preset& file : files)
    all += html("<{0}>\n{1}</{0}>\n", tag, Html{std::string{file.text}});
  return all;
}

Html with_chart_titles(Html part, std::string_view heading) {
  for (Chart& chart : part.charts) {
    if (chart.title.empty()) chart.title = heading;
  }
  return part;
}

}  // namespace

std::string as_markup(std::string_view text) {
  std::string escaped;
  for (const char c : printable(text)) {
    if (c == '&') {
      escaped += "&amp;";
    } else if (c == '<') {
      escaped += "&lt;";
    } else if (c == '>') {
      escaped += "&gt;";
    } else if (c == '"') {
      escaped += "&quot;";
    } else {
      escaped += c;
    }
  }
  return escaped;
}

std::string html_document(const Page& page) {
  return html(R"(<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta http-equiv="Content-Security-Policy"
      content="default-src 'none'; style-src 'unsafe-inline'; script-src 'unsafe-inline'">
<title>{0}</title>
{1}</head>
<body>
<main>
<h1>{0}</h1>
{2}<footer>Written by astra {3}</footer>
</main>
{4}</body>
</html>
)",
              page.title, each_within("style", page_styles()), page.body,
              std::string_view{ASTRA_VERSION}, each_within("script", page_scripts()))
      .markup;
}

Html section(std::string_view heading, const Html& content) {
  if (content.markup.empty()) return {};
  return with_chart_titles(html("<section>\n<h2>{}</h2>\n{}</section>\n", heading, content),
                           heading);
}

Html panel(std::string_view heading, const Html& content) {
  if (content.markup.empty()) return {};
  return with_chart_titles(html("<div class=\"panel\">\n<h3>{}</h3>\n{}</div>\n", heading, content),
                           heading);
}

Html columns(const Html& panels) {
  if (panels.markup.empty()) return {};
  return html("<div class=\"columns\">\n{}</div>\n", panels);
}

Html note(std::string_view text) { return html("<p class=\"note\">{}</p>\n", text); }

}  // namespace astra::tools
