#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/io/csv.hpp"

namespace astra::validation {

/// Where measured tables come from: those of tables/, which are built in, or a user's folder.
class Measurements {
 public:
  Measurements() = default;
  explicit Measurements(std::string folder);

  [[nodiscard]] bool built_in() const { return folder_.empty(); }
  /// The files of the folder that a suite would read. The built-in tables have none.
  [[nodiscard]] std::vector<std::string> files() const;

  /// The table NAME.csv, as `CsvTable` reads it. Nothing if the folder lacks it.
  [[nodiscard]] std::optional<CsvTable> table(
      std::string_view name, std::initializer_list<std::string_view> required,
      std::initializer_list<std::string_view> optional = {}) const;
  /// The same for a table that another refers to. Refuses a folder that lacks it.
  [[nodiscard]] CsvTable required_table(
      std::string_view name, std::initializer_list<std::string_view> required,
      std::initializer_list<std::string_view> optional = {}) const;

 private:
  std::string folder_;
};

/// Reads a measured time or size, and refuses zero.
[[nodiscard]] double parse_measured(const Field& field);

/// Calls `work`, and adds the place of a table's row to its errors. Errors in settings and plans
/// know only of flags and files, and not of the row that gave them.
auto in_row(const Location& where, const auto& work) {
  try {
    return work();
  } catch (const InputError& error) {
    const std::string place = to_string(error.where());
    throw InputError{where, place + (place.empty() ? "" : ": ") + error.problem(), error.hint()};
  }
}

}  // namespace astra::validation
