#include "backends/packet/roce/shared_buffers.hpp"

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "astra_core/quantity.hpp"

namespace astra::backends {
namespace {

constexpr Bytes kUsualSwitchMemory = 32_MiB;

/// An input's headroom is three times the bytes on its cable, as in ns-3. A short cable needs more:
/// a round trip's bytes, and the packets that have begun at either end or have caused the pause.
double headroom_of(const OutputPort& port, std::uint32_t packet) {
  const double on_cable =
      static_cast<double>(port.rate.bytes_per_second) * to_seconds(port.latency);
  return std::max(3 * on_cable, (2 * on_cable) + (4.0 * packet));
}

}  // namespace

SharedBuffers::SharedBuffers(const DataPlane& plane)
    : inputs_(plane.ports.size()), free_(plane.graph.vertices) {
  const PortGraph& graph = plane.graph;
  const auto first_host = std::ranges::min_element(
      graph.ports, {}, [](const OutputPort& port) { return std::pair{port.fluid, port.from}; });
  std::vector<double> set_aside(graph.vertices);
  for (std::uint32_t port = 0; port < graph.ports.size(); ++port) {
    const OutputPort& cable = graph.ports[port];
    Input& input = inputs_[port] = {.vertex = cable.to, .shift = 3};
    // A faster input may take more.
    for (Bandwidth rate = cable.nominal; rate > first_host->nominal && input.shift > 0;
         rate.bytes_per_second /= 2) {
      --input.shift;
    }
    if (!cable.fluid) set_aside[cable.to] += headroom_of(cable, plane.sizes.full()) + kReserve;
  }

  const Bytes given = graph.transport.roce.buffer_size;
  const Bytes memory = given == Bytes{} ? kUsualSwitchMemory : given;
  for (const NextHop& hop : plane.routes.all()) {
    if (hop.onward.count == 0) continue;  // Its packets are delivered, and never stored.
    const std::uint32_t vertex = graph.ports[hop.port].to;
    const Bytes needed{std::llround(std::min(set_aside[vertex], 0x1p62))};
    free_[vertex] = memory.count - needed.count;
    if (given == Bytes{}) {
      if (free_[vertex] < memory.count / 8) free_[vertex] = memory.count;
    } else if (free_[vertex] <= 0) {
      throw InputError{
          {},
          fmt::format("transport.buffer_size is {}, and the inputs of {} need {} as "
                      "headroom, so that PFC loses nothing",
                      format_size(given), graph.end_names(hop.port).second, format_size(needed)),
          "give the switches more than that, or leave buffer_size at auto"};
    }
  }
}

}  // namespace astra::backends
