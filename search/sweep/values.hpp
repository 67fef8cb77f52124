#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "astra_core/quantity.hpp"

// The values that a name takes in a study.

namespace astra::search::sweep {

constexpr std::uint64_t kMaxPoints = 100'000'000;

/// A number and its unit: "400 Gb/s" is 400 and "Gb/s". A plain number has no unit.
struct Amount {
  double number = 0;
  std::string unit;

  /// Reads a number that is not negative, perhaps with a unit without digits. Any other text gives
  /// nothing.
  [[nodiscard]] static std::optional<Amount> read(std::string_view text);
  /// The number in another unit, or nothing if the units measure different things. A plain number
  /// can be a count of bytes.
  [[nodiscard]] std::optional<double> in(std::string_view other_unit) const;
};

/// A list of values, in which a range takes no more memory than one value.
class Values {
 public:
  void add(std::string text);
  /// Adds one value, or a range such as "1..8", "0..100%:25%", "64..4096:x2" or "8B..8GiB".
  /// `of_sizes` makes plain numbers bytes, so that "8..1024" doubles too.
  void add_value_or_range(const Field& item, bool of_sizes = false);

  [[nodiscard]] std::uint64_t size() const { return ends_.empty() ? 0 : ends_.back(); }
  [[nodiscard]] std::string operator[](std::uint64_t index) const;
  /// The values that come from no range, and the first of each range.
  [[nodiscard]] std::vector<std::string> written() const;

 private:
  struct Range {
    Amount first;
    double step = 1;  ///< A factor if it multiplies, and otherwise in the unit of `first`.
    bool multiplies = false;
    bool picks_size_unit = false;

    [[nodiscard]] std::string operator[](std::uint64_t index) const;
  };

  std::vector<std::variant<std::string, Range>> items_;
  std::vector<std::uint64_t> ends_;  ///< How many values there are up to the end of each item.
};

}  // namespace astra::search::sweep
