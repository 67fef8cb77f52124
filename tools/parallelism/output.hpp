#pragma once

#include <span>
#include <string>
#include <vector>

#include "search/parallelism/search.hpp"
#include "simulation/settings/resolve.hpp"
#include "tools/html/html.hpp"
#include "tools/report/report.hpp"
#include "tools/text/layout.hpp"

// The result of `optimize parallelism`, for people and for programs.

namespace astra::parallelism {

struct Answer {
  std::span<const Option> options;  ///< The settings as the user gave them.
  const Cluster& cluster;
  const Found& found;
};

[[nodiscard]] std::string answer_summary(const Answer& answer);
[[nodiscard]] Json answer_json(const Answer& answer);
[[nodiscard]] Page answer_page(const Answer& answer);

// Parts that they share.

/// "Llama 3 70B on 256 H100 of dgx-h100".
[[nodiscard]] std::string title(const Answer& answer);
/// A header and a row for each of the best plans. Columns that say nothing are left out.
[[nodiscard]] std::vector<TableRow> plan_rows(const Found& found);
/// How many plans there were, and what became of them.
[[nodiscard]] std::string search_sentence(const Found& found);
/// The words after "astra simulate" that give the plan's time.
[[nodiscard]] std::vector<std::string> simulate_arguments(const Answer& answer, const Plan& plan);
/// The whole command, for a shell.
[[nodiscard]] std::string simulate_line(const Answer& answer, const Plan& plan);

}  // namespace astra::parallelism
