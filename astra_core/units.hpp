#pragma once

#include <chrono>
#include <compare>
#include <cstdint>

namespace astra {

using Time = std::chrono::duration<std::int64_t, std::pico>;  ///< Exact; spans 106 days.
/// The time of an event that does not come.
constexpr Time kNoEvent = Time::max();

struct Bytes {
  std::int64_t count = 0;
  friend constexpr auto operator<=>(Bytes, Bytes) = default;
};

struct Bandwidth {
  std::int64_t bytes_per_second = 0;
  friend constexpr auto operator<=>(Bandwidth, Bandwidth) = default;
};

/// Each of these throws an InputError that states the limit.
[[noreturn]] void throw_time_overflow();
[[noreturn]] void throw_size_overflow();

/// Sums and products of values that come from the user: overflow is an error, never a wrap.
[[nodiscard]] constexpr Time checked_sum(Time first, Time second) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(first.count(), second.count(), &sum)) throw_time_overflow();
  return Time{sum};
}

[[nodiscard]] constexpr Time checked_product(Time time, std::int64_t factor) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(time.count(), factor, &product)) throw_time_overflow();
  return Time{product};
}

[[nodiscard]] constexpr Bytes operator+(Bytes first, Bytes second) {
  std::int64_t sum = 0;
  if (__builtin_add_overflow(first.count, second.count, &sum)) throw_size_overflow();
  return Bytes{sum};
}

[[nodiscard]] constexpr Bytes operator*(Bytes size, std::int64_t factor) {
  std::int64_t product = 0;
  if (__builtin_mul_overflow(size.count, factor, &product)) throw_size_overflow();
  return Bytes{product};
}

/// `parts` of `whole` equal shares of `size`. Rounds up, so that no byte is lost.
[[nodiscard]] constexpr Bytes share_of(Bytes size, std::int64_t parts, std::int64_t whole) {
  const __int128_t bytes = ((__int128_t{size.count} * parts) + whole - 1) / whole;
  if (bytes > INT64_MAX) throw_size_overflow();
  return Bytes{static_cast<std::int64_t>(bytes)};
}

/// Time to put `size` on a link. Rounds up, so that no transfer is free.
[[nodiscard]] constexpr Time operator/(Bytes size, Bandwidth rate) {
  const __int128_t scaled = __int128_t{size.count} * Time::period::den;
  const __int128_t time = (scaled + rate.bytes_per_second - 1) / rate.bytes_per_second;
  if (time > INT64_MAX) throw_time_overflow();
  return Time{static_cast<Time::rep>(time)};
}
static_assert(Bytes{1} / Bandwidth{900'000'000'000} == Time{2});

/// The nearest whole number of picoseconds to a count that is not negative.
[[nodiscard]] constexpr Time from_picoseconds(double count) {
  if (!(count < 0x1p63)) throw_time_overflow();
  const auto whole = static_cast<Time::rep>(count);
  return Time{whole + (count - static_cast<double>(whole) >= 0.5 ? 1 : 0)};
}

[[nodiscard]] constexpr Time from_seconds(double count) { return from_picoseconds(count * 1e12); }

[[nodiscard]] constexpr Time scaled(Time time, double factor) {
  return factor == 1 ? time : from_picoseconds(static_cast<double>(time.count()) * factor);
}

[[nodiscard]] constexpr double to_seconds(Time time) {
  return static_cast<double>(time.count()) / 1e12;
}

[[nodiscard]] constexpr double to_nanoseconds(Time time) {
  return static_cast<double>(time.count()) / 1e3;
}

[[nodiscard]] constexpr double gigabytes_per_second(Bandwidth rate) {
  return static_cast<double>(rate.bytes_per_second) / 1e9;
}

inline namespace literals {
using namespace std::chrono_literals;

// NOLINTBEGIN(readability-identifier-naming): units keep their own letter case.
constexpr Bytes operator""_B(unsigned long long count) {
  return {static_cast<std::int64_t>(count)};
}
constexpr Bytes operator""_MB(unsigned long long count) { return operator""_B(count * 1'000'000); }
constexpr Bytes operator""_KiB(unsigned long long count) { return operator""_B(count << 10U); }
constexpr Bytes operator""_MiB(unsigned long long count) { return operator""_B(count << 20U); }
constexpr Bytes operator""_GiB(unsigned long long count) { return operator""_B(count << 30U); }
constexpr Bandwidth operator""_GBps(unsigned long long count) {
  return {static_cast<std::int64_t>(count) * 1'000'000'000};
}
// NOLINTEND(readability-identifier-naming)
}  // namespace literals

}  // namespace astra
