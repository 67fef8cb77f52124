#pragma once

#include <cstdint>
#include <string_view>
#include <vector>

#include "astra_core/io/csv.hpp"

// The notation that keeps the peers' tables short: a cell may hold several words, and a word may be
// a range of numbers.

namespace astra::validation {

/// No case of a peer has more NPUs. The bound keeps a slip in a range from filling the memory.
constexpr std::uint32_t kMostPeerNpus = 1024;

/// The parts of a cell between spaces.
[[nodiscard]] std::vector<Field> words_in(const Field& cell);

/// The numbers of a cell such as "0..3 8 16..28:4", in that order. A range includes both of its
/// ends, and may give a stride after a colon. Each number must be below `count`.
[[nodiscard]] std::vector<std::uint32_t> numbers_in(const Field& cell, std::uint32_t count);

/// The rows of `table` that have the text of `name` in `column`. Refuses a name that no row has.
[[nodiscard]] std::vector<CsvRow> rows_named(const CsvTable& table, std::string_view column,
                                             const Field& name);

/// A peer's time in nanoseconds, which must be above zero.
[[nodiscard]] Time parse_recorded_time(const Field& cell);

}  // namespace astra::validation
