#include "simulation/traffic.hpp"

#include <algorithm>
#include <array>
#include <optional>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/semicolons.hpp"
#include "simulation/analysis/packet_caveat.hpp"
#include "simulation/lowering/via.hpp"
#include "simulation/settings/files/wrong_file.hpp"
#include "tools/command.hpp"
#include "tools/explain/report/packets_view.hpp"
#include "tools/output/flow_file.hpp"
#include "tools/output/hardware.hpp"
#include "tools/output/network.hpp"

namespace astra::tools {

using simulation::Flow;

namespace {

constexpr auto kFlowColumns = std::to_array<std::string_view>({"src", "dst", "bytes", "start_ns"});
constexpr auto kViaColumns = std::to_array<std::string_view>({"via", "ack_via"});

struct TrafficRequest {
  std::string flows;
  std::optional<std::string> output;
  std::optional<std::string> flow_file;
};

bool pins_routes(const CsvTable& table) {
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto is_given = [&](auto name) { return !CsvRow{table, row}[name].text.empty(); };
    if (std::ranges::any_of(kViaColumns, is_given)) return true;
  }
  return false;
}

void read_vias(const CsvTable& table, const topologies::Topology& topology, std::span<Flow> flows) {
  const simulation::VertexNames names{topology};
  const auto vertex = [&](const Field& name, NpuId src, NpuId dst) {
    if (name.text.empty()) return kNone;
    const std::uint32_t found = names.find(name);
    topologies::Route route;
    topology.next_hops(src, dst, route);
    if (simulation::keep_paths_through(topology, found, route)) return found;
    name.refuse(
        fmt::format("is on none of the best paths from {} to {}", index_of(src), index_of(dst)),
        "name a switch that is, or leave the cell empty");
  };
  for (std::size_t row = 0; row < flows.size(); ++row) {
    Flow& flow = flows[row];
    flow.via = vertex(CsvRow{table, row}["via"], flow.src, flow.dst);
    flow.ack_via = vertex(CsvRow{table, row}["ack_via"], flow.dst, flow.src);
  }
}

std::vector<Flow> read_flows(const CsvTable& table, std::uint32_t npus, bool semicolons) {
  const std::size_t src = table.column("src");
  const std::size_t dst = table.column("dst");
  const std::size_t bytes = table.column("bytes");
  const std::size_t start = table.column("start_ns");
  std::vector<Flow> flows;
  flows.reserve(table.row_count());
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const auto npu = [&](std::size_t column) {
      return NpuId{
          static_cast<std::uint32_t>(parse_integer(table.field(row, column), 0, npus - 1))};
    };
    if (semicolons) {
      for (const std::size_t column : {bytes, start})
        refuse_point_of_thousands(table.field(row, column));
    }
    flows.push_back({npu(src), npu(dst), parse_size(table.field(row, bytes)),
                     parse_time_in(table.field(row, start), 1ns)});
  }
  return flows;
}

/// The user's rows, with `finish_ns` last, in place of any that they had.
std::string with_finishes(const CsvTable& table, std::span<const Time> finishes) {
  const std::optional<std::size_t> replaced = table.find_column("finish_ns");
  std::string text;
  const auto add_cells = [&](const auto& cell) {
    for (std::size_t column = 0; column < table.header().size(); ++column) {
      if (column != replaced) text.append(csv_cell(cell(column))).append(",");
    }
  };
  add_cells([&](std::size_t column) { return table.header()[column]; });
  text += "finish_ns\n";
  for (std::size_t row = 0; row < finishes.size(); ++row) {
    add_cells([&](std::size_t column) { return table.field(row, column).text; });
    text.append(csv_time(finishes[row])).append("\n");
  }
  return text;
}

Report traffic_report(const simulation::Settings& settings,
                      const simulation::TrafficResult& result) {
  const Time last = std::ranges::max(result.finishes);
  const Facts packets = packet_facts(result.counters.get(), ClassMeaning::receiver,
                                     simulation::packet_caveat(settings, result));
  Report report{
      .title = fmt::format("{} on {}", counted(std::ssize(result.finishes), "flow"),
                           settings.cluster.name),
      .facts = Facts{{"time_ns", "last finish", last},
                     {"flows", "flows", result.finishes.size()},
                     {"sent_bytes", "payload sent", result.sent_bytes},
                     {"backend", "backend", name_of(settings.backend, backends::kBackends)},
                     dimensions_fact(result.axes),
                     hardware_fact(settings.cluster)} +
               packets,
      .warnings = settings.warnings};
  report.gap();
  report.line("Last finish", "{time_ns}");
  add_busiest_link_line(report, result.axes, last);
  add_ecmp_line(report, settings, result.axes);
  show_packets(report, packets, settings, result.counters.get());
  report.line("Simulated", "on the {backend} backend");
  if (!backends::traits_of(settings.backend).forwards) {
    report.note("With --backend packet, this page also draws the queues.").only_on_page();
  }
  draw_packets(report, settings, result.counters);
  return report;
}

Report run_traffic(const TrafficRequest& request, const simulation::Arguments& arguments) {
  simulation::Settings settings = simulation::settings_of(arguments);
  const std::string& path = request.flows;
  settings.inputs.push_back(path);
  simulation::check_outputs(arguments, settings.inputs);
  prepare_flow_file(request.flow_file, arguments, settings);

  const std::string text = simulation::read_text_of_kind(path, simulation::FileKind::flows);
  const CsvTable table{text, path, kFlowColumns, kViaColumns};
  if (table.row_count() == 0) {
    throw InputError{{path}, "there are no flows", "add rows such as 0,1,1000000,0"};
  }
  const bool is_pinned = pins_routes(table);
  settings.cluster.network.pooled = !is_pinned;
  const auto topology = topologies::build_topology(settings.cluster.network, settings.seed);
  std::vector<Flow> flows =
      read_flows(table, topology->npu_count(), has_semicolons(text, "start_ns"));
  if (is_pinned) read_vias(table, *topology, flows);
  const simulation::TrafficResult result =
      simulation::time_flows(settings, *topology, flows, arguments.progress);
  write_flow_file(settings, result.counters.get());
  if (request.output) write_file(*request.output, with_finishes(table, result.finishes));
  return traffic_report(settings, result);
}

}  // namespace

Command traffic_command() {
  using R = TrafficRequest;
  return make_command(
      {.name = "traffic",
       .operand = "FLOWS.csv",
       .summary = "Times point-to-point flows, given as rows of src,dst,bytes,start_ns",
       .example = "traffic examples/flows.csv --cluster examples/cluster.yml --output finishes.csv",
       .topics = {Topic::cluster, Topic::simulation},
       .main_table = "dimensions",
       .accuracy =
           "A prediction from the links' rates and latencies, with no overheads of the hosts."},
      run_traffic,
      {
          {operand("flows"), &R::flows, flag_codec::kFile},
          {output_flag("output", "FILE",
                       "Writes the same rows in the same order, with finish_ns, when each flow's "
                       "last byte arrives"),
           &R::output, flag_codec::kFile},
          {flow_file_flag(), &R::flow_file, flag_codec::kFile},
      });
}

}  // namespace astra::tools
