#pragma once

#include <cstdint>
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

/// Refuses schemas 0.0.2 and 0.0.3, which would decode without an error but with wrong meanings.
[[nodiscard]] TraceLayout layout_of(const std::vector<std::string_view>& records,
                                    const std::string& file);

/// Where the first attribute of a node's record starts, or the record's size.
[[nodiscard]] std::size_t start_of_attributes(std::string_view record);

}  // namespace astra::workloads
