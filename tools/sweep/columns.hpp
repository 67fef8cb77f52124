#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "astra_core/facts/facts.hpp"
#include "search/sweep/rows.hpp"

// The columns of a sweep's table, for people. The table may come from other processes, so all that
// is known of a column is its name.

namespace astra::tools::sweep {

/// "rail.size" for cluster.network.rail.size.
[[nodiscard]] std::string short_name(std::string_view name);
/// "time" for time_ns.
[[nodiscard]] std::string column_label(std::string_view column);
/// A result in the unit that its column's name ends in: "1.25 s", "$12.80M".
[[nodiscard]] std::string format_result(std::string_view column, double value);
/// "npus=64, backend=flow"
[[nodiscard]] std::string describe_point(const search::sweep::Heading& heading,
                                         const std::vector<std::string>& values);

/// A point's number, and the values that vary.
[[nodiscard]] Facts point_facts(const search::sweep::Heading& heading, std::uint64_t point,
                                const std::vector<std::string>& values);
/// The same facts of a row's point, and its results.
[[nodiscard]] Facts row_facts(const search::sweep::Layout& layout, const search::sweep::Row& row);

/// What a view of such rows shows: the point, `goal`, and the results that people look for first.
[[nodiscard]] std::vector<std::string> headline_columns(const search::sweep::Heading& heading,
                                                        std::string_view goal);

}  // namespace astra::tools::sweep
