#include <algorithm>
#include <cmath>

#include <fmt/core.h>

#include "astra_core/quantity.hpp"
#include "tools/html/charts.hpp"
#include "tools/validate/output.hpp"

namespace astra::validate {
namespace {

std::string share_if_known(std::optional<double> share) {
  return share ? format_share(*share) : "";
}

std::string format_quantity(Comparison::Quantity quantity, double value) {
  using enum Comparison::Quantity;
  if (quantity == seconds && value < 1e6) return format_time(Time{std::llround(value * 1e12)});
  if (quantity == bytes && value < 1e18) return format_size(Bytes{std::llround(value)});
  if (quantity == count && value < 1e18) return format_count(std::llround(value));
  return fmt::format("{:.4g}{}", value, quantity == seconds ? " s" : "");
}

std::vector<TableRow> curve_rows(const Comparison& comparison) {
  std::vector<TableRow> rows{{"Curve", "points", "mean error", "worst", comparison.peer}};
  for (const SampleSet& set : comparison.sets) {
    const Score score = score_of(set.name, set.samples);
    rows.push_back({set.title(), std::to_string(score.count), format_share(score.mean),
                    format_share(score.worst), share_if_known(score.peer)});
  }
  return rows;
}

std::vector<TableRow> run_rows(const Comparison& comparison) {
  const bool has_peer = score_of("", comparison.sets).peer.has_value();
  std::vector<TableRow> rows{
      {"Run", "measured", "predicted", "error", has_peer ? comparison.peer : ""}};
  for (const SampleSet& set : comparison.sets) {
    for (const Sample& run : set.samples) {
      rows.push_back({run.name, format_quantity(comparison.quantity, run.measured),
                      format_quantity(comparison.quantity, run.predicted),
                      format_signed_share(run.signed_error(run.predicted)),
                      run.peer ? format_signed_share(run.signed_error(*run.peer)) : ""});
    }
    if (set.samples.size() < 2) continue;
    const Score score = score_of(set.name, set.samples);
    rows.push_back({fmt::format("Mean of {} (worst {})", set.title(), format_share(score.worst)),
                    "", "", format_share(score.mean), share_if_known(score.peer)});
  }
  return rows;
}

}  // namespace

std::vector<TableRow> detail_rows(const Comparison& comparison) {
  return comparison.curves ? curve_rows(comparison) : run_rows(comparison);
}

std::vector<TableRow> total_rows(std::span<const Comparison> comparisons) {
  std::vector<TableRow> rows{{"In all", "mean error", "worst", "limit", "", ""}};
  for (const Comparison& comparison : comparisons) {
    for (const Score& total : comparison.totals) {
      const std::string_view verdict = total.holds() ? "holds" : "MISSED";
      rows.push_back({fmt::format("{}: {}", comparison.title, total.name), format_share(total.mean),
                      format_share(total.worst), share_if_known(total.limit),
                      std::string{total.limit ? verdict : ""},
                      total.peer ? comparison.peer + ' ' + format_share(*total.peer) : ""});
    }
  }
  return rows;
}

std::string summary(std::span<const Comparison> comparisons) {
  std::string text;
  for (const Comparison& comparison : comparisons) {
    text += fmt::format("{}\n{}\n{}\n", comparison.title, format_entry("", comparison.remark, 4),
                        format_table(detail_rows(comparison), "<>"));
  }
  const std::vector<TableRow> totals = total_rows(comparisons);
  return totals.size() > 1 ? text + format_table(totals, "<>>><") : text;
}

std::string summary(const Refit& refit, bool written) {
  std::string text;
  for (const auto& [path, content] : refit.files) {
    text += written ? labelled("Wrote", path) : fmt::format("==> {} <==\n{}\n", path, content);
  }
  std::vector<TableRow> rows{{"Mean error", "count", "of the fit", "worst", "each left out"}};
  for (const Score& score : refit.scores) {
    rows.push_back({score.name, std::to_string(score.count), format_share(score.mean),
                    format_share(score.worst), share_if_known(score.left_out)});
  }
  return text + format_table(rows, "<>");
}

}  // namespace astra::validate
