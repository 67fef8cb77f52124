#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "backends/counters.hpp"
#include "simulation/settings/settings.hpp"
#include "tools/report/report.hpp"

// What the packet backend counted.

namespace astra::tools {

/// What the numbers of traffic classes stand for.
enum class ClassMeaning : std::uint8_t { parallel_axis, receiver };

/// "data parallel", "flows to 3".
[[nodiscard]] std::string class_name(std::uint32_t traffic_class, ClassMeaning meaning);
/// "leaf0 -> 3"
[[nodiscard]] std::string link_name(const backends::LinkCounters& link);
/// "NSCC, under spray routing".
[[nodiscard]] std::string describe_transport(const simulation::Settings& settings);

/// At most `most` of the links that had a queue or were paused, the worst first.
[[nodiscard]] std::vector<const backends::LinkCounters*> congested_links(
    const backends::NetworkCounters& counters, std::size_t most);

/// The fact `packets`, and the `caveat` of a backend without packets, whose `counters` are null.
[[nodiscard]] Facts packet_facts(const backends::NetworkCounters* counters, ClassMeaning meaning,
                                 const std::string& caveat);
/// Adds the lines and tables that show those facts.
void show_packets(Report& report, const Facts& facts, const simulation::Settings& settings,
                  const backends::NetworkCounters* counters);

}  // namespace astra::tools
