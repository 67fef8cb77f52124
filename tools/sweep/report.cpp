#include "tools/sweep/report.hpp"

#include <algorithm>

#include <fmt/core.h>

#include "tools/html/charts.hpp"
#include "tools/sweep/charts.hpp"
#include "tools/sweep/summary.hpp"

namespace astra::sweep {
namespace {

constexpr std::size_t kRowsShown = 10;

Html listed(const Listing& listing) { return html_table(listing.rows, listing.alignment); }

Html headline(const Digest& digest) {
  const Heading& heading = digest.layout.heading;
  const Goal& goal = digest.goal;
  std::string others = fmt::format("{} failed", count_text(digest.failed()));
  if (digest.unfit > 0)
    others += fmt::format(", {} too large for memory", count_text(digest.unfit));
  if (digest.rows < heading.points)
    others += fmt::format(", {} not run", count_text(heading.points - digest.rows));
  std::vector<Tile> figures{{"Points", count_text(heading.points), others}};
  if (digest.best.empty())
    return html("<p class=\"answer\">No point has a result.</p>\n") + tiles(figures);

  const Row& best = digest.best.front();
  const std::string superlative = goal.highest ? "Highest " : "Lowest ";
  figures.push_back({superlative + column_label(goal.column),
                     format_result(goal.column, goal.score(best).value_or(0)),
                     fmt::format("point {}", best.point + 1)});
  if (digest.front.size() > 1) {
    const Design& cheapest = digest.front.front();
    figures.push_back({"Cheapest", format_result(kCostColumn, cheapest.cost_dollars),
                       fmt::format("point {}, which takes {}", cheapest.point + 1,
                                   format_result(kTimeColumn, cheapest.time_ns))});
  }
  return html("<p class=\"answer\">The best point is <b>{}</b>.</p>\n",
              describe_point(heading, best.values)) +
         tiles(figures);
}

Html remarks_table(const std::vector<Remark>& remarks, std::string_view title) {
  std::vector<TableRow> rows{{"points", "first", std::string{title}}};
  for (const auto& [text, first, count] :
       std::span{remarks}.first(std::min(remarks.size(), kRowsShown))) {
    rows.push_back({std::to_string(count), std::to_string(first + 1), text});
  }
  return html_table(rows, ">><");
}

Html explained(const Html& panels, std::string_view how_to_read) {
  return panels.markup.empty() ? Html{} : note(how_to_read) + columns(panels);
}

}  // namespace

std::string report_page(const std::string& table, const Digest& digest) {
  const Slices slices = slice_table(table, digest);
  const std::string label = column_label(digest.goal.column);
  std::string best_of = fmt::format("Each figure is the {} {} over the names that are not shown.",
                                    digest.goal.highest ? "highest" : "lowest", label);
  if (std::ranges::any_of(slices.factors, &Factor::is_sampled)) {
    best_of += " Of a name that has very many values, a sample is drawn.";
  }
  const Html body =
      headline(digest) + section("Best points", listed(best_listing(digest, kRowsShown))) +
      section("Time against cost",
              explained(cost_chart(digest, slices) +
                            panel("On the front", listed(front_listing(digest, kRowsShown))),
                        "No point is both faster and cheaper than one on the Pareto front.")) +
      section("One name at a time", explained(factor_charts(digest, slices), best_of)) +
      section("Two names at a time", explained(heat_maps(digest, slices),
                                               best_of + " The stronger the colour, the worse.")) +
      section("Failed points", remarks_table(digest.reasons, "reason")) +
      section("Warnings", remarks_table(digest.warnings, "warning"));
  return html_page("Sweep of " + varied_names(digest.layout.heading), body);
}

}  // namespace astra::sweep
