// The times that htsim and ns-3 recorded for flows under NSCC and RoCE. Marks, trims and hashes are
// random, so single flows cannot be compared: each figure is a mean over the peer's seeds.

#include <algorithm>
#include <array>
#include <span>
#include <string>
#include <vector>

#include <fmt/core.h>

#include "simulation/lowering/via.hpp"
#include "validation/peers/cells.hpp"
#include "validation/peers/flow_tables.hpp"
#include "validation/peers/peers.hpp"

namespace astra::validation {
namespace {

/// The packet backend's shortcuts may move a time by this much, on top of a case's tolerance.
constexpr double kPacketShortcutShare = 0.01;

constexpr std::string_view kPacketMethod =
    "beside the packet backend's. Nothing is fitted to them. Each figure is a mean over the peer's "
    "seeds, with hashed flows on the paths that the peer gave them. A limit is the mean difference "
    "of a third implementation of the same rules, plus four of its standard deviations, plus 1% "
    "for the shortcuts. The last column is the difference on the flow backend, which has no "
    "packets and no limit.";

/// The two figures of a run.
struct FlowTimes {
  Time last_finish{};
  Time mean_flow{};

  FlowTimes& operator+=(const FlowTimes& other) {
    last_finish += other.last_finish;
    mean_flow += other.mean_flow;
    return *this;
  }
};

struct PacketFigureKind {
  std::string_view name;
  std::string_view tolerance_column;
  Time FlowTimes::* time = nullptr;
};

constexpr auto kPacketFigures = std::to_array<PacketFigureKind>({
    {.name = "last finish",
     .tolerance_column = "last_finish_tolerance",
     .time = &FlowTimes::last_finish},
    {.name = "mean flow", .tolerance_column = "mean_flow_tolerance", .time = &FlowTimes::mean_flow},
});

struct PacketTables {
  CsvTable networks;
  CsvTable flows;
  CsvTable runs;
};

FlowTimes flow_times_of(const simulation::Settings& settings, const topologies::Topology& topology,
                        std::span<const simulation::Flow> flows) {
  const std::vector<Time> finishes = simulation::time_flows(settings, topology, flows).finishes;
  Time sum{};
  for (std::size_t flow = 0; flow < flows.size(); ++flow) sum += finishes[flow] - flows[flow].start;
  return {.last_finish = std::ranges::max(finishes), .mean_flow = sum / std::ssize(flows)};
}

/// The cell has a character for each flow: the number of the spine that the peer's hash sent its
/// data or its acknowledgements through, or "x" for a flow that stays within a leaf.
void pin_to_spines(const Field& spines, const topologies::Topology& topology,
                   std::uint32_t simulation::Flow::* via, std::span<simulation::Flow> flows) {
  if (spines.text.empty()) return;
  if (spines.text.size() != flows.size()) {
    spines.refuse(fmt::format("does not have a character for each of {} flows", flows.size()),
                  "give a spine's number for each, or x for a flow that crosses none");
  }
  const simulation::VertexNames names{topology};
  for (std::size_t index = 0; index < flows.size(); ++index) {
    if (spines.text[index] == 'x') continue;
    simulation::Flow& flow = flows[index];
    const std::string name = fmt::format("spine{}", spines.text[index]);
    const Field spine{.text = name, .name = spines.name, .where = spines.where};
    flow.*via = names.find(spine);
    topologies::Route route;
    topology.next_hops(flow.src, flow.dst, route);
    if (!simulation::keep_paths_through(topology, flow.*via, route)) {
      spine.refuse(fmt::format("is on no path of flow {}", index + 1), "write x for that flow");
    }
  }
}

std::vector<PeerFigure> figures_of_packet_case(const CsvRow& row, const PacketTables& tables) {
  std::vector<simulation::Option> options{{"backend", "packet"}};
  for (const Field& word : words_in(row["set"])) options.push_back({"set", std::string{word.text}});
  simulation::Settings settings =
      settings_on_network(tables.networks, row["network"], std::move(options));
  const std::vector<CsvRow> traffic = rows_named(tables.flows, "traffic", row["traffic"]);
  const std::vector<CsvRow> runs = rows_named(tables.runs, "case", row["case"]);

  FlowTimes recorded;
  FlowTimes as_packets;
  FlowTimes as_fluids;
  for (const CsvRow& run : runs) {
    recorded += {.last_finish = parse_recorded_time(run["last_finish_ns"]),
                 .mean_flow = parse_recorded_time(run["mean_flow_ns"])};
    settings.seed = static_cast<std::uint64_t>(parse_integer(run["seed"], 0, INT32_MAX));
    settings.cluster.network.pooled =
        run["data_spines"].text.empty() && run["ack_spines"].text.empty();
    const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
    std::vector<simulation::Flow> flows;
    for (const CsvRow& some : traffic) add_flows(some, topology->npu_count(), flows);
    pin_to_spines(run["data_spines"], *topology, &simulation::Flow::via, flows);
    pin_to_spines(run["ack_spines"], *topology, &simulation::Flow::ack_via, flows);
    settings.backend = backends::Backend::packet;
    as_packets += flow_times_of(settings, *topology, flows);
    settings.backend = backends::Backend::flow;
    as_fluids += flow_times_of(settings, *topology, flows);
  }

  std::vector<PeerFigure> figures;
  figures.reserve(kPacketFigures.size());
  for (const PacketFigureKind& kind : kPacketFigures) {
    const auto mean = [&](const FlowTimes& sums) { return sums.*kind.time / std::ssize(runs); };
    const double share = parse_share(row[kind.tolerance_column]) + kPacketShortcutShare;
    figures.push_back({.name = std::string{row["case"].text},
                       .figure = std::string{kind.name},
                       .recorded = mean(recorded),
                       .simulated = mean(as_packets),
                       .limit = scaled(mean(recorded), share),
                       .fluid = mean(as_fluids)});
  }
  return figures;
}

}  // namespace

std::vector<Agreement> agree_with_packet_simulators(SuiteRun& run) {
  const Measurements& source = run.measurements;
  const auto cases = source.table("packet-cases", {"case", "simulator", "network", "traffic", "set",
                                                   "last_finish_tolerance", "mean_flow_tolerance"});
  if (!cases) return {};
  const PacketTables tables{.networks = read_flow_networks(source),
                            .flows = source.required_table(
                                "packet-flows", {"traffic", "src", "dst", "bytes", "start_ns"}),
                            .runs = source.required_table(
                                "packet-runs", {"case", "seed", "last_finish_ns", "mean_flow_ns"},
                                {"data_spines", "ack_spines"})};
  std::vector<std::vector<PeerFigure>> figures(cases->row_count());
  parallel_for(figures.size(), run.threads, run.progress, "cases", [&](std::size_t index) {
    figures[index] = figures_of_packet_case({*cases, index}, tables);
  });

  std::vector<Agreement> agreements{
      {.key = "htsim",
       .title = "htsim",
       .remark =
           fmt::format("Times under NSCC, recorded from the Ultra Ethernet Consortium's htsim "
                       "(40ccb05), {}",
                       kPacketMethod),
       .peer = "htsim"},
      {.key = "ns3",
       .title = "ns-3",
       .remark = fmt::format(
           "Times under RoCE, recorded from ASTRA-sim's ns-3 backend (8fd3604), {}", kPacketMethod),
       .peer = "ns-3"}};
  const std::array<std::string_view, 2> simulators{agreements[0].peer, agreements[1].peer};
  for (CsvRow row{*cases, 0}; row.index < figures.size(); ++row.index) {
    Agreement& agreement = agreements[choose_name(row["simulator"], simulators)];
    ++agreement.cases;
    agreement.figures.insert(agreement.figures.end(), figures[row.index].begin(),
                             figures[row.index].end());
  }
  return agreements;
}

}  // namespace astra::validation
