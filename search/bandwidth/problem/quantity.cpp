#include "search/bandwidth/problem/quantity.hpp"

#include <cmath>

#include <fmt/core.h>

#include "astra_core/text.hpp"

namespace astra::search::bandwidth {
namespace {

constexpr std::string_view kDollarUnit = "usd";

}  // namespace

Quantity::Unit unit_in(std::string_view text) {
  const std::string folded = fold_case(trim_space(text));
  if (folded.ends_with(kDollarUnit)) return Quantity::Unit::dollars;
  return folded.ends_with('s') ? Quantity::Unit::gigabytes_per_second : Quantity::Unit::none;
}

Quantity parse_quantity(Field field) {
  const Quantity::Unit unit = unit_in(field.text);
  if (unit == Quantity::Unit::gigabytes_per_second) {
    return {gigabytes_per_second(parse_bandwidth(field)), unit};
  }
  field.text = trim_space(field.text);
  if (unit == Quantity::Unit::dollars) field.text.remove_suffix(kDollarUnit.size());
  return {parse_number(field), unit};
}

std::string to_string(Quantity quantity) {
  const auto [value, unit] = quantity;
  if (unit == Quantity::Unit::dollars) return format_dollars(value);
  return fmt::format("{:.9g}{}", value, unit == Quantity::Unit::none ? "" : " GB/s");
}

}  // namespace astra::search::bandwidth
