#pragma once

#include <cstdint>
#include <exception>
#include <functional>

#include "astra_core/parallel.hpp"
#include "search/sweep/study.hpp"
#include "search/sweep/table.hpp"

namespace astra::search::sweep {

/// One of `count` shares of a study. Each run of `count` points is dealt out from a different
/// start, so that no share gets all the slow values of one name.
struct Part {
  std::uint64_t index = 0;  ///< From 0.
  std::uint64_t count = 1;

  [[nodiscard]] std::uint64_t size(std::uint64_t points) const;
  /// The part's `nth` point. Points rise with `nth`.
  [[nodiscard]] std::uint64_t point(std::uint64_t nth) const;
};

/// How many of the part's points the table still needs.
[[nodiscard]] std::uint64_t count_undone(const Table& table, Part part);

/// An error as the cell of a table has it: on one line, with its hint.
[[nodiscard]] std::string reason_of(const std::exception& error);

/// Runs one point, on any thread. An exception becomes the point's reason for failing.
using RunPoint = std::function<Results(std::uint64_t point)>;

struct RunTally {
  std::uint64_t run = 0;
  std::uint64_t kept = 0;  ///< Points that the table already had.
  /// The UsageError of the first point, if all were run and all ended in one.
  std::exception_ptr misuse;
};

/// Adds a row for each point of the part that has none.
RunTally run_points(const Study& study, Part part, Table& table, const RunPoint& run,
                    unsigned threads, const OnProgress& progress);

}  // namespace astra::search::sweep
