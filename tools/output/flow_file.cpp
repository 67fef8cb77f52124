#include "tools/output/flow_file.hpp"

#include <algorithm>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "backends/counters.hpp"
#include "backends/packet/transport_settings.hpp"
#include "simulation/settings/output_files.hpp"

namespace astra::tools {

using backends::TransportSettings;

namespace {

/// A line for each flow: its addresses and ports, its bytes, its start, the time until it was
/// acknowledged, and that time on an idle network.
std::string flow_lines(std::span<const backends::FlowRecord> flows) {
  constexpr std::uint32_t kFirstAddress = 0x0b000001;
  constexpr std::uint32_t kFirstSourcePort = 10'000;
  constexpr std::uint32_t kDestinationPort = 100;
  std::vector<std::uint32_t> by_start(flows.size());
  std::iota(by_start.begin(), by_start.end(), 0U);
  std::ranges::stable_sort(by_start, {}, [&](std::uint32_t flow) { return flows[flow].start; });
  std::vector<std::uint16_t> ports(flows.size());
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::uint32_t> counts;
  for (const std::uint32_t flow : by_start) {
    ports[flow] =
        static_cast<std::uint16_t>(kFirstSourcePort + counts[{flows[flow].src, flows[flow].dst}]++);
  }

  const auto whole = [](Time time) {
    return std::chrono::round<std::chrono::nanoseconds>(time).count();
  };
  std::string text;
  for (std::size_t index = 0; index < flows.size(); ++index) {
    const backends::FlowRecord& flow = flows[index];
    text += fmt::format("{:08x} {:08x} {} {} {} {} {} {}\n", kFirstAddress + (flow.src << 8U),
                        kFirstAddress + (flow.dst << 8U), ports[index], kDestinationPort,
                        flow.size.count, whole(flow.start), whole(flow.acknowledged - flow.start),
                        whole(flow.alone));
  }
  return text;
}

}  // namespace

SettingKey flow_file_flag() {
  return output_flag("fct-output", "FILE",
                     "Writes each flow's completion time, as ns-3's FCT_OUTPUT_FILE has it");
}

void prepare_flow_file(const std::optional<std::string>& path,
                       const simulation::Arguments& arguments, simulation::Settings& settings) {
  const bool has_packets = backends::traits_of(settings.backend).forwards;
  if (path && !has_packets) {
    throw simulation::UsageError{"only the packet backend has the flows of --fct-output",
                                 "add --backend packet"};
  }
  TransportSettings transport = settings.transport ? *settings.transport : TransportSettings{};
  if (!path && transport.fct_output_file.empty()) return;
  // The runs of a sweep would all write to the configuration's one file.
  if (!has_packets || arguments.shared != nullptr) transport.fct_output_file.clear();
  std::vector<simulation::Option> outputs = arguments.outputs;
  if (path) {
    transport.fct_output_file = *path;
  } else if (!transport.fct_output_file.empty()) {
    outputs.push_back({"fct-output", transport.fct_output_file});
  }
  simulation::check_outputs(outputs, simulation::input_files(settings));
  settings.transport = std::make_shared<const TransportSettings>(std::move(transport));
}

void write_flow_file(const simulation::Settings& settings,
                     const backends::NetworkCounters* counters) {
  if (counters == nullptr || !settings.transport || settings.transport->fct_output_file.empty())
    return;
  write_file(settings.transport->fct_output_file, flow_lines(counters->flows));
}

}  // namespace astra::tools
