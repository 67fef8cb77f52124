#pragma once

#include <cstdint>
#include <fstream>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/error.hpp"

// A sweep's table as text: a CSV file with one line for each point, whose columns are
//   the varied names, status, the results, reason, warnings, point, points, study.
// Each row names its study, so a table needs no file beside it. That cell is the last, so a row
// that was cut short can be recognised.

namespace astra::search::sweep {

constexpr std::string_view kOk = "ok";
constexpr std::string_view kFailed = "failed";
/// The next run tries such a point again.
constexpr std::string_view kOutOfMemory = "out-of-memory";

constexpr std::string_view kTimeColumn = "time_ns";
constexpr std::string_view kCostColumn = "cost_dollars";
constexpr std::string_view kReasonColumn = "reason";
constexpr std::string_view kWarningsColumn = "warnings";
constexpr std::string_view kBetweenWarnings = " | ";

/// Whether every table has a column by this name.
[[nodiscard]] bool is_standing_column(std::string_view name);

/// A point's cells, by column. The reason and the warnings are among them, and no cell is empty.
using Results = std::map<std::string, std::string, std::less<>>;

/// What all rows of one study have in common.
struct Heading {
  std::vector<std::string> varied;
  std::uint64_t points = 0;
  std::string study;  ///< The study's fingerprint.

  /// Whether the varied names make the same cells, which is all that a table keeps of them.
  [[nodiscard]] bool has_columns_of(const Heading& other) const;
  [[nodiscard]] bool operator==(const Heading& other) const {
    return study == other.study && points == other.points && has_columns_of(other);
  }
  /// Why its rows cannot stand beside those of another heading, as in "this table is ...".
  [[nodiscard]] std::string_view difference_from(const Heading& other) const;
};

/// One point of a study, with its results.
struct Row {
  std::uint64_t point = 0;          ///< From 0; the table counts from 1.
  std::vector<std::string> values;  ///< The point's value of each varied name.
  std::string status;
  Results results;

  /// The cell in a column, which is empty if the row has none.
  [[nodiscard]] std::string_view text(std::string_view column) const;
  [[nodiscard]] std::optional<double> number(std::string_view column) const;
  friend bool operator==(const Row&, const Row&) = default;
};

/// The columns of one table.
struct Layout {
  Heading heading;
  std::vector<std::string> results;
  char separator = ',';  ///< A spreadsheet may have saved it with another. We write only commas.

  /// This layout with columns for `more` too. Their order does not depend on which came first.
  [[nodiscard]] Layout widened(const Results& more) const;
  [[nodiscard]] bool holds(const Row& row) const;

  [[nodiscard]] std::string header_line() const;
  [[nodiscard]] std::string line_of(const Row& row) const;
  /// Parses a line, and returns nothing if it is no whole row. It sets the points and the study of
  /// `whose`.
  [[nodiscard]] std::optional<Row> parse(std::string_view line, Heading& whose) const;
};

/// The error for a file with the wrong content, as opposed to one that cannot be read.
class TableError : public InputError {
 public:
  using InputError::InputError;
};

/// Reads a table a row at a time. It passes over a last row that was cut short, and throws a
/// TableError for other damage, or for rows of two studies.
class RowReader {
 public:
  explicit RowReader(std::string path);

  /// The table's columns. The heading has its points and study once a row has been read. An empty
  /// file has no columns of results.
  [[nodiscard]] const Layout& layout() const { return layout_; }
  [[nodiscard]] std::optional<Row> next();

  /// The last row as it stands in the file, with its line end if it has one, and where it starts.
  [[nodiscard]] const std::string& line() const { return line_; }
  [[nodiscard]] std::uint64_t offset() const { return end_ - line_.size(); }

 private:
  bool next_line();

  std::string path_;
  std::ifstream file_;
  Layout layout_;
  std::string line_;
  std::int64_t line_number_ = 0;
  std::uint64_t end_ = 0;
};

}  // namespace astra::search::sweep
