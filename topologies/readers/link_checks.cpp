#include <algorithm>
#include <vector>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "topologies/readers/readers.hpp"

namespace astra::topologies {
namespace {

/// The lowest NPU that no link touches, or `kNone`. Memory follows the links, not the NPU count.
std::uint32_t first_unlinked_npu(const LinkGraph& graph) {
  std::vector<bool> linked(std::min<std::size_t>(graph.npus, (2 * graph.edges.size()) + 1));
  for (const LinkGraph::Edge& edge : graph.edges) {
    for (const std::uint32_t end : {edge.src, edge.dst}) {
      if (end < linked.size()) linked[end] = true;
    }
  }
  const auto found = std::find(linked.begin(), linked.end(), false);
  return found == linked.end() ? kNone : static_cast<std::uint32_t>(found - linked.begin());
}

}  // namespace

void require_linked_npus(const LinkGraph& graph, const std::string& path) {
  if (graph.npus == 0 || graph.npus > kMaxNpus) {
    throw InputError{{path},
                     fmt::format("the network has {} NPUs", format_count(graph.npus)),
                     fmt::format("it needs from 1 to {}, numbered from 0", format_count(kMaxNpus))};
  }
  const std::uint32_t unlinked = first_unlinked_npu(graph);
  if (unlinked == kNone || graph.npus == 1) return;
  throw InputError{{path},
                   fmt::format("NPU {} of {} has no link", unlinked, format_count(graph.npus)),
                   "number the NPUs from 0 without gaps, and link each of them"};
}

void refuse_loop(const LinkGraph::Edge& edge, const Field& dst) {
  if (edge.src == edge.dst) dst.refuse("is also the link's other end", "remove the link");
}

}  // namespace astra::topologies
