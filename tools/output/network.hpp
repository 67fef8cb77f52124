#pragma once

#include <cstdint>
#include <span>
#include <string_view>

#include "simulation/result.hpp"
#include "tools/report/report.hpp"

// What the commands that play traffic say of the network.

namespace astra::tools {

/// Sets the title, "all-reduce on 8 NPUs (H100) of dgx-h100", and lists the dimensions.
void add_cluster_title(Report& report, std::string_view work, const simulation::Cluster& cluster,
                       std::uint32_t npus);

/// The fact `dimensions`, which has the traffic on each.
[[nodiscard]] Fact dimensions_fact(std::span<const simulation::AxisUse> axes);

/// The axis that has the busiest link; null if no link carried anything.
[[nodiscard]] const simulation::AxisUse* busiest_axis(std::span<const simulation::AxisUse> axes);
void add_busiest_link_line(Report& report, std::span<const simulation::AxisUse> axes, Time run);
void add_ecmp_line(Report& report, const simulation::Settings& settings,
                   std::span<const simulation::AxisUse> axes);

}  // namespace astra::tools
