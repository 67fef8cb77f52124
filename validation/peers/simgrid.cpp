// The finish times that SimGrid recorded for flows that share links max-min fairly.

#include <algorithm>
#include <set>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "validation/peers/cells.hpp"
#include "validation/peers/flow_tables.hpp"
#include "validation/peers/peers.hpp"

namespace astra::validation {
namespace {

/// Both simulators solve the same equations, so only rounding parts them. astra rounds each finish
/// up to a picosecond, and those roundings add up along a chain of flows that delay one another.
constexpr Time kSimGridLimit{100};

/// The figure of the case's flow whose finish differs most. The case also names its network.
PeerFigure worst_flow_of(const CsvTable& table, const CsvTable& networks, const Field& name) {
  const simulation::Settings settings = settings_on_network(networks, name, {{"backend", "flow"}});
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  std::vector<simulation::Flow> flows;
  std::vector<Time> recorded;
  for (const CsvRow& row : rows_named(table, "case", name)) {
    add_flows(row, topology->npu_count(), flows);
    recorded.resize(flows.size(), parse_recorded_time(row["finish_ns"]));
  }
  const std::vector<Time> finishes = simulation::time_flows(settings, *topology, flows).finishes;
  PeerFigure worst{.name = std::string{name.text},
                   .figure = fmt::format("worst of {} flows", format_count(std::ssize(flows))),
                   .limit = kSimGridLimit};
  for (std::size_t flow = 0; flow < flows.size(); ++flow) {
    if (std::chrono::abs(finishes[flow] - recorded[flow]) < worst.distance()) continue;
    worst.recorded = recorded[flow];
    worst.simulated = finishes[flow];
  }
  return worst;
}

}  // namespace

std::vector<Agreement> agree_with_simgrid(SuiteRun& run) {
  const auto table = run.measurements.table(
      "simgrid-flows", {"case", "src", "dst", "bytes", "start_ns", "finish_ns"});
  if (!table) return {};
  const CsvTable networks = read_flow_networks(run.measurements);
  std::vector<Field> names;
  std::set<std::string_view> seen;
  for (CsvRow row{*table, 0}; row.index < table->row_count(); ++row.index) {
    if (seen.insert(row["case"].text).second) names.push_back(row["case"]);
  }
  Agreement agreement{
      .key = "simgrid",
      .title = "SimGrid",
      .remark =
          "Finish times recorded from SimGrid 3.32 (model CM02, without cross-traffic or a TCP "
          "window), beside the flow backend's. Both share links max-min fairly, so the limit "
          "allows only for rounding to picoseconds. It applies to every flow.",
      .peer = "SimGrid",
      .absolute = true,
      .cases = names.size(),
      .figures = std::vector<PeerFigure>(names.size())};
  parallel_for(names.size(), run.threads, run.progress, "cases", [&](std::size_t index) {
    agreement.figures[index] = worst_flow_of(*table, networks, names[index]);
  });
  return {std::move(agreement)};
}

}  // namespace astra::validation
