#include "tools/sweep/report.hpp"

#include <algorithm>

#include "astra_core/quantity.hpp"
#include "search/sweep/modes.hpp"
#include "tools/sweep/charts.hpp"
#include "tools/sweep/columns.hpp"

namespace astra::tools::sweep {

using search::sweep::Digest;
using search::sweep::Outcome;
using search::sweep::Remark;

namespace {

constexpr std::size_t kBestShown = 5;
constexpr std::size_t kFrontShown = 8;
constexpr std::size_t kRemarksShown = 3;

std::string count_text(std::uint64_t count) {
  return format_count(static_cast<std::int64_t>(count));
}

std::string points_text(std::uint64_t count) {
  return counted(static_cast<std::int64_t>(count), "point");
}

std::string points_of(const Remark& remark) {
  const std::string first = fmt::format("point {}", remark.first_point + 1);
  return remark.count == 1 ? first
                           : fmt::format("{} and {} more", first, count_text(remark.count - 1));
}

Rows remark_rows(const std::vector<Remark>& remarks, std::string_view label) {
  return each(remarks, [&](const Remark& remark) {
    return Facts{{"points", points_of(remark)}, {label, remark.text}};
  });
}

std::string describe_tally(const Outcome& outcome) {
  const Digest& digest = outcome.digest;
  std::string text = fmt::format("{} ok", count_text(digest.succeeded));
  if (digest.unfit > 0) {
    text +=
        fmt::format(" ({} of them too large for memory, and not ranked)", count_text(digest.unfit));
  }
  if (digest.failed() > 0) text += fmt::format(", {} failed", count_text(digest.failed()));
  if (digest.rows < outcome.expected) {
    text += fmt::format(", {} missing", count_text(outcome.expected - digest.rows));
  }
  return text;
}

/// Adds the best points. The page names no best among points that do different work, unless the
/// user has chosen a goal.
void add_ranking(Report& report, const Digest& digest, const std::string& unlike) {
  const search::sweep::Heading& heading = digest.layout.heading;
  const search::sweep::Goal& goal = digest.goal;
  if (digest.best.empty()) {
    report.verdict = html("No point has a result.");
    return;
  }
  const std::string superlative =
      fmt::format("{} {}", goal.highest ? "Highest" : "Lowest", column_label(goal.column));
  report
      .show("best_points", {.title = superlative,
                            .columns = headline_columns(heading, goal.column),
                            .most = kBestShown,
                            .lister = "the table"})
      .on_page = unlike.empty();
  if (!unlike.empty()) {
    report.verdict = html(
        "The points differ in <b>{}</b>, so they do different work and none is the best. "
        "--minimize or --maximize ranks them all the same.",
        unlike);
    return;
  }
  const search::sweep::Row& best = digest.best.front();
  report.verdict = html("The best point is <b>{}</b>.", describe_point(heading, best.values));
  report.tiles.push_back({{superlative, format_result(goal.column, goal.score(best).value_or(0))},
                          fmt::format("point {}", best.point + 1)});
}

/// Shows the Pareto front, or of a long one a few evenly spread points.
void show_front(Report& report, const Digest& digest, bool compares) {
  const std::span<const Datum> front = report.at("pareto_front").value.items();
  if (front.size() < 2) return;
  const std::size_t count = std::min(front.size(), kFrontShown);
  Rows rows;
  for (std::size_t at = 0; at < count; ++at) {
    const std::span<const Fact> row = front[at * (front.size() - 1) / (count - 1)].members();
    rows.emplace_back(row.begin(), row.end());
  }
  const std::string some =
      count < front.size() ? fmt::format(" ({} of {})", count, front.size()) : "";
  report.show(rows, {.title = "Fastest for their cost" + some}).on_page = compares;
  if (!compares) return;
  const search::sweep::Design& cheapest = digest.front.front();
  report.tiles.push_back({{"cheapest", cheapest.cost_dollars, unit::dollars},
                          fmt::format("point {}, which takes {}", cheapest.point + 1,
                                      unit::time.format(cheapest.time_ns))});
}

void draw_charts(Report& report, const std::shared_ptr<const Outcome>& outcome, bool compares) {
  report.draw("The points", [outcome, compares](const OnProgress&) {
    const Digest& digest = outcome->digest;
    const search::sweep::Slices slices = search::sweep::slice_table(outcome->table, digest);
    std::string best_of =
        fmt::format("Each figure is the {} {} over the names that are not shown.",
                    digest.goal.highest ? "highest" : "lowest", column_label(digest.goal.column));
    if (std::ranges::any_of(slices.factors, &search::sweep::Factor::is_sampled)) {
      best_of += " Of a name that has very many values, a sample is drawn.";
    }
    const auto explained = [](const Html& panels, std::string_view how_to_read) {
      return panels.markup.empty() ? Html{} : columns(panels) + note(how_to_read);
    };
    return explained(compares ? cost_chart(digest, slices) : Html{},
                     "No point is both faster and cheaper than one on the Pareto front.") +
           explained(factor_charts(digest, slices), best_of) +
           explained(heat_maps(digest, slices), best_of + " The stronger the colour, the worse.");
  });
}

}  // namespace

void add_submission(Report& report, const search::sweep::Submission& submission) {
  report.add({{"slurm", "what was submitted",
               Facts{{"parts", "parts", submission.parts},
                     {"tasks", "parts that lacked a point", submission.tasks},
                     {"array_jobs", "job arrays", submission.arrays},
                     {"merge_job", "job that merges them", submission.merge},
                     {"folder", "folder of parts and logs", submission.folder}}}});
  report.line("Submitted", "{} in {slurm.tasks} of {slurm.parts} parts: job {slurm.array_jobs}",
              points_text(submission.points));
  report.line("Merge", "job {slurm.merge_job}, which writes {table} when they end");
  report.line("Parts and logs", "{slurm.folder}");
  report.next(
      "when the jobs have ended, the same command shows the results, or submits what is missing");
  report.is_pending = true;
}

Report sweep_report(const std::shared_ptr<const Outcome>& outcome, const Warnings& warnings,
                    const std::optional<std::string>& page) {
  const Digest& digest = outcome->digest;
  const search::sweep::Heading& heading = outcome->heading;
  const auto best_row = [&](const search::sweep::Row& row) {
    return row_facts(digest.layout, row);
  };
  const auto front_row = [&](const search::sweep::Design& design) {
    return point_facts(heading, design.point, design.values) +
           Facts{{search::sweep::kTimeColumn, "time", design.time_ns},
                 {search::sweep::kCostColumn, "cost", design.cost_dollars}};
  };
  Report report{.title = fmt::format("{} of {}", points_text(heading.points),
                                     fmt::join(each(heading.varied, short_name), ", ")),
                .warnings = warnings};
  report.add({{"table", "file of the table", outcome->table},
              {"study", "fingerprint of the study", heading.study},
              {"points", "points", heading.points},
              {"succeeded", "points that succeeded", digest.succeeded},
              {"failed", "points that failed", digest.failed()},
              {"missing", "points not run yet", heading.points - digest.rows},
              {"run", "points that this call ran", outcome->run},
              {"best_points", "the best points", each(digest.best, best_row)},
              {"pareto_front", "fastest for their cost", each(digest.front, front_row)}});
  if (outcome->submission) {
    add_submission(report, *outcome->submission);
    return report;
  }
  report.failure = search::sweep::failure_of(*outcome);
  for (std::size_t at = 0; at < std::min(digest.warnings.size(), kRemarksShown); ++at) {
    const Remark& warning = digest.warnings[at];
    report.warnings.add(WarningCode::other, points_of(warning) + ": " + warning.text);
  }
  if (digest.warnings.size() > kRemarksShown) {
    report.warnings.add(WarningCode::incomplete, "the table has more warnings");
  }

  if (!outcome->part.empty()) {
    report.line("Part", "{}, with {}", outcome->part, points_text(outcome->expected));
  }
  // The page is that of the table, wherever it lies and whichever calls filled it.
  const std::string tally = describe_tally(*outcome);
  report.tile("points", "{}", tally);
  report
      .line("Points", outcome->kept > 0 ? "{}; {} done before" : "{}", tally,
            count_text(outcome->kept))
      .only_in_terminal();
  report.line("Table", "{table}").only_in_terminal();
  report.line("Report", "{}", page.value_or("")).only_in_terminal();
  const std::string unlike = digest.goal.is_given ? "" : search::sweep::unlike_work(digest);
  add_ranking(report, digest, unlike);
  show_front(report, digest, unlike.empty());
  report.show(remark_rows(digest.reasons, "reason"),
              {.title = "Failed", .most = kRemarksShown, .lister = "the table"});
  report
      .show(remark_rows(digest.warnings, "warning"),
            {.title = "Warnings", .most = kRemarksShown, .lister = "the table"})
      .only_on_page();
  draw_charts(report, outcome, unlike.empty());
  return report;
}

}  // namespace astra::tools::sweep
