#pragma once

#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "astra_core/io/document.hpp"

namespace astra {

/// Makes a `Value` from a parser's events, within the stated limits. YAML and JSON share it.
class DocumentBuilder {
 public:
  /// Refuses a text of more than `size_limit` bytes.
  DocumentBuilder(const std::string& file, std::size_t size, std::size_t size_limit);

  /// Whether a map is open, and its next entry has no key yet.
  [[nodiscard]] bool expects_key() const;
  /// Names the next value, which takes this line as its own.
  void key(std::string name, std::int64_t line);

  // A function that completes a value returns it, valid until the next call.
  Value& add(Value::Kind kind, std::string text, std::int64_t line);
  void open(Value::Kind kind, std::int64_t line);
  Value& close();
  /// Adds a copy of an earlier value. Its parts keep their own lines.
  void add_copy(const Value& original, std::int64_t line);

  [[nodiscard]] Value finish() { return std::move(root_); }
  [[noreturn]] void refuse(std::int64_t line, std::string_view problem,
                           std::string_view hint) const;
  [[noreturn]] void refuse_value_count(std::int64_t line) const;

 private:
  struct Key {
    std::string name;
    std::int64_t line;
  };

  std::shared_ptr<const std::string> file_;
  Value root_;
  std::vector<Value*> open_;  ///< Only the innermost gains children, so none of them moves.
  std::optional<Key> key_;
  std::size_t value_count_ = 0;
};

}  // namespace astra
