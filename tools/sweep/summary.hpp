#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "astra_core/warnings.hpp"
#include "tools/sweep/outcome.hpp"
#include "tools/text/layout.hpp"

// A sweep for people: the summary, and the pieces of it that the report shows too.

namespace astra::sweep {

[[nodiscard]] std::string count_text(std::uint64_t count);
/// "rail.size" for cluster.network.rail.size.
[[nodiscard]] std::string short_name(std::string_view name);
/// "npus, rail.size"
[[nodiscard]] std::string varied_names(const Heading& heading);
/// "time" for time_ns.
[[nodiscard]] std::string column_label(std::string_view column);
/// In the unit that its column's name ends in: "1.25 s", "$12.8M".
[[nodiscard]] std::string format_result(std::string_view column, double value);
/// "npus=64, backend=flow"
[[nodiscard]] std::string describe_point(const Heading& heading,
                                         const std::vector<std::string>& values);

struct Listing {
  std::vector<TableRow> rows;  ///< The first is the header.
  std::string alignment;
};

[[nodiscard]] Listing best_listing(const Digest& digest, std::size_t most);
/// Of a longer front, `most` that are evenly spread.
[[nodiscard]] Listing front_listing(const Digest& digest, std::size_t most);

/// The commonest of those in the table.
void add_point_warnings(const Digest& digest, Warnings& warnings);

[[nodiscard]] std::string outcome_summary(const Outcome& outcome);

}  // namespace astra::sweep
