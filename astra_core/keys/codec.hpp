#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/core.h>

#include "astra_core/io/document.hpp"
#include "astra_core/keys/key.hpp"
#include "astra_core/names.hpp"

// The types of the values of keys.

namespace astra {

/// Reads a value from a document and prints it back, without loss. A value that is not set prints
/// as null.
template <typename V>
struct Codec {
  V (*parse)(const Value&);
  Value (*print)(const V&);
  ValueType type = ValueType::other;
};

[[nodiscard]] Value scalar(std::string_view text);
/// The field as a scalar that keeps its name and its place.
[[nodiscard]] Value scalar_of(const Field& field);
[[nodiscard]] Value list_of(std::vector<Value> items);

/// Whether the value is this word, such as "auto".
[[nodiscard]] bool is_word(const Value& value, std::string_view word);

/// A list's elements, with each scalar cut at its `separators`: "a,b" is the same as [a, b].
[[nodiscard]] std::vector<Value> split_items(const Value& value, std::string_view separators = ",");

/// A speed as a share of nominal, above zero.
[[nodiscard]] double parse_speed(const Value& value);

namespace codec {

extern const Codec<std::string> text;
/// A path, relative to the file that names it. It prints as an absolute path, which holds wherever
/// the settings are saved.
extern const Codec<std::string> path;
extern const Codec<bool> boolean;
extern const Codec<double> factor;  ///< Above zero.
extern const Codec<double> share;   ///< From zero to below one.
extern const Codec<Time> time;
extern const Codec<Time> long_time;  ///< A time that prints in microseconds or seconds.
extern const Codec<Bytes> size;
extern const Codec<Bandwidth> bandwidth;

// In these, "none" stands for zero.
extern const Codec<Bandwidth> bandwidth_or_none;
extern const Codec<Bytes> size_or_none;
extern const Codec<double> flop_rate_or_none;
extern const Codec<double> power_or_none;  ///< In watts.

template <typename V, std::int64_t Least, std::int64_t Most>
constexpr Codec<V> kInteger{
    [](const Value& value) { return static_cast<V>(parse_integer(value.field(), Least, Most)); },
    [](const V& number) { return scalar(std::to_string(number)); }, ValueType::integer};

template <std::int64_t Most, std::int64_t Least = 1>
constexpr Codec<std::uint32_t> kCount = kInteger<std::uint32_t, Least, Most>;

/// "auto" stands for `Unset`.
template <std::int64_t Most, std::int64_t Least = 1, std::uint32_t Unset = 0>
constexpr Codec<std::uint32_t> kCountOrAuto{
    [](const Value& value) {
      return is_word(value, "auto") ? Unset : kCount<Most, Least>.parse(value);
    },
    [](const std::uint32_t& count) {
      return count == Unset ? scalar("auto") : kCount<Most, Least>.print(count);
    },
    ValueType::integer};

/// Prints a number with all its digits.
[[nodiscard]] Value print_number(const double& number);

/// `Parse` says which numbers are allowed.
template <double (*Parse)(const Field&)>
constexpr Codec<double> kNumber{[](const Value& value) { return Parse(value.field()); },
                                print_number, ValueType::number};

/// The codec of a type that has a grammar of its own. `Print` gives a string.
template <auto Parse, auto Print, typename V = decltype(Parse(Field{}))>
constexpr Codec<V> kText{[](const Value& value) { return Parse(value.field()); },
                         [](const V& parsed) { return scalar(Print(parsed)); }, ValueType::text};

template <const auto& Table, typename V = decltype(Table[0].value)>
constexpr Codec<V> kChoice{[](const Value& value) { return parse_choice(value.field(), Table); },
                           [](const V& choice) { return scalar(name_of(choice, Table)); },
                           ValueType::text};

}  // namespace codec
}  // namespace astra
