#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

// A trace file as a run of records, before any of them is decoded.

namespace astra::workloads {

constexpr std::uint32_t kMaxRecordBytes = 1U << 28U;

enum class TraceLayout : std::uint8_t {
  current,     ///< Schema 0.0.4: a header, then nodes.
  headerless,  ///< The same, as converters wrote it in late 2023.
  first,       ///< The .eg files of early 2023.
};

/// Replaces `records` with the payloads in `bytes`: one at least, and none cut short.
void split_records(std::string_view bytes, const std::string& file,
                   std::vector<std::string_view>& records);

/// Tells the layout from the fields that occur. Refuses schemas 0.0.2 and 0.0.3, which would decode
/// without an error but with wrong meanings.
[[nodiscard]] TraceLayout layout_of(const std::vector<std::string_view>& records,
                                    const std::string& file);

/// Where the first attribute of a trace node's record starts, or the record's size.
[[nodiscard]] std::size_t start_of_attributes(std::string_view record);

/// Where the start time and the duration lie in the part of a record before its attributes, or
/// where they would lie if it has none. Nothing if other fields come between the two.
[[nodiscard]] std::optional<std::size_t> start_of_times(std::string_view head);

/// Removes a start time and a duration, as far as they are there, from the front of `fields`.
/// Returns the duration in microseconds.
[[nodiscard]] std::uint64_t take_times(std::string_view& fields);

}  // namespace astra::workloads
