#include "tools/validate/report.hpp"

#include <algorithm>

namespace astra::tools::validate {

using validation::Comparison;
using validation::Sample;
using validation::SampleSet;
using validation::Score;

namespace {

/// The errors of one set or total. `peer` names the other simulator.
Facts score_facts(const Score& score, std::string_view peer) {
  return {{"name", "name", score.name},
          {"count", "points", score.count},
          {"mean_error", "mean error", score.mean, unit::share},
          {"worst_error", "worst", score.worst, unit::share},
          {"peer_mean_error", peer, score.peer, unit::share},
          {"left_out_error", "leave-one-out", score.left_out, unit::share},
          {"calibrated_error", "then calibrated", score.calibrated, unit::share},
          {"limit", "limit", score.limit, unit::share},
          {"holds", "verdict",
           only_if(score.limit.has_value(),
                   Datum(score.holds()).shown_as(score.holds() ? "holds" : "MISSED"))}};
}

Facts sample_facts(const Comparison& comparison, const SampleSet& set, const Sample& sample) {
  using enum Comparison::Quantity;
  const std::string ending = comparison.quantity == seconds ? "_ns"
                             : comparison.quantity == bytes ? "_bytes"
                                                            : "";
  const double scale = comparison.quantity == seconds ? 1e9 : 1;
  const double peer = sample.peer.value_or(0);
  const Facts which =
      comparison.curves ? Facts{{"dataset", "curve", set.name}, {"size_bytes", "size", sample.size}}
                        : Facts{{"run", "run", sample.name}, {"family", "family", set.name}};
  return which + Facts{{"measured" + ending, "measured", scale * sample.measured},
                       {"predicted" + ending, "predicted", scale * sample.predicted},
                       {"peer" + ending, "the other simulator's",
                        only_if(sample.peer.has_value(), scale * peer)},
                       {"error", sample.signed_error(sample.predicted), unit::change},
                       {comparison.peer,
                        only_if(sample.peer.has_value(), sample.signed_error(peer)), unit::change}};
}

/// A row for each curve; or for each run, and for the mean of its family.
void show_details(Report& report, const Comparison& comparison) {
  Rows rows;
  for (const SampleSet& set : comparison.sets) {
    const Score score = validation::score_of(set.title(), set.samples);
    if (comparison.curves) {
      rows.push_back(score_facts(score, comparison.peer));
      continue;
    }
    for (const Sample& run : set.samples) {
      Facts& row = rows.emplace_back(sample_facts(comparison, set, run));
      std::erase_if(row, [](const Fact& cell) {
        return cell.key == "family" || cell.key.starts_with("peer");
      });
    }
    if (set.samples.size() < 2) continue;
    rows.push_back({{"run", "run",
                     fmt::format("Mean of {} (worst {})", score.name, format_share(score.worst))},
                    {"error", score.mean, unit::share},
                    {comparison.peer, score.peer, unit::share}});
  }
  report.show(rows, {.title = comparison.curves ? "Curves" : "Runs"});
}

}  // namespace

Report comparisons_report(std::span<const Comparison> comparisons) {
  Facts scores;
  Facts samples;
  Rows totals;
  bool holds = true;
  for (const Comparison& comparison : comparisons) {
    const auto facts_of = [&](const Score& score) { return score_facts(score, comparison.peer); };
    const auto of_set = [&](const SampleSet& set) {
      return facts_of(validation::score_of(set.name, set.samples));
    };
    scores.emplace_back(
        comparison.key, comparison.title,
        Facts{{"sets", "each curve or family", each(comparison.sets, of_set)},
              {"totals", "totals", each(comparison.totals, facts_of)},
              {"peer", "the other simulator", only_if(!comparison.peer.empty(), comparison.peer)}});
    Rows rows;
    for (const SampleSet& set : comparison.sets) {
      for (const Sample& sample : set.samples)
        rows.push_back(sample_facts(comparison, set, sample));
    }
    samples.emplace_back(comparison.key, comparison.title, rows);
    for (const Score& total : comparison.totals) {
      holds = holds && total.holds();
      totals.push_back(
          facts_of(total) +
          Facts{{"in all", fmt::format("{}: {}", comparison.title, total.name)},
                {"beside", total.peer ? comparison.peer + ' ' + format_share(*total.peer) : ""}});
    }
  }
  Report report{
      .title = "astra against measured hardware",
      .facts = Facts{{"holds", "all limits hold", holds}, {"scores", "errors", scores}} + samples};
  const TableView view{
      .columns = {"in all", "mean_error", "worst_error", "limit", "holds", "beside"}};
  report.heading("Errors and their limits").only_on_page();
  report
      .note(
          "An error is |predicted / measured - 1|. Where it has a sign, + means predicted too "
          "high.")
      .only_on_page();
  report.show(totals, view).only_on_page();
  for (const Comparison& comparison : comparisons) {
    if (comparison.repeats) continue;
    report.heading(comparison.title);
    report.note(comparison.remark);
    report.draw("", drawing_of(draw_comparison, kept(comparison)));
    show_details(report, comparison);
  }
  report.show(totals, view).only_in_terminal();
  return report;
}

Report refit_report(const validation::Refit& refit, bool written) {
  const auto file = [](const auto& entry) {
    const auto& [path, text] = entry;
    return Fact{path, "", text};
  };
  const auto fit = [](const Score& score) { return score_facts(score, "the other simulator"); };
  Report report{.facts = {{"fits", "errors of the fits", each(refit.scores, fit)},
                          {"files", "files of constants", each(refit.files, file)}}};
  for (const auto& [path, text] : refit.files) {
    if (written) {
      report.line("Wrote", "{}", path);
    } else {
      report.verbatim(fmt::format("==> {} <==\n{}", path, text));
    }
  }
  report.show("fits", {.title = "Fit",
                       .columns = {"name", "count", "mean_error", "worst_error", "left_out_error",
                                   "calibrated_error"}});
  return report;
}

}  // namespace astra::tools::validate
