#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/quantity.hpp"

namespace astra {

/// A value in a YAML or JSON document, which knows where it stands. Scalars keep their text.
struct Value {
  enum class Kind : std::uint8_t { null, scalar, list, map };

  Kind kind = Kind::null;
  std::string key;  ///< In a map, this value's key; in a list, the list's key.
  std::string text;
  std::vector<Value> children;  ///< A list's or a map's values, in the order written.
  std::shared_ptr<const std::string> file;
  std::int64_t line = 0;

  [[nodiscard]] Location where() const;
  /// The scalar, named by its key. Refuses any other kind.
  [[nodiscard]] Field field() const;
  /// A list's elements. A scalar or a map counts as a list of one, and null as a list of none.
  [[nodiscard]] std::vector<const Value*> items() const;
  /// A map's values. Null counts as an empty map; any other kind is refused.
  [[nodiscard]] const std::vector<Value>& entries() const;
  /// The entry whose key is `same_name` as this one, or null. Refuses two such entries.
  [[nodiscard]] const Value* find(std::string_view name) const;
};

/// Each parser refuses bad syntax, a repeated key, and nesting or alias expansion past the stated
/// limits.
[[nodiscard]] Value parse_yaml(std::string_view text, const std::string& file);
[[nodiscard]] Value parse_json(std::string_view text, const std::string& file);

}  // namespace astra
