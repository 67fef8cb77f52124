#include "validation/measurements.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "astra_core/preset.hpp"

namespace astra::validation {

std::span<const Preset> measured_tables();

Measurements::Measurements(std::string folder) : folder_{std::move(folder)} {
  std::error_code ignored;
  if (!std::filesystem::is_directory(folder_, ignored)) {
    throw InputError{{folder_}, "is not a folder", "give the folder that holds the tables"};
  }
}

std::optional<CsvTable> Measurements::table(
    std::string_view name, std::initializer_list<std::string_view> required,
    std::initializer_list<std::string_view> optional) const {
  const std::string path = std::filesystem::path{folder_} / fmt::format("{}.csv", name);
  if (built_in()) {
    const auto found = std::ranges::find(measured_tables(), name, &Preset::name);
    if (found == measured_tables().end()) return std::nullopt;
    return CsvTable{found->text, path, required, optional};
  }
  std::error_code ignored;
  if (!std::filesystem::exists(path, ignored)) return std::nullopt;
  return CsvTable{read_text(path), path, required, optional};
}

double parse_measured(const Field& field) {
  const double value = parse_number(field);
  if (value == 0) field.refuse("is zero", "give what was measured, or remove the row");
  return value;
}

}  // namespace astra::validation
