#pragma once

#include <cstdint>
#include <iosfwd>
#include <string>
#include <string_view>

#include "tools/report/report.hpp"

// A report in each of its forms.

namespace astra::tools {

/// The title and the outline, for a terminal.
[[nodiscard]] std::string report_text(const Report& report);

/// What programs get: `schema`, `warnings` and `warning_codes`, and then its facts.
[[nodiscard]] Facts report_document(const Report& report);

/// Writes the report's document as one JSON object.
void write_json(const Report& report, std::ostream& out);
/// One JSON string, for documents too large to build as a tree. Bad UTF-8 becomes U+FFFD.
[[nodiscard]] std::string json_string(std::string_view text);

/// The main table as CSV, or else the facts as one row. Nested keys are joined by dots.
[[nodiscard]] std::string report_csv(const Report& report);

/// The report as a page: its command, accuracy and warnings, and then its tiles and its outline.
[[nodiscard]] Page report_page(const Report& report, const OnProgress& progress);

enum class FileForm : std::uint8_t { page, chart, table };
/// A chart if the path ends in .svg, the main table for .csv, and otherwise the page.
[[nodiscard]] FileForm form_of_file(const std::string& path);

/// Writes the report in the form that the path's ending names. `chart` is as for `svg_document`.
void write_report_file(const Report& report, const std::string& path, std::string_view chart,
                       const OnProgress& progress);

}  // namespace astra::tools
