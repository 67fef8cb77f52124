#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "search/sweep/rows.hpp"

// What a table comes to. It is read a row at a time, and only the few rows that matter are kept.

namespace astra::search::sweep {

/// What makes one point better than another.
struct Goal {
  std::string column{kTimeColumn};
  bool highest = false;
  bool is_given = false;  ///< The user chose it.

  /// Nothing for a row that has failed, does not fit in memory, or lacks the column.
  [[nodiscard]] std::optional<double> score(const Row& row) const;
  [[nodiscard]] bool prefers(double one, double other) const {
    return highest ? one > other : one < other;
  }
};

/// A text that rows have in common.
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

struct Digest {
  Layout layout;
  Goal goal;
  std::uint64_t rows = 0;
  std::uint64_t succeeded = 0;
  std::uint64_t unfit = 0;  ///< Of those: the job does not fit in memory.
  std::uint64_t priced = 0;
  bool batches_differ = false;   ///< Its points train different global batches.
  std::vector<Row> best;         ///< The best first.
  std::vector<Design> front;     ///< Of time against cost, from the cheapest up.
  std::vector<Remark> reasons;   ///< The commonest first. Past the first hundred, none is counted.
  std::vector<Remark> warnings;  ///< Likewise.

  [[nodiscard]] std::uint64_t failed() const { return rows - succeeded; }
};

[[nodiscard]] Digest digest_table(const std::string& path, const Goal& goal);

/// What makes the points do different work, so that the quickest is merely the smallest; or
/// nothing. Throughput does compare across batches and sequence lengths.
[[nodiscard]] std::string unlike_work(const Digest& digest);

}  // namespace astra::search::sweep
