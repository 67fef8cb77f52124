#pragma once

#include <initializer_list>
#include <optional>
#include <string>
#include <string_view>

#include "astra_core/io/csv.hpp"

namespace astra::validation {

/// Where measured tables come from: those of tables/, which are built in, or a user's folder.
class Measurements {
 public:
  Measurements() = default;
  explicit Measurements(std::string folder);

  [[nodiscard]] bool built_in() const { return folder_.empty(); }

  /// The table NAME.csv, as `CsvTable` reads it. Nothing if the folder lacks it.
  [[nodiscard]] std::optional<CsvTable> table(
      std::string_view name, std::initializer_list<std::string_view> required,
      std::initializer_list<std::string_view> optional = {}) const;

 private:
  std::string folder_;
};

/// A measured time or size, which is above zero.
[[nodiscard]] double parse_measured(const Field& field);

}  // namespace astra::validation
