#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/sweep/rows.hpp"

// The summary of a table. The table is read a row at a time, and only the few rows that matter are
// kept.

namespace astra::search::sweep {

/// What makes one point better than another.
struct Goal {
  std::string column{kTimeColumn};
  bool highest = false;
  bool is_given = false;  ///< Whether the user chose the column.

  /// The row's number in the column. Nothing if the point failed, does not fit in memory, or lacks
  /// it.
  [[nodiscard]] std::optional<double> score(const Row& row) const;
  [[nodiscard]] bool prefers(double one, double other) const {
    return highest ? one > other : one < other;
  }
};

/// A reason or a warning, with the number of rows that have it.
struct Remark {
  std::string text;
  std::uint64_t first_point = 0;
  std::uint64_t count = 0;
};

/// A point that has a price.
struct Design {
  std::uint64_t point = 0;
  std::vector<std::string> values;
  double time_ns = 0;
  double cost_dollars = 0;

  [[nodiscard]] static std::optional<Design> of(const Row& row);
};

/// What a report says of a table: its counts, its best rows, and its Pareto front.
struct Digest {
  Layout layout;
  Goal goal;
  std::uint64_t rows = 0;
  std::uint64_t succeeded = 0;
  std::uint64_t unfit = 0;  ///< The points that succeeded but do not fit in memory.
  std::uint64_t priced = 0;
  bool batches_differ = false;  ///< Whether the points train different global batches.
  std::vector<Row> best;        ///< The best first.
  std::vector<Design> front;    ///< The front of time against cost, from the cheapest up.
  /// The commonest first. Only the first hundred different texts are counted.
  std::vector<Remark> reasons;
  std::vector<Remark> warnings;  ///< Kept as the reasons are.

  [[nodiscard]] std::uint64_t failed() const { return rows - succeeded; }
};

[[nodiscard]] Digest digest_table(const std::string& path, const Goal& goal);

/// The varied name that makes the points do different work, so that the quickest is merely the
/// smallest; or an empty text. Throughput does compare across batches and sequence lengths.
[[nodiscard]] std::string unlike_work(const Digest& digest);

}  // namespace astra::search::sweep
