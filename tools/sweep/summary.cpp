#include "tools/sweep/summary.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include <fmt/format.h>

#include "astra_core/quantity.hpp"

namespace astra::sweep {
namespace {

constexpr std::size_t kBestPrinted = 5;
constexpr std::size_t kFrontPrinted = 8;
constexpr std::size_t kRemarksPrinted = 3;

/// A result that is shown beside the goal, where a table has it.
struct Headline {
  std::string_view column;
  std::string_view label;   ///< Empty if it follows from the column's name.
  std::string_view silent;  ///< It is left out if all the rows have this.
};

constexpr auto kHeadlines = std::to_array<Headline>({
    {kTimeColumn},
    {"tp", "TP"},
    {"cp", "CP", "1"},
    {"pp", "PP"},
    {"dp", "DP"},
    {"ep", "EP", "1"},
    {"vpp", "VPP", "1"},
    {"recompute", "", "none"},
    {"zero", "ZeRO"},
    {"bandwidths_GBps"},
    {"design"},
    {"mfu", "MFU"},
    {"busbw_GBps"},
    {"peak_memory_bytes"},
    {kCostColumn},
});

/// The items of a list have a column each, and share a cell. Empty if the row has no such result.
std::string result_text(const Row& row, std::string_view column) {
  if (const auto value = row.number(column)) return format_result(column, *value);
  std::string text{row.text(column)};
  for (int item = 1; const auto value = row.number(fmt::format("{}.{}", column, item)); ++item) {
    text += (item == 1 ? "" : ", ") + format_result(column, *value);
  }
  return text;
}

std::string points_text(std::uint64_t count) {
  return counted(static_cast<std::int64_t>(count), "point");
}

std::string points_of(const Remark& remark) {
  const std::string first = fmt::format("point {}", remark.first_point + 1);
  return remark.count == 1 ? first
                           : fmt::format("{} and {} more", first, count_text(remark.count - 1));
}

Listing listing_of(const Heading& heading, std::span<const std::string_view> columns) {
  TableRow header{"point"};
  for (const std::string& name : heading.varied) header.push_back(short_name(name));
  for (const std::string_view column : columns) header.push_back(column_label(column));
  return {{header}, '>' + std::string(heading.varied.size(), '<') + '>'};
}

TableRow& add_point(Listing& listing, std::uint64_t point, const std::vector<std::string>& values) {
  TableRow& row = listing.rows.emplace_back(TableRow{std::to_string(point + 1)});
  row.insert(row.end(), values.begin(), values.end());
  return row;
}

std::string titled(std::string_view title, const Listing& listing) {
  if (listing.rows.size() < 2) return {};
  return fmt::format("\n{}\n{}", title, format_table(listing.rows, listing.alignment));
}

std::string tally_line(const Outcome& outcome) {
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
  if (outcome.kept > 0) text += fmt::format("; {} done before", count_text(outcome.kept));
  return labelled("Points", text);
}

std::string submission_lines(const Submission& submission, const std::string& table) {
  return labelled("Submitted",
                  fmt::format("{} in {} of {} parts: job {}", points_text(submission.points),
                              count_text(submission.tasks), count_text(submission.parts),
                              fmt::join(submission.arrays, ", "))) +
         labelled("Merge",
                  fmt::format("job {}, which writes {} when they end", submission.merge, table)) +
         labelled("Parts and logs", submission.folder) +
         "\nNext: when the jobs have ended, the same command shows the results, or submits what is "
         "missing.\n";
}

std::string reason_lines(const Digest& digest) {
  if (digest.reasons.empty()) return {};
  std::string text = "\nFailed\n";
  std::uint64_t others = digest.failed();
  for (std::size_t at = 0; at < std::min(digest.reasons.size(), kRemarksPrinted); ++at) {
    const Remark& reason = digest.reasons[at];
    text += format_entry(points_of(reason), reason.text, 24);
    others -= reason.count;
  }
  if (others > 0)
    text += format_entry(points_text(others), "other reasons, given in the table", 24);
  return text;
}

}  // namespace

std::string count_text(std::uint64_t count) {
  return format_count(static_cast<std::int64_t>(count));
}

std::string short_name(std::string_view name) {
  constexpr std::string_view kBeforeDimension = "cluster.network.";
  return std::string{name.substr(name.starts_with(kBeforeDimension) ? kBeforeDimension.size() : 0)};
}

std::string varied_names(const Heading& heading) {
  std::string text;
  for (const std::string& name : heading.varied)
    text += (text.empty() ? "" : ", ") + short_name(name);
  return text;
}

std::string column_label(std::string_view column) {
  const auto* const headline = std::ranges::find(kHeadlines, column, &Headline::column);
  if (headline != kHeadlines.end() && !headline->label.empty()) return std::string{headline->label};
  for (const std::string_view unit : {"_ns", "_bytes", "_dollars", "_GBps"}) {
    if (column.ends_with(unit)) column.remove_suffix(unit.size());
  }
  std::string label{column};
  std::ranges::replace(label, '_', ' ');
  return label;
}

std::string format_result(std::string_view column, double value) {
  const bool is_countable = value >= 0 && value < 9e15;
  if (is_countable && column.ends_with("_ns")) return format_time(Time{std::llround(value * 1e3)});
  if (is_countable && column.ends_with("_bytes")) return format_size(Bytes{std::llround(value)});
  if (column.ends_with("_GBps")) return fmt::format("{:.4g} GB/s", value);
  if (column == "mfu") return format_share(value);
  if (column.ends_with("_dollars")) {
    return value >= 1e6 ? fmt::format("${:.2f}M", value / 1e6) : format_dollars(value);
  }
  return is_countable && value >= 1000 ? format_count(std::llround(value))
                                       : fmt::format("{:.4g}", value);
}

std::string describe_point(const Heading& heading, const std::vector<std::string>& values) {
  std::string text;
  for (std::size_t at = 0; at < values.size(); ++at) {
    text += fmt::format("{}{}={}", at == 0 ? "" : ", ", short_name(heading.varied[at]), values[at]);
  }
  return text;
}

Listing best_listing(const Digest& digest, std::size_t most) {
  const std::span best = std::span{digest.best}.first(std::min(digest.best.size(), most));
  std::vector<std::string_view> columns{digest.goal.column};
  for (const Headline& headline : kHeadlines) {
    const auto tells = [&](const Row& row) {
      const std::string text = result_text(row, headline.column);
      return !text.empty() && text != headline.silent;
    };
    if (headline.column != digest.goal.column && std::ranges::any_of(best, tells)) {
      columns.push_back(headline.column);
    }
  }
  Listing listing = listing_of(digest.layout.heading, columns);
  for (const Row& row : best) {
    TableRow& cells = add_point(listing, row.point, row.values);
    for (const std::string_view column : columns) {
      const std::string text = result_text(row, column);
      cells.push_back(text.empty() ? "-" : text);
    }
  }
  return listing;
}

Listing front_listing(const Digest& digest, std::size_t most) {
  Listing listing = listing_of(digest.layout.heading, std::array{kTimeColumn, kCostColumn});
  const std::size_t count = std::min(digest.front.size(), most);
  for (std::size_t at = 0; at < count; ++at) {
    const Design& design = digest.front[at == 0 ? 0 : at * (digest.front.size() - 1) / (count - 1)];
    TableRow& cells = add_point(listing, design.point, design.values);
    cells.push_back(format_result(kTimeColumn, design.time_ns));
    cells.push_back(format_result(kCostColumn, design.cost_dollars));
  }
  return listing;
}

void add_point_warnings(const Digest& digest, Warnings& warnings) {
  for (std::size_t at = 0; at < std::min(digest.warnings.size(), kRemarksPrinted); ++at) {
    warnings.add(WarningCode::other,
                 points_of(digest.warnings[at]) + ": " + digest.warnings[at].text);
  }
  if (digest.warnings.size() > kRemarksPrinted)
    warnings.add(WarningCode::incomplete, "the table has more warnings");
}

std::string outcome_summary(const Outcome& outcome) {
  const Digest& digest = outcome.digest;
  std::string text =
      fmt::format("{} of {}\n", points_text(outcome.heading.points), varied_names(outcome.heading));
  if (outcome.submission) return text + submission_lines(*outcome.submission, outcome.table);
  if (!outcome.part.empty()) {
    text +=
        labelled("Part", fmt::format("{}, with {}", outcome.part, points_text(outcome.expected)));
  }
  text += tally_line(outcome) + labelled("Table", outcome.table);
  if (!outcome.report.empty()) text += labelled("Report", outcome.report);
  text += titled(fmt::format("{} {}", digest.goal.highest ? "Highest" : "Lowest",
                             column_label(digest.goal.column)),
                 best_listing(digest, kBestPrinted));
  if (digest.front.size() > 1) {
    const std::string some = digest.front.size() > kFrontPrinted
                                 ? fmt::format(" ({} of {})", kFrontPrinted, digest.front.size())
                                 : "";
    text += titled("Fastest for their cost" + some, front_listing(digest, kFrontPrinted));
  }
  return text + reason_lines(digest);
}

}  // namespace astra::sweep
