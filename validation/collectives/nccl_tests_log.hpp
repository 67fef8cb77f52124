#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/warnings.hpp"
#include "validation/collectives/curve.hpp"

namespace astra::validation::curves {

/// One table of an nccl-tests log, with what the log says of it.
struct LoggedTest {
  struct Rank {
    std::string host;
    std::uint32_t device = 0;
  };

  Location where;
  std::optional<Test> test;  ///< Known by its name, or else by its columns if only one test fits.
  std::vector<Rank> ranks;   ///< Empty if the log does not list them.
  std::string gpu;
  double bus_factor = 0;        ///< busbw over algbw; zero if the rates are too low to tell.
  double bus_factor_error = 0;  ///< Its uncertainty, from the rounding of those rates.
  std::vector<Sample> samples;  ///< The out-of-place times. There is at least one.

  /// The number of ranks that the bus factor implies for the test `ran`, if only one number fits.
  [[nodiscard]] std::optional<std::uint32_t> ranks_by_bus_factor(Test ran) const;
};

/// Reads the tests of a log. There are none if the text has no rows of nccl-tests. Lines may have a
/// launcher's prefix, and NCCL's debug output may break a row. Rows of size 0 are skipped; so, with
/// a warning, are those that were never finished or whose data came out wrong. Refuses a log that
/// has only tests which are not modelled.
[[nodiscard]] std::vector<LoggedTest> read_nccl_tests_log(std::string_view text,
                                                          const std::string& path,
                                                          Warnings& warnings);

}  // namespace astra::validation::curves
