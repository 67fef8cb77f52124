#include "tools/output/network.hpp"

#include <algorithm>

namespace astra::tools {

using simulation::AxisUse;

void add_cluster_title(Report& report, std::string_view work, const simulation::Cluster& cluster,
                       std::uint32_t npus) {
  const std::string& model = cluster.npu.name;
  report.title = fmt::format("{} on {}{} of {}", work, counted(npus, "NPU"),
                             model.empty() ? "" : fmt::format(" ({})", model), cluster.name);
  report.show(each(cluster.network.dimensions, [](const topologies::DimensionSpec& dimension) {
    return Facts{{"name", "", dimension.name},
                 {"description", "", topologies::describe(dimension)}};
  }));
}

Fact dimensions_fact(std::span<const AxisUse> axes) {
  return {"dimensions", "traffic by dimension", each(axes, [](const AxisUse& axis) {
            return Facts{{"name", "dimension", axis.name},
                         {"traffic_bytes", "payload over all links", axis.bytes},
                         {"busiest_link", "busiest link", axis.busiest_link},
                         {"busiest_link_ns", "time of its bytes", axis.busiest_link_time},
                         {"ecmp_collisions", "ECMP collisions", axis.collisions}};
          })};
}

const AxisUse* busiest_axis(std::span<const AxisUse> axes) {
  const auto busiest = std::ranges::max_element(axes, {}, &AxisUse::busiest_link_time);
  return busiest == axes.end() || busiest->busiest_link.empty() ? nullptr : &*busiest;
}

void add_busiest_link_line(Report& report, std::span<const AxisUse> axes, Time run) {
  const AxisUse* axis = busiest_axis(axes);
  if (axis == nullptr) return;
  report.line("Busiest link", "{} in {}: its bytes take {}, {} of the run", axis->busiest_link,
              axis->name, format_time(axis->busiest_link_time),
              time_share(axis->busiest_link_time, run).for_people());
}

void add_ecmp_line(Report& report, const simulation::Settings& settings,
                   std::span<const AxisUse> axes) {
  if (settings.cluster.network.routing != topologies::Routing::ecmp ||
      backends::traits_of(settings.backend).forwards)
    return;
  std::int64_t collisions = 0;
  for (const AxisUse& axis : axes) collisions += axis.collisions;
  report.line("ECMP", "collisions make {} busier than any is under even spraying",
              counted(collisions, "link"));
}

}  // namespace astra::tools
