#include "simulation/traffic.hpp"

#include <array>

#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/file_kind.hpp"
#include "tools/command.hpp"
#include "tools/output/json.hpp"
#include "tools/output/summary.hpp"
#include "tools/output_files.hpp"

namespace astra {
namespace {

constexpr auto kFlowColumns = std::to_array<std::string_view>({"src", "dst", "bytes", "start_ns"});

std::vector<Flow> read_flows(const CsvTable& table, std::uint32_t npus) {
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

Output run_traffic(const Arguments& arguments) {
  Settings settings = settings_of(arguments);
  const std::string& path = arguments.operand;
  settings.inputs.push_back(path);
  check_outputs(arguments, settings.inputs);

  const CsvTable table{read_text(path, FileKind::flows), path, kFlowColumns};
  if (table.row_count() == 0) {
    throw InputError{{path}, "there are no flows", "add rows such as 0,1,1000000,0"};
  }
  const auto topology = build_topology(settings.cluster.network, settings.seed);
  const TrafficResult result =
      time_flows(settings, *topology, read_flows(table, topology->npu_count()), arguments.progress);
  if (const auto output = arguments.find("output"))
    write_file(*output, with_finishes(table, result.finishes));
  return {(arguments.has("json") ? traffic_json : traffic_summary)(settings, result),
          settings.warnings};
}

}  // namespace

Command traffic_command() {
  return {
      .name = "traffic",
      .operand = "FLOWS.csv",
      .summary = "Times point-to-point flows, given as rows of src,dst,bytes,start_ns",
      .example = "traffic examples/flows.csv --cluster examples/cluster.yml --output finishes.csv",
      .flags = {{"output", "FILE", "Writes the same rows in the same order, with finish_ns",
                 CommandFlag::Role::output},
                kJsonFlag},
      .topics = {Topic::cluster, Topic::simulation},
      .run = run_traffic,
  };
}

}  // namespace astra
