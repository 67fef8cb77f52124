#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "search/sweep/values.hpp"

// What a sweep is to run. Its points are all combinations of one step along each axis, numbered
// from 0 with the last axis changing fastest.

namespace astra::search::sweep {

/// A flag or a key, and its value. A list or a map is YAML in brackets or braces.
struct Given {
  std::string name;
  std::string text;
  Location where;
};

/// A column of the table, and its values.
struct Variable {
  std::string name;
  Values values;
  Location where;
};

/// One dimension of a study's grid.
struct Axis {
  std::vector<Variable> variables;  ///< These vary together, and have equally many values.
  /// Named sets of values. If there are any, the one variable holds their labels, and is no flag or
  /// key itself.
  std::vector<std::vector<Given>> cases;

  [[nodiscard]] std::uint64_t size() const { return variables.front().values.size(); }
  void append_givens(std::uint64_t step, std::vector<Given>& givens) const;
};

/// A command, the values that all its points share, and the axes along which they differ.
struct Study {
  std::vector<std::string> command;  ///< Its words, perhaps with its operand; none for the default.
  std::vector<Given> fixed;
  std::vector<Axis> axes;

  /// The number of points. Refuses more than `kMaxPoints`.
  [[nodiscard]] std::uint64_t points() const;
  [[nodiscard]] std::vector<std::string> columns() const;
  /// A point's value in each of the columns.
  [[nodiscard]] std::vector<std::string> values_at(std::uint64_t point) const;
  /// A point's flags and keys. The fixed ones come first, so that those which vary win.
  [[nodiscard]] std::vector<Given> givens_at(std::uint64_t point) const;
  /// Every flag and key that some point is given. A range contributes only its first value.
  [[nodiscard]] std::vector<Given> written() const;
};

/// Parses "NAME=A,B,...". A comma inside brackets, braces or double quotes separates nothing.
[[nodiscard]] Axis parse_vary(std::string_view text);

/// Reads a study file. A file that it names is looked for beside it first.
[[nodiscard]] Study read_study(const std::string& path);

}  // namespace astra::search::sweep
