#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "astra_core/names.hpp"
#include "astra_core/quantity.hpp"

// Tables of the members that users may set. Files, `--set`, flags and help all derive from them.

namespace astra {

/// One member of a `T`. What `print` gives, `parse` takes back.
template <typename T>
struct MemberKey {
  std::string_view name;
  std::string_view help;
  void (*parse)(T&, const Field&);
  std::string (*print)(const T&);
};

/// Sets the member that `name` names. An unknown name is refused with the nearest known one.
template <typename T>
void set_key(T& target, std::span<const MemberKey<T>> keys, std::string_view name,
             const Field& value) {
  std::vector<std::string_view> names;
  names.reserve(keys.size());
  for (const MemberKey<T>& key : keys) names.push_back(key.name);
  keys[choose_name({name, "key", value.where}, names)].parse(target, value);
}

/// Makes the rows of a table for `T`, each from a pointer to its member.
template <typename T>
struct KeysOf {
  template <auto Member, auto Parse, auto Print>
  static constexpr MemberKey<T> custom(std::string_view name, std::string_view help) {
    return {name, help, [](T& target, const Field& field) { target.*Member = Parse(field); },
            [](const T& target) -> std::string { return Print(target.*Member); }};
  }

  template <std::uint32_t T::* Member, std::uint32_t Least, std::uint32_t Most>
  static constexpr MemberKey<T> count(std::string_view name, std::string_view help) {
    return custom<Member, parse_count<Least, Most>, print_plain<std::uint32_t>>(name, help);
  }

  /// A count that may also be "auto", which is stored as `Unset`.
  template <std::uint32_t T::* Member, std::uint32_t Least, std::uint32_t Most,
            std::uint32_t Unset = 0>
  static constexpr MemberKey<T> count_or_auto(std::string_view name, std::string_view help) {
    return {name, help,
            [](T& target, const Field& field) {
              target.*Member =
                  same_name(field.text, "auto") ? Unset : parse_count<Least, Most>(field);
            },
            [](const T& target) {
              return target.*Member == Unset ? std::string{"auto"} : print_plain(target.*Member);
            }};
  }

  template <bool T::* Member>
  static constexpr MemberKey<T> flag(std::string_view name, std::string_view help) {
    return custom<Member, parse_flag, print_plain<bool>>(name, help);
  }

  template <Time T::* Member>
  static constexpr MemberKey<T> time(std::string_view name, std::string_view help) {
    return custom<Member, parse_time, print_time>(name, help);
  }

  template <Bytes T::* Member>
  static constexpr MemberKey<T> size(std::string_view name, std::string_view help) {
    return custom<Member, parse_size, print_size>(name, help);
  }

  template <auto Member, const auto& Table>
  static constexpr MemberKey<T> choice(std::string_view name, std::string_view help) {
    return {name, help,
            [](T& target, const Field& field) { target.*Member = parse_choice(field, Table); },
            [](const T& target) { return std::string{name_of(target.*Member, Table)}; }};
  }

  template <auto Member, auto Parse>
  static constexpr MemberKey<T> number(std::string_view name, std::string_view help) {
    return custom<Member, Parse, print_plain<double>>(name, help);
  }

 private:
  template <std::uint32_t Least, std::uint32_t Most>
  static std::uint32_t parse_count(const Field& field) {
    return static_cast<std::uint32_t>(parse_integer(field, Least, Most));
  }
  template <typename V>
  static std::string print_plain(V value) {
    return fmt::format("{}", value);
  }
  static std::string print_size(Bytes value) { return fmt::format("{} B", value.count); }
  /// Unlike `format_time`, it keeps every digit.
  static std::string print_time(Time value) {
    return value >= 1s ? fmt::format("{} s", to_seconds(value))
                       : fmt::format("{} us", static_cast<double>(value.count()) / 1e6);
  }
};

}  // namespace astra
