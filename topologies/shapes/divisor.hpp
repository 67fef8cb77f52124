#pragma once

#include <cstdint>

namespace astra::topologies {

/// Divides by multiplying, for divisors that every route meets. Exact for operands below 2^31.
class Divisor {
 public:
  constexpr explicit Divisor(std::uint32_t value = 1)
      : value_{value}, inverse_{((std::uint64_t{1} << 63U) / value) + 1} {}

  [[nodiscard]] constexpr std::uint32_t value() const { return value_; }
  [[nodiscard]] constexpr std::uint32_t quotient(std::uint32_t number) const {
    return static_cast<std::uint32_t>((__uint128_t{inverse_} * number) >> 63U);
  }
  [[nodiscard]] constexpr std::uint32_t remainder(std::uint32_t number) const {
    return number - (quotient(number) * value_);
  }

 private:
  std::uint32_t value_;
  std::uint64_t inverse_;
};

}  // namespace astra::topologies
