#pragma once

#include <optional>
#include <string>

#include <nlohmann/json.hpp>

#include "astra_core/warnings.hpp"

// What the writers of JSON share. It is slow to compile, so no other header includes it.

namespace astra {

using Json = nlohmann::ordered_json;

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

/// The whole output of a command: `schema` and `warnings`, and then the keys of `body`.
[[nodiscard]] inline std::string json_document(const Json& body, const Warnings& warnings) {
  Json document{{"schema", 1}, {"warnings", warnings.list()}};
  document.update(body);
  return document.dump(2, ' ', false, Json::error_handler_t::replace) + '\n';
}

}  // namespace astra
