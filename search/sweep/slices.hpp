#pragma once

#include <optional>
#include <string>
#include <vector>

#include "search/sweep/digest.hpp"

// A table seen along one or two of its varied names, for charts. Each figure is the best score over
// all the other names. The slices have a bounded size, however many points there are.

namespace astra::search::sweep {

/// A varied name that takes more than one value.
struct Factor {
  std::size_t column = 0;  ///< Its index among the varied names.
  std::string name;
  std::vector<std::string> levels;  ///< Its values, in the order of the table.
  bool is_sampled = false;  ///< Whether it has so many values that `levels` is a random sample.
  std::vector<std::optional<double>> best;  ///< By level.
};

/// The best score for each pair of levels of two factors.
struct Crossing {
  std::size_t first = 0;  ///< An index into `Slices::factors`, less than `second`.
  std::size_t second = 0;
  std::vector<std::vector<std::optional<double>>> best;  ///< By their levels.
  /// False if one's value fixes the other's, as when they vary together.
  bool is_grid = false;
};

/// All that the charts of a table show.
struct Slices {
  std::vector<Factor> factors;
  std::vector<Crossing> crossings;
  std::vector<Design> designs;  ///< All the priced points, or a random sample of them.
};

[[nodiscard]] Slices slice_table(const std::string& path, const Digest& digest);

}  // namespace astra::search::sweep
