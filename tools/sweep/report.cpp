#include "tools/sweep/report.hpp"

#include <algorithm>
#include <array>

#include <fmt/core.h>

#include "astra_core/text.hpp"
#include "tools/html/charts.hpp"
#include "tools/sweep/charts.hpp"
#include "tools/sweep/summary.hpp"

namespace astra::sweep {
namespace {

constexpr std::size_t kRowsShown = 10;

Html listed(const Listing& listing) { return html_table(listing.rows, listing.alignment); }

/// What makes the points do different work, so that the quickest is merely the smallest; or
/// nothing. Throughput does compare across batches and sequence lengths.
std::string unlike_work(const Digest& digest) {
  constexpr auto kOfWork = std::to_array<std::string_view>(
      {"workload", "kind", "size", "passes", "comm_scale", "model_size", "chunk_size"});
  constexpr auto kOfBatch = std::to_array<std::string_view>(
      {"global_batch", "plan.global_batch", "seq_len", "plan.seq_len"});
  const bool by_time = digest.goal.column == kTimeColumn;
  for (const std::string& name : digest.layout.heading.varied) {
    const auto is_it = [&](std::string_view known) { return same_name(name, known); };
    if (std::ranges::any_of(kOfWork, is_it) || fold_case(name).starts_with("model.") ||
        (by_time && std::ranges::any_of(kOfBatch, is_it))) {
      return name;
    }
  }
  return by_time && digest.batches_differ ? "batch" : "";
}

Html headline(const Digest& digest, const std::string& unlike) {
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

  if (!unlike.empty()) {
    return html(
               "<p class=\"answer\">The points differ in <b>{}</b>, so they do different work and "
               "none is the best. --minimize or --maximize ranks them all the same.</p>\n",
               unlike) +
           tiles(figures);
  }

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

Page table_page(const std::string& table, const Digest& digest, bool has_goal) {
  const std::string unlike = has_goal ? "" : unlike_work(digest);
  const Slices slices = slice_table(table, digest);
  const std::string label = column_label(digest.goal.column);
  std::string best_of = fmt::format("Each figure is the {} {} over the names that are not shown.",
                                    digest.goal.highest ? "highest" : "lowest", label);
  if (std::ranges::any_of(slices.factors, &Factor::is_sampled)) {
    best_of += " Of a name that has very many values, a sample is drawn.";
  }
  Html body = headline(digest, unlike);
  if (unlike.empty()) {
    body += section("Best points", listed(best_listing(digest, kRowsShown))) +
            section("Time against cost",
                    explained(cost_chart(digest, slices) +
                                  panel("On the front", listed(front_listing(digest, kRowsShown))),
                              "No point is both faster and cheaper than one on the Pareto front."));
  }
  body +=
      section("One name at a time", explained(factor_charts(digest, slices), best_of)) +
      section("Two names at a time", explained(heat_maps(digest, slices),
                                               best_of + " The stronger the colour, the worse.")) +
      section("Failed points", remarks_table(digest.reasons, "reason")) +
      section("Warnings", remarks_table(digest.warnings, "warning"));
  return {"Sweep of " + varied_names(digest.layout.heading), body};
}

}  // namespace astra::sweep
