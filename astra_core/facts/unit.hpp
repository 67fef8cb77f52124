#pragma once

#include <cstdint>
#include <string>
#include <string_view>

// The units of results, and how people read a number in each.

namespace astra {

struct FactUnit {
  std::string_view name;          ///< The unit in JSON and CSV: "ns". Empty for a count.
  std::string (*format)(double);  ///< For people: "25.48 ms".
  std::string_view heading;       ///< If not empty, a table has this in its header: "us".
};

namespace unit {

// A key that ends in _ns, _bytes, _GBps, _dollars or _watts has that unit without saying so.
extern const FactUnit time;
extern const FactUnit size;
extern const FactUnit rate;
extern const FactUnit dollars;
extern const FactUnit watts;

extern const FactUnit count;      ///< "131,072"
extern const FactUnit index;      ///< A rank or a point: "131072".
extern const FactUnit number;     ///< "0.5125"
extern const FactUnit share;      ///< 0.125 is "12.5%".
extern const FactUnit change;     ///< 0.125 is "+12.5%", and 39 is "40x".
extern const FactUnit ratio;      ///< "1.25x"
extern const FactUnit flop_rate;  ///< In FLOP/s.
extern const FactUnit days;
extern const FactUnit long_time;  ///< In nanoseconds, and read as "2.5 h".

}  // namespace unit

/// The unit that a key ends in, or null.
[[nodiscard]] const FactUnit* unit_of_key(std::string_view key);

/// Three digits, or all that it has before the point: "0.512", "41.3", "1,204".
[[nodiscard]] std::string format_figure(double value);
/// As `format_time`, and past the span of a `Time`.
[[nodiscard]] std::string format_seconds(double seconds);
/// "12.5%"
[[nodiscard]] std::string format_share(double share);
/// "+12.5%"
[[nodiscard]] std::string format_signed_share(double share);
/// "1 rank", "1,024 ranks".
[[nodiscard]] std::string counted(std::int64_t count, std::string_view noun);

}  // namespace astra
