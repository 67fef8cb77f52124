#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/counters.hpp"
#include "simulation/settings/settings.hpp"
#include "tools/text/layout.hpp"

// What the packet backend counted, for people.

namespace astra {

/// What the numbers of traffic classes stand for.
enum class ClassMeaning : std::uint8_t { parallel_axis, receiver };

/// "data parallel", "flows to 3".
[[nodiscard]] std::string class_name(std::uint32_t traffic_class, ClassMeaning meaning);
/// "leaf0 -> 3"
[[nodiscard]] std::string link_name(const LinkCounters& link);
/// "NSCC, with spray routing".
[[nodiscard]] std::string describe_transport(const Settings& settings);

/// Sums over the links, and the deepest of their queues.
[[nodiscard]] LinkCounters all_links(const NetworkCounters& counters);
/// At most `most` of the links that had a queue or were paused, the worst first.
[[nodiscard]] std::vector<const LinkCounters*> congested_links(const NetworkCounters& counters,
                                                               std::size_t most);

// Tables with a header, and at most so many other rows.
[[nodiscard]] std::vector<TableRow> congestion_rows(const NetworkCounters& counters,
                                                    std::size_t most);
[[nodiscard]] std::vector<TableRow> interference_rows(const NetworkCounters& counters,
                                                      ClassMeaning meaning, std::size_t most);

/// For a summary. Without counters, it has the caveat of a backend without packets, if there is
/// one.
[[nodiscard]] std::string packet_lines(const Settings& settings, const NetworkCounters* counters,
                                       ClassMeaning meaning, const std::string& caveat);

}  // namespace astra
