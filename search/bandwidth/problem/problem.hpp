#pragma once

#include <array>
#include <cmath>
#include <numeric>
#include <optional>
#include <string>

#include "astra_core/names.hpp"
#include "search/bandwidth/problem/formula.hpp"

namespace astra::search::bandwidth {

/// What the choice of a split minimises.
enum class Objective : std::uint8_t {
  time,
  time_by_cost,  ///< Time x cost, whose inverse is performance per cost.
};

constexpr auto kObjectives = std::to_array<Named<Objective>>({
    {"perf", Objective::time},
    {"perf-per-cost", Objective::time_by_cost},
});

[[nodiscard]] inline double dot(std::span<const double> first, std::span<const double> second) {
  return std::inner_product(first.begin(), first.end(), second.begin(), 0.0);
}

/// A linear function of the split: fixed + factors . split.
struct Linear {
  std::vector<double> factors;
  double fixed = 0;

  [[nodiscard]] double at(std::span<const double> split) const {
    return fixed + dot(factors, split);
  }
};

/// A linear constraint: factors . x <= limit, or == limit.
struct Row {
  std::vector<double> factors;
  double limit = 0;
  bool equal = false;

  /// What is left up to the limit, as a share of the size of the row's terms.
  [[nodiscard]] double slack(std::span<const double> x) const {
    double size = std::abs(limit);
    for (std::size_t at = 0; at < factors.size(); ++at) size += std::abs(factors[at] * x[at]);
    return size == 0 ? 0 : (limit - dot(factors, x)) / size;
  }
  [[nodiscard]] bool holds(std::span<const double> x) const {
    return (equal ? -std::abs(slack(x)) : slack(x)) >= -1e-9;
  }
  [[nodiscard]] bool binds(std::span<const double> x) const { return slack(x) < 1e-6; }
};

/// A row, with the text by which messages name it.
struct Constraint {
  std::string text;
  Row row;
};

/// The choice of a split as a mathematical program: its time, its cost and its constraints.
struct Problem {
  /// The dimensions' names. They may also be called B1, B2 and so on.
  std::vector<std::string> names;
  Formula time;
  std::optional<Linear> cost;  ///< In dollars. `Objective::time_by_cost` needs it.
  Objective objective = Objective::time;
  std::vector<Constraint> constraints;
  /// Of splits that are equally good and cost the same, the nearest to this one is taken. If it is
  /// empty, that is the nearest to even shares.
  Split reference;

  [[nodiscard]] std::uint32_t size() const { return static_cast<std::uint32_t>(names.size()); }
  /// A dimension's name in messages, such as "B2 (rail)".
  [[nodiscard]] std::string label(std::size_t dimension) const {
    const std::string symbol = "B" + std::to_string(dimension + 1);
    return names[dimension] == symbol ? symbol : symbol + " (" + names[dimension] + ")";
  }
  [[nodiscard]] bool allows(std::span<const double> split) const {
    for (const Constraint& constraint : constraints) {
      if (!constraint.row.holds(split)) return false;
    }
    return true;
  }
  /// What a unit of each bandwidth costs. Without prices, less of it is still better.
  [[nodiscard]] std::vector<double> prices() const {
    return cost ? cost->factors : std::vector<double>(size(), 1);
  }
  [[nodiscard]] Split reference_for(std::span<const double> split) const {
    const double total = std::accumulate(split.begin(), split.end(), 0.0);
    return reference.empty() ? Split(size(), total / size()) : reference;
  }
  /// The objective's value at a split that takes `nanoseconds`.
  [[nodiscard]] double score(std::span<const double> split, double nanoseconds) const {
    return objective == Objective::time ? nanoseconds : nanoseconds * cost->at(split);
  }
};

}  // namespace astra::search::bandwidth
