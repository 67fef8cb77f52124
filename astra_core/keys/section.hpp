#pragma once

#include <any>
#include <functional>
#include <initializer_list>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "astra_core/io/document.hpp"
#include "astra_core/keys/codec.hpp"
#include "astra_core/keys/key.hpp"
#include "astra_core/warnings.hpp"

// Tables of keys. Files, --set, flags, help and Python's keywords all derive from them.

namespace astra {

class SharedInputs;

/// What is gathered and remembered while keys are read.
struct Reading {
  Warnings warnings;
  std::vector<std::string> inputs;  ///< The files that were opened.
  SharedInputs* shared = nullptr;
  std::any settled;  ///< What one row leaves for later ones. The table's owner gives it a type.
};

struct Assignment {
  std::size_t row = 0;
  Value value;
};

/// The rows that a map sets, in the order of the table. Its keys may be nested, dotted, or the
/// names of flags. An unknown one is refused with the nearest that is known.
[[nodiscard]] std::vector<Assignment> match_keys(std::span<const SettingKey> keys,
                                                 const Value& map);

/// Adds what a flag of the table sets. The occurrences of a repeatable one become one list.
void match_flag(std::span<const SettingKey> keys, std::string_view flag, std::string_view text,
                std::vector<Assignment>& found);

/// The row of a name that is written in full. An unknown one is refused, as a key at `where`.
[[nodiscard]] std::size_t choose_key(std::span<const SettingKey> keys, std::string_view name,
                                     const Location& where);

/// Puts `value` in `map` under a dotted name, unless it is null.
void insert_nested(Value& map, std::string_view name, Value value);

/// A row of a table: how one key of a `T` is described, read and written.
template <typename T>
struct Key {
  using Reader = std::function<void(T&, const Value&, Reading&)>;
  using Writer = std::function<Value(const T&)>;

  SettingKey about;
  Reader read;
  Writer write;  ///< A row without a writer is shorthand for other rows, or cannot change a result.

  Key(SettingKey key, Reader reader, Writer writer = {})
      : about{std::move(key)}, read{std::move(reader)}, write{std::move(writer)} {}

  template <typename V, typename Owner>
  Key(SettingKey key, V Owner::* member, Codec<V> codec)
      : about{std::move(key)},
        read{[=](T& target, const Value& value, Reading&) { target.*member = codec.parse(value); }},
        write{[=](const T& source) { return codec.print(source.*member); }} {
    about.type = codec.type;
  }

  /// A member that stays empty unless it is given.
  template <typename V, typename Owner>
  Key(SettingKey key, std::optional<V> Owner::* member, Codec<V> codec)
      : about{std::move(key)},
        read{[=](T& target, const Value& value, Reading&) { target.*member = codec.parse(value); }},
        write{[=](const T& source) {
          return (source.*member).has_value() ? codec.print(*(source.*member)) : Value{};
        }} {
    about.type = codec.type;
  }

  /// A list, whose flag may be repeated.
  template <typename V, typename Owner>
  Key(SettingKey key, std::vector<V> Owner::* member, Codec<V> codec)
      : about{std::move(key)},
        read{[=](T& target, const Value& value, Reading&) {
          (target.*member).clear();
          for (const Value* item : value.items()) (target.*member).push_back(codec.parse(*item));
        }},
        write{[=](const T& source) {
          Value list = list_of({});
          for (const V& item : source.*member) list.children.push_back(codec.print(item));
          return list;
        }} {
    about.type = codec.type;
    about.flag.repeatable = true;
  }

  /// A scalar that stands for several members.
  Key(std::string_view name, std::string_view help, void (*parse)(T&, const Field&),
      std::string (*print)(const T&))
      : about{std::string{name}, help},
        read{[=](T& target, const Value& value, Reading&) { parse(target, value.field()); }},
        write{[=](const T& source) { return scalar(print(source)); }} {}
};

/// A table of the keys of a `T`. A default is what a row writes for `T{}`. Rows are read in order,
/// so one may refine those above it.
template <typename T>
class Section {
 public:
  using Reader = typename Key<T>::Reader;
  using Writer = typename Key<T>::Writer;

  Section() = default;
  Section(std::initializer_list<Key<T>> rows) {
    for (const Key<T>& row : rows) add(row);
  }

  void add(Key<T> row) {
    keys_.push_back(std::move(row.about));
    readers_.push_back(std::move(row.read));
    writers_.push_back(std::move(row.write));
  }
  void add(SettingKey key, Reader reader, Writer writer = {}) {
    add(Key<T>(std::move(key), std::move(reader), std::move(writer)));
  }
  template <typename Member, typename Owner, typename V>
  void add(SettingKey key, Member Owner::* member, Codec<V> codec) {
    add(Key<T>(std::move(key), member, codec));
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

  [[nodiscard]] std::vector<KeyDescription> describe(const T& defaults) const {
    std::vector<KeyDescription> all;
    all.reserve(keys_.size());
    for (std::size_t row = 0; row < keys_.size(); ++row) {
      all.push_back({keys_[row], write(defaults, row).text});
    }
    return all;
  }

 private:
  template <typename>
  friend class Section;

  std::vector<SettingKey> keys_;
  std::vector<Reader> readers_;
  std::vector<Writer> writers_;
};

/// Sets the one key that `name` names. An unknown name is refused with the nearest known one.
template <typename T>
void set_key(T& target, const Section<T>& table, std::string_view name, const Field& value) {
  Reading reading;
  table.apply(target, {choose_key(table.keys(), name, value.where), scalar_of(value)}, reading);
}

}  // namespace astra
