#include <filesystem>

#include "astra_core/io/file.hpp"
#include "astra_core/quantity.hpp"
#include "astra_core/text.hpp"
#include "tools/html/svg.hpp"
#include "tools/report/writers.hpp"

namespace astra {
namespace {

constexpr std::size_t kWarningsOnPage = 12;

/// A page is passed on without the terminal's output, so it says itself how far to trust it.
Html provenance(const Report& report) {
  const auto entry = [](std::string_view term, const Html& text) {
    return html("<dt>{}</dt><dd>{}</dd>\n", term, text);
  };
  Html entries = entry("Command", html("<code>{}</code>", report.command));
  if (!report.accuracy.empty()) entries += entry("Accuracy", html("{}", report.accuracy));
  const std::vector<std::string> warnings = report.warnings.list();
  Html lines = html("{}", std::string_view{warnings.empty() ? "None." : ""});
  for (std::size_t at = 0; at < warnings.size() && at < kWarningsOnPage; ++at) {
    lines += html("<p class=\"warning\">{}</p>", warnings[at]);
  }
  if (warnings.size() > kWarningsOnPage) {
    lines += html("<p>There are {} more, which --json lists.</p>",
                  format_count(std::ssize(warnings) - std::int64_t{kWarningsOnPage}));
  }
  entries += entry("Warnings", lines);
  if (!report.failure.empty()) {
    entries += entry("Failed", html("<p class=\"warning\">{}</p>", report.failure));
  }
  return html("<dl class=\"provenance\">\n{}</dl>\n", entries);
}

Page summary_page(std::string_view summary) {
  const std::string_view title = summary.substr(0, summary.find('\n'));
  return {std::string{title}, html("<pre>{}</pre>\n", summary.substr(title.size()))};
}

}  // namespace

Page report_page(const Report& report, const OnProgress& progress) {
  Page page = report.draw ? report.draw(progress) : summary_page(report.summary);
  page.body = provenance(report) + page.body;
  return page;
}

void write_report_file(const Report& report, const std::string& path, std::string_view chart,
                       const OnProgress& progress) {
  const std::string ending = fold_case(std::filesystem::path{path}.extension().string());
  if (ending == ".csv") {
    write_file(path, report_csv(report));
    return;
  }
  const Page page = report_page(report, progress);
  write_file(path, ending == ".svg" ? svg_document(page, chart) : html_document(page));
}

}  // namespace astra
