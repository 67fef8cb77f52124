#pragma once

#include <cstddef>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <nlohmann/json.hpp>

#include "astra_core/parallel.hpp"
#include "astra_core/warnings.hpp"
#include "tools/html/html.hpp"

// What every command returns. A command prints nothing, so a failure leaves no part of a result.

namespace astra {

/// Facts and tables by key. A key ends in its unit, and stays as it is once released. A table is a
/// list of objects, or an object of arrays.
using Json = nlohmann::ordered_json;

/// A figure for each rank. There may be a million, so they are read where the simulation left them.
struct RankArray {
  std::size_t size = 0;
  std::function<double(std::size_t)> at;
};

struct Report {
  Json data = Json::object();
  std::vector<RankArray> arrays;  ///< Those that `data` refers to.
  std::string summary;            ///< For a terminal.
  Warnings warnings;
  /// Draws the page, which may take further simulations. Without it the page shows the summary.
  std::function<Page(const OnProgress&)> draw;
  std::string accuracy;     ///< How far to trust the figures. If left empty, it is the command's.
  std::string failure;      ///< If not empty, the report is given and the command still fails.
  bool is_pending = false;  ///< The work goes on in another process, which writes the page.

  // `run_command` fills these in.
  std::string command;          ///< Gives the same figures again.
  std::string_view main_table;  ///< Its key; empty if there are only facts.

  /// The value that stands for the array in `data`.
  [[nodiscard]] Json add_array(RankArray array) {
    arrays.push_back(std::move(array));
    return Json::binary({}, arrays.size() - 1);
  }
  /// Null unless `value` stands for an array.
  [[nodiscard]] const RankArray* array_of(const Json& value) const {
    return value.is_binary() ? &arrays.at(value.get_binary().subtype()) : nullptr;
  }
};

/// For what a report's page or arrays read after the command has returned.
template <typename T>
[[nodiscard]] std::shared_ptr<const T> kept(T value) {
  return std::make_shared<const T>(std::move(value));
}

[[nodiscard]] Json json_list(const auto& items, const auto& convert) {
  Json list = Json::array();
  for (const auto& item : items) list.push_back(convert(item));
  return list;
}

/// The value times `factor`, or null.
template <typename T>
[[nodiscard]] Json or_null(const std::optional<T>& value, T factor = 1) {
  return value ? Json(*value * factor) : Json{};
}

}  // namespace astra
