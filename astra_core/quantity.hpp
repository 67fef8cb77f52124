#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "astra_core/error.hpp"
#include "astra_core/units.hpp"

// Numbers and quantities, from text and to text.

namespace astra {

/// A piece of the user's text, with what an error about it needs.
struct Field {
  std::string_view text;
  std::string_view name;  ///< What the text is the value of: "bandwidth", "--npus".
  Location where;

  /// Throws `cluster.yml:7: bandwidth "400" <problem>`.
  [[noreturn]] void refuse(std::string_view problem, std::string_view hint) const;
};

// Each parser ignores surrounding space, and refuses a value that is negative, not finite or too
// large.
[[nodiscard]] std::int64_t parse_integer(const Field& field, std::int64_t least, std::int64_t most);
[[nodiscard]] double parse_number(const Field& field);
[[nodiscard]] bool parse_flag(const Field& field);     ///< true, false, yes, no, on, off, 1, 0
[[nodiscard]] double parse_share(const Field& field);  ///< "5%" or "0.05"
[[nodiscard]] Bytes parse_size(const Field& field);    ///< "64MiB", "800bit"; bare is bytes
[[nodiscard]] Time parse_time(const Field& field);     ///< "500ns" to "30d"; never bare
[[nodiscard]] Bandwidth parse_bandwidth(const Field& field);  ///< "400Gb/s"; never bare or zero
[[nodiscard]] double parse_flop_rate(const Field& field);     ///< "989 TFLOP/s", in FLOP/s
[[nodiscard]] double parse_power(const Field& field);         ///< "500W", "30 MW", in watts

/// A bare number in a format that fixes its unit, such as a `latency_ns` column.
[[nodiscard]] Time parse_time_in(const Field& field, Time unit);
[[nodiscard]] Bandwidth parse_bandwidth_in(const Field& field, Bandwidth unit);

// Formats for people: three or four digits, and a unit that suits the value.
[[nodiscard]] std::string format_time(Time time);            ///< "25.48 ms"
[[nodiscard]] std::string format_size(Bytes size);           ///< "64 MiB"
[[nodiscard]] std::string format_bandwidth(Bandwidth rate);  ///< "53.69 GB/s"
[[nodiscard]] std::string format_count(std::int64_t count);  ///< "131,072"
[[nodiscard]] std::string format_dollars(double dollars);    ///< "$2,432,000", "$7.5"

}  // namespace astra
