#include <algorithm>
#include <map>
#include <utility>
#include <vector>

#include <fmt/core.h>

#include "astra_core/io/word_lines.hpp"
#include "astra_core/limits.hpp"
#include "topologies/readers/readers.hpp"

namespace astra::topologies {
namespace {

constexpr std::uint32_t kMostListedNodes = 2 * kMaxNpus;

struct LinkListHeader {
  std::uint32_t nodes = 0;
  std::uint32_t links = 0;
  std::uint32_t npus_per_server = 0;
  std::vector<std::uint32_t> switches;  ///< In ascending order.
  std::vector<std::uint32_t> nvswitches;
};

LinkListHeader read_list_header(WordLines& lines) {
  lines.next();
  const bool simai = lines.size() == 6;
  if (!simai && lines.size() != 3) {
    throw InputError{lines.where(),
                     fmt::format("a link list starts with 3 or 6 words, not {}", lines.size()),
                     R"(write "nodes switches links", or SimAI's "nodes gpus_per_server )"
                     R"(nvswitches switches links gpu_type")"};
  }
  LinkListHeader header;
  header.nodes = lines.number(0, "node count", 1, kMostListedNodes);
  header.links = lines.number(simai ? 4 : 2, "link count", 0, kNone / 2);
  if (simai) header.npus_per_server = lines.number(1, "GPUs per server", 1, kMaxNpus);
  const std::uint32_t nvswitches = simai ? lines.number(2, "NVSwitch count", 0, header.nodes) : 0;
  const std::uint32_t count =
      lines.number(simai ? 3 : 1, "switch count", 0, header.nodes) + nvswitches;
  if (count == 0) return header;

  if (!lines.next() || lines.size() != count) {
    throw InputError{lines.where(),
                     fmt::format("the first line declares {} switches, but the next has {} words",
                                 count, lines.size()),
                     "list the id of every switch on the second line"};
  }
  for (std::size_t word = 0; word < count; ++word) {
    header.switches.push_back(lines.number(word, "switch id", 0, header.nodes - 1));
  }
  header.nvswitches.assign(header.switches.begin(), header.switches.begin() + nvswitches);
  std::ranges::sort(header.switches);
  if (const auto twice = std::ranges::adjacent_find(header.switches);
      twice != header.switches.end()) {
    throw InputError{lines.where(), fmt::format("switch {} is listed twice", *twice),
                     "list the id of every switch once"};
  }
  return header;
}

}  // namespace

LinkGraph read_link_list(std::string_view text, const std::string& path, Warnings& warnings) {
  WordLines lines{text, path};
  const LinkListHeader header = read_list_header(lines);
  const std::vector<std::uint32_t>& switches = header.switches;
  LinkGraph graph{.npus = header.nodes - size32(switches),
                  .npus_per_server = header.npus_per_server};
  const bool renumbered = !switches.empty() && switches.front() < graph.npus;
  for (const std::uint32_t id : switches) {
    graph.switches.push_back(fmt::format("{}{}", renumbered ? "s" : "", id));
  }
  const auto vertex = [&](std::uint32_t id) {
    const auto above = std::ranges::lower_bound(switches, id);
    const auto switches_below = static_cast<std::uint32_t>(above - switches.begin());
    return above != switches.end() && *above == id ? graph.npus + switches_below
                                                   : id - switches_below;
  };

  for (const std::uint32_t id : header.nvswitches) graph.server_switches.push_back(vertex(id));
  const auto end = [&](std::size_t word) {
    return vertex(lines.number(word, "node id", 0, header.nodes - 1));
  };

  bool lossy = false;
  std::int64_t replaced = 0;
  std::map<std::pair<std::uint32_t, std::uint32_t>, std::size_t> cables;
  for (std::uint32_t link = 0; link < header.links; ++link) {
    if (!lines.next()) {
      throw InputError{
          {path},
          fmt::format("the first line declares {} links, but the file has {}", header.links, link),
          "correct the count, or see whether the file was cut short"};
    }
    if (lines.size() != 4 && lines.size() != 5) {
      throw InputError{lines.where(), fmt::format("a link has 5 words, not {}", lines.size()),
                       R"(write "a b rate delay error_rate", as in "0 1 400Gbps 0.001ms 0")"};
    }
    const LinkGraph::Edge edge{end(0), end(1), parse_bandwidth(lines.field(2, "rate")),
                               parse_time(lines.field(3, "delay"))};
    refuse_loop(edge, lines.field(1, "node id"));
    if (lines.size() == 5 && parse_number(lines.field(4, "error rate")) > 0) lossy = true;
    // ns-3 keeps one interface for each neighbour, so the last line of a pair is the one in use.
    const auto [cable, is_new] =
        cables.try_emplace(std::minmax(edge.src, edge.dst), graph.edges.size());
    if (is_new) graph.edges.resize(graph.edges.size() + 2, edge);
    const LinkGraph::Edge& earlier = graph.edges[cable->second];
    if (earlier.bandwidth != edge.bandwidth || earlier.latency != edge.latency) ++replaced;
    graph.edges[cable->second] = edge;
    graph.edges[cable->second + 1] = {edge.dst, edge.src, edge.bandwidth, edge.latency};
  }
  require_linked_npus(graph, path);

  if (lines.next()) {
    warnings.add(WarningCode::ignored,
                 fmt::format("{}: this line and the rest are ignored: the file declares {} links",
                             to_string(lines.where()), header.links));
  }
  if (renumbered) {
    warnings.add(WarningCode::suspect,
                 path +
                     ": some switches have lower ids than NPUs, so the NPUs are numbered from 0 "
                     "in the order of their ids, and switch N is called sN");
  }
  if (lossy)
    warnings.add(WarningCode::simplified,
                 path + ": error rates are ignored, since packet loss is not modelled");
  if (const std::int64_t repeated = header.links - std::ssize(cables); repeated > 0) {
    warnings.add(WarningCode::suspect,
                 fmt::format("{}: {} line(s) repeat the ends of another{}; as in ns-3, a pair has "
                             "one cable, which its "
                             "last line gives",
                             path, repeated, replaced > 0 ? ", with another rate or delay" : ""));
  }
  if (graph.npus_per_server > 0 && graph.npus > graph.npus_per_server &&
      graph.npus % graph.npus_per_server != 0) {
    throw InputError{{path, 1},
                     fmt::format("{} GPUs do not fill servers of {}", format_count(graph.npus),
                                 graph.npus_per_server),
                     "correct gpus_per_server, the second word of the first line"};
  }
  return graph;
}

}  // namespace astra::topologies
