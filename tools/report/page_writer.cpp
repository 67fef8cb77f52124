#include <algorithm>
#include <filesystem>
#include <utility>

#include "astra_core/io/file.hpp"
#include "astra_core/quantity.hpp"
#include "astra_core/text.hpp"
#include "tools/html/svg.hpp"
#include "tools/report/grid.hpp"
#include "tools/report/writers.hpp"

namespace astra::tools {
namespace {

constexpr std::size_t kWarningsOnPage = 12;
constexpr std::size_t kLeastRowsOnPage = 12;
constexpr std::size_t kLongestUnwrapped = 20;

/// The command, the accuracy and the warnings. A page is passed on without the terminal's output,
/// so it must say itself how far to trust it.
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

/// The markup of a passage of any kind but a heading.
Html passage_markup(const Passage& passage, const OnProgress& progress) {
  if (passage.kind == Passage::Kind::drawing) return passage.drawing(progress);
  if (passage.kind == Passage::Kind::table) return html_table(passage.table, passage.view);
  if (passage.text.empty()) return {};
  if (passage.kind == Passage::Kind::note) return note(passage.text);
  if (passage.kind == Passage::Kind::verbatim) return html("<pre>{}</pre>\n", passage.text);
  return html("<dl class=\"line\"><dt>{}</dt><dd>{}</dd></dl>\n", passage.label, passage.text);
}

/// The outline in sections. A heading starts one, and so does a drawing that has a heading.
Html outline_markup(std::span<const Passage> outline, const OnProgress& progress) {
  Html sections;
  Html content;
  std::string_view heading = "Summary";
  for (const Passage& passage : outline) {
    if (!passage.on_page) continue;
    const bool is_heading = passage.kind == Passage::Kind::heading;
    if (is_heading || (passage.kind == Passage::Kind::drawing && !passage.label.empty())) {
      sections += section(heading, std::exchange(content, {}));
      heading = is_heading ? passage.text : passage.label;
    }
    if (!is_heading) content += passage_markup(passage, progress);
  }
  return sections + section(heading, content);
}

}  // namespace

Html html_table(const Datum& table, const TableView& view) {
  TableGrid grid = lay_out(table, view, std::max(view.most, kLeastRowsOnPage));
  if (grid.cells.empty()) return {};
  // A title that is also the first column's label would be read twice.
  if (grid.header_rows > 0 && view.title.starts_with(grid.cells.front().front()))
    grid.cells.front().front().clear();
  Html lines;
  for (std::size_t row = 0; row < grid.cells.size(); ++row) {
    const std::string_view tag = row < grid.header_rows ? "th" : "td";
    Html cells;
    for (std::size_t at = 0; at < grid.is_text.size(); ++at) {
      const std::string& cell = grid.cells[row][at];
      const std::string_view style = !grid.is_text[at]                 ? "number"
                                     : cell.size() > kLongestUnwrapped ? "long"
                                                                       : "short";
      cells += html(R"(<{0} class="{1}">{2}</{0}>)", tag, style, cell);
    }
    lines += html("<tr>{}</tr>\n", cells);
  }
  Html whole = html("<div class=\"wide\"><table>\n{}</table></div>\n", lines);
  if (!grid.rest.empty()) whole += note(grid.rest);
  return view.title.empty() ? whole : panel(view.title, whole);
}

Html html_tiles(std::span<const Tile> tiles) {
  Html all;
  for (const auto& [fact, remark] : tiles) {
    all += html("<div><span>{}</span><b>{}</b><span>{}</span></div>\n", capitalized(fact.label),
                fact.value.for_people(), remark);
  }
  return tiles.empty() ? all : html("<div class=\"tiles\">\n{}</div>\n", all);
}

Page report_page(const Report& report, const OnProgress& progress) {
  const Report full = report.in_full ? report.in_full(progress) : Report{};
  const Report& shown = report.in_full ? full : report;
  Html body = provenance(report);
  if (!shown.verdict.markup.empty()) body += html("<p class=\"answer\">{}</p>\n", shown.verdict);
  return {shown.title, body + html_tiles(shown.tiles) + outline_markup(shown.outline, progress)};
}

FileForm form_of_file(const std::string& path) {
  const std::string ending = fold_case(std::filesystem::path{path}.extension().string());
  if (ending == ".csv") return FileForm::table;
  return ending == ".svg" ? FileForm::chart : FileForm::page;
}

void write_report_file(const Report& report, const std::string& path, std::string_view chart,
                       const OnProgress& progress) {
  const FileForm form = form_of_file(path);
  if (form == FileForm::table) {
    write_file(path, report_csv(report));
    return;
  }
  const Page page = report_page(report, progress);
  write_file(path, form == FileForm::chart ? svg_document(page, chart) : html_document(page));
}

}  // namespace astra::tools
