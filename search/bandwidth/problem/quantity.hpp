#pragma once

#include <cstdint>
#include <string>

#include "astra_core/quantity.hpp"

namespace astra::search::bandwidth {

/// A number in a constraint, or a budget.
struct Quantity {
  enum class Unit : std::uint8_t { none, gigabytes_per_second, dollars };

  double value = 0;
  Unit unit = Unit::none;
  friend auto operator<=>(const Quantity&, const Quantity&) = default;
};

/// The unit of a text, judged by its ending alone.
[[nodiscard]] Quantity::Unit unit_in(std::string_view text);

/// Parses a text such as "2.5", "400 Gb/s" or "15e6 USD".
[[nodiscard]] Quantity parse_quantity(Field field);

/// Gives a text such as "50 GB/s" or "$15,000,000".
[[nodiscard]] std::string to_string(Quantity quantity);

}  // namespace astra::search::bandwidth
