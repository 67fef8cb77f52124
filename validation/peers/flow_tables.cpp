#include "validation/peers/flow_tables.hpp"

#include <algorithm>
#include <string>

#include <fmt/core.h>

#include "validation/peers/cells.hpp"
#include "validation/peers/input_folder.hpp"

namespace astra::validation {
namespace {

std::vector<std::string> vertex_names_in(Field cell) {
  const std::string_view prefix = cell.text.substr(0, cell.text.find_first_of("0123456789"));
  cell.text.remove_prefix(prefix.size());
  std::vector<std::string> names;
  for (const std::uint32_t number : numbers_in(cell, kMostPeerNpus)) {
    names.push_back(csv_cell(fmt::format("{}{}", prefix, number)));
  }
  return names;
}

}  // namespace

CsvTable read_flow_networks(const Measurements& measurements) {
  return measurements.required_table(
      "flow-networks", {"network", "lower", "upper", "up_GBps", "down_GBps", "latency_ns"});
}

simulation::Settings settings_on_network(const CsvTable& networks, const Field& name,
                                         std::vector<simulation::Option> options) {
  std::string links = "src,dst,bandwidth_GBps,latency_ns\n";
  for (const CsvRow& row : rows_named(networks, "network", name)) {
    const double up = parse_number(row["up_GBps"]);
    const double down = parse_number(row["down_GBps"]);
    const double latency = parse_number(row["latency_ns"]);
    const std::vector<std::string> uppers = vertex_names_in(row["upper"]);
    for (const std::string& lower : vertex_names_in(row["lower"])) {
      for (const std::string& upper : uppers) {
        links += fmt::format("{0},{1},{2},{4}\n{1},{0},{3},{4}\n", lower, upper, up, down, latency);
      }
    }
  }
  const InputFolder folder;
  options.push_back({"network", folder.write("links.csv", links)});
  return in_row(name.where, [&] { return simulation::resolve_settings(options); });
}

void add_flows(const CsvRow& row, std::uint32_t npus, std::vector<simulation::Flow>& flows) {
  const Bytes size = parse_size(row["bytes"]);
  const Time start = parse_time_in(row["start_ns"], 1ns);
  const std::vector<std::uint32_t> receivers = numbers_in(row["dst"], npus);
  const std::size_t before = flows.size();
  for (const std::uint32_t src : numbers_in(row["src"], npus)) {
    for (const std::uint32_t dst : receivers) {
      if (src == dst) continue;
      flows.push_back({.src = NpuId{src}, .dst = NpuId{dst}, .size = size, .start = start});
    }
  }
  if (flows.size() == before) row["dst"].refuse("is also the source", "give two different NPUs");
}

}  // namespace astra::validation
