#pragma once

#include <functional>
#include <span>
#include <string>
#include <utility>
#include <vector>

#include "astra_core/io/document.hpp"
#include "astra_core/warnings.hpp"
#include "simulation/settings/codec.hpp"
#include "simulation/settings/setting_key.hpp"

namespace astra {

class SharedInputs;

struct Job;

/// What is gathered and remembered while settings are read.
struct Reading {
  Warnings warnings;
  std::vector<std::string> inputs;
  bool ring_is_one_way = false;  ///< As it is beside ASTRA-sim's files.
  SharedInputs* shared = nullptr;
  /// What a job is before its own keys: the defaults, as ASTRA-sim's files may have changed them.
  const Job* plain_job = nullptr;
};

struct Assignment {
  std::size_t row = 0;
  Value value;
};

/// The rows that a map sets, in the order of the table. Its keys may be nested, dotted, or the
/// names of flags. An unknown one is refused with the nearest that is known.
[[nodiscard]] std::vector<Assignment> match_keys(std::span<const SettingKey> keys,
                                                 const Value& map);

/// Puts `value` in `map` under a dotted name, unless it is null.
void insert_nested(Value& map, std::string_view name, Value value);

/// Rows of the table of settings: how each key of a `T` is described, read and written. A default
/// is what a row writes for `T{}`. Rows are read in order, so one may refine those above it.
template <typename T>
class Section {
 public:
  using Reader = std::function<void(T&, const Value&, Reading&)>;
  using Writer = std::function<Value(const T&)>;

  /// A row without a writer is shorthand for other rows, or cannot change a result.
  void add(SettingKey key, Reader reader, Writer writer = {}) {
    keys_.push_back(std::move(key));
    readers_.push_back(std::move(reader));
    writers_.push_back(std::move(writer));
  }

  template <typename V>
  void add(SettingKey key, V T::* member, Codec<V> codec) {
    add(
        std::move(key),
        [=](T& target, const Value& value, Reading&) { target.*member = codec.parse(value); },
        [=](const T& source) { return codec.print(source.*member); });
  }

  /// Adds the rows of a part of `T`, with `prefix` before their names. `part` is a member pointer,
  /// or a function that finds the part.
  template <typename Part>
  void nest(std::string_view prefix, const Section<Part>& inner, auto part) {
    for (std::size_t row = 0; row < inner.keys_.size(); ++row) {
      SettingKey key = inner.keys_[row];
      key.name = std::string{prefix} + key.name;
      Writer writer;
      if (inner.writers_[row]) {
        writer = [part, write = inner.writers_[row]](const T& source) {
          return write(std::invoke(part, source));
        };
      }
      add(
          std::move(key),
          [part, read = inner.readers_[row]](T& target, const Value& value, Reading& reading) {
            read(std::invoke(part, target), value, reading);
          },
          std::move(writer));
    }
  }

  [[nodiscard]] std::span<const SettingKey> keys() const { return keys_; }

  void apply(T& target, const Assignment& assignment, Reading& reading) const {
    readers_[assignment.row](target, assignment.value, reading);
  }

  void read(T& target, const Value& map, Reading& reading) const {
    for (const Assignment& assignment : match_keys(keys_, map)) apply(target, assignment, reading);
  }

  [[nodiscard]] Value write(const T& source, std::size_t row) const {
    return writers_[row] ? writers_[row](source) : Value{};
  }

  /// A map that `read` turns back into `source`.
  [[nodiscard]] Value write(const T& source) const {
    Value map{.kind = Value::Kind::map};
    for (std::size_t row = 0; row < keys_.size(); ++row) {
      insert_nested(map, keys_[row].name, write(source, row));
    }
    return map;
  }

 private:
  template <typename>
  friend class Section;

  std::vector<SettingKey> keys_;
  std::vector<Reader> readers_;
  std::vector<Writer> writers_;
};

/// A section from a lower layer's table, whose rows have a name, help, `parse` and `print`.
template <template <typename> typename Row, typename T>
[[nodiscard]] Section<T> section_of(std::span<const Row<T>> rows) {
  Section<T> section;
  for (const Row<T>& row : rows) {
    section.add(
        {std::string{row.name}, row.help},
        [row](T& target, const Value& value, Reading&) { row.parse(target, value.field()); },
        [row](const T& source) { return scalar(row.print(source)); });
  }
  return section;
}

}  // namespace astra
