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

std::vector<std::string> Measurements::files() const {
  if (built_in()) return {};
  // Only a user's folder has these two. Its other tables are named as the built-in ones are.
  std::vector<std::string_view> names{"modern-runs", "training-runs"};
  for (const Preset& table : measured_tables()) names.push_back(table.name);
  std::vector<std::string> paths;
  for (const std::string_view name : names) {
    const std::string path = std::filesystem::path{folder_} / fmt::format("{}.csv", name);
    if (std::error_code absent; std::filesystem::exists(path, absent)) paths.push_back(path);
  }
  return paths;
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

CsvTable Measurements::required_table(std::string_view name,
                                      std::initializer_list<std::string_view> required,
                                      std::initializer_list<std::string_view> optional) const {
  if (auto found = table(name, required, optional)) return std::move(*found);
  throw InputError{{folder_},
                   fmt::format("has no {}.csv, which its other tables refer to", name),
                   "add that table, laid out as astra's own in validation/tables"};
}

double parse_measured(const Field& field) {
  const double value = parse_number(field);
  if (value == 0) field.refuse("is zero", "give what was measured, or remove the row");
  return value;
}

}  // namespace astra::validation
