#pragma once

#include <string>
#include <vector>

#include "search/overlay/study.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"
#include "tools/text/layout.hpp"

// A study for people and for programs.

namespace astra::overlay {

struct Findings {
  const DelayModel& model;
  const StudyRequest& request;
  const Study& study;
};

[[nodiscard]] std::string overlay_summary(const Findings& findings, bool wrote_files);
[[nodiscard]] Json overlay_json(const Findings& findings);
[[nodiscard]] Page overlay_page(const Findings& findings, const std::vector<AccessPoint>& access);

// What the summary and the report both say.

/// As `format_time`, and past the span of a `Time`.
[[nodiscard]] std::string format_seconds(double seconds);
/// "12 silos of examples/sites.csv"
[[nodiscard]] std::string describe_silos(const SiloNetwork& network);
/// What sets the chosen design's round: "the compute of Oslo".
[[nodiscard]] std::string describe_limit(const Findings& findings);
/// Rows of a label and its text: the network, the round, and what limits the chosen design.
[[nodiscard]] std::vector<TableRow> setting_rows(const DelayModel& model);
[[nodiscard]] std::vector<TableRow> verdict_rows(const Findings& findings);
/// With a header.
[[nodiscard]] std::vector<TableRow> design_rows(const Findings& findings);
/// How to read those.
[[nodiscard]] std::string design_key(const Findings& findings);

}  // namespace astra::overlay
