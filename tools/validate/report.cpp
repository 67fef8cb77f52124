#include "tools/validate/report.hpp"

#include <algorithm>

#include "tools/validate/agreements.hpp"

namespace astra::tools::validate {

using validation::Comparison;
using validation::Sample;
using validation::SampleSet;
using validation::Score;

namespace {

/// The errors of one set or total. `peer` names the other simulator.
Facts score_facts(const Score& score, std::string_view peer) {
  return {{"name", "name", score.name},
          {"count", "count", score.count},
          {"mean_error", "mean error", score.mean, unit::share},
          {"worst_error", "worst", score.worst, unit::share},
          {"peer_mean_error", peer, score.peer, unit::share},
          {"left_out_error", "leave-one-out", score.leave_one_out, unit::share},
          {"calibrated_error", "calibrated", score.calibrated, unit::share},
          {"limit", "limit", score.limit, unit::share},
          {"holds", "verdict", only_if(score.limit.has_value(), verdict_of(score.holds()))}};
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

/// Shows a row for each curve; or for each run, and for the mean of its family.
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

Datum verdict_of(bool holds) { return Datum(holds).shown_as(holds ? "holds" : "MISSED"); }

Report validation_report(std::span<const Comparison> comparisons,
                         std::span<const validation::Agreement> agreements) {
  Facts scores;
  Facts samples;
  Rows totals;
  bool holds = std::ranges::all_of(agreements, &validation::Agreement::holds);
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
  Report report{.title = comparisons.empty() ? "astra beside other simulators"
                                             : "astra against measured hardware",
                .facts = Facts{{"holds", "all limits hold", holds}, {"scores", "errors", scores}} +
                         samples + Facts{peers_fact(agreements)}};
  const TableView view{
      .columns = {"in all", "mean_error", "worst_error", "limit", "holds", "beside"}};
  const Rows peer_totals = agreement_totals(agreements);
  report.heading("Errors and their limits").only_on_page();
  report
      .note(
          "An error is |predicted / measured - 1|, and a difference is the same with another "
          "simulator's time in place of the measured one. Where either has a sign, + means that "
          "astra's figure is higher.")
      .only_on_page();
  report.show(totals, view).only_on_page();
  report.show(peer_totals).only_on_page();
  for (const Comparison& comparison : comparisons) {
    if (comparison.repeats) continue;
    report.heading(comparison.title);
    report.note(comparison.remark);
    report.draw("", drawing_of(draw_comparison, kept(comparison)));
    show_details(report, comparison);
  }
  for (const validation::Agreement& agreement : agreements) show_agreement(report, agreement);
  report.show(totals, view).only_in_terminal();
  report.show(peer_totals).only_in_terminal();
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
  if (!refit.remark.empty()) report.note(refit.remark);
  return report;
}

}  // namespace astra::tools::validate
