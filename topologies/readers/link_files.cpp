#include <algorithm>
#include <array>
#include <map>
#include <utility>
#include <vector>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/core.h>

#include "astra_core/io/csv.hpp"
#include "astra_core/io/word_lines.hpp"
#include "astra_core/limits.hpp"
#include "topologies/readers/readers.hpp"

namespace astra {
namespace {

constexpr std::uint32_t kMostListedNodes = 2 * kMaxNpus;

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

/// Links that have the same ends as an earlier one.
std::int64_t count_repeated_links(const LinkGraph& graph) {
  std::vector<std::pair<std::uint32_t, std::uint32_t>> ends;
  ends.reserve(graph.edges.size());
  for (const LinkGraph::Edge& edge : graph.edges) ends.emplace_back(edge.src, edge.dst);
  std::ranges::sort(ends);
  return std::ssize(std::ranges::unique(ends));
}

void refuse_loop(const LinkGraph::Edge& edge, const Field& dst) {
  if (edge.src == edge.dst) dst.refuse("is also the link's other end", "remove the link");
}

struct LinkListHeader {
  std::uint32_t nodes = 0;
  std::uint32_t links = 0;
  std::vector<std::uint32_t> switches;  ///< In ascending order.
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
  const std::uint32_t count = lines.number(simai ? 3 : 1, "switch count", 0, header.nodes) +
                              (simai ? lines.number(2, "NVSwitch count", 0, header.nodes) : 0);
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
  std::ranges::sort(header.switches);
  if (const auto twice = std::ranges::adjacent_find(header.switches);
      twice != header.switches.end()) {
    throw InputError{lines.where(), fmt::format("switch {} is listed twice", *twice),
                     "list the id of every switch once"};
  }
  return header;
}

/// Letter case means nothing in a header, and yet it tells bits from bytes. "Gbps" is bits, unless
/// the latency's "Ns" shows that every word was given a capital.
Bandwidth bandwidth_unit(std::string_view bandwidth_column, std::string_view latency_column,
                         const std::string& path, Warnings& warnings) {
  if (bandwidth_column.ends_with("Gbps") && !latency_column.ends_with("Ns")) {
    return Bandwidth{125'000'000};
  }
  if (!bandwidth_column.ends_with("GBps")) {
    warnings.add(
        fmt::format("{}: {} is read as gigabytes a second; for gigabits, name it bandwidth_Gbps",
                    path, bandwidth_column));
  }
  return 1_GBps;
}

}  // namespace

LinkGraph read_link_csv(std::string_view text, const std::string& path, Warnings& warnings) {
  constexpr auto kColumns =
      std::to_array<std::string_view>({"src", "dst", "bandwidth_GBps", "latency_ns"});
  const CsvTable table{text, path, kColumns};
  std::array<std::size_t, kColumns.size()> columns{};
  std::ranges::transform(kColumns, columns.begin(), [&](auto name) { return table.column(name); });

  const Bandwidth unit =
      bandwidth_unit(table.header()[columns[2]], table.header()[columns[3]], path, warnings);

  // Switches are numbered from kMaxNpus until the NPUs have been counted.
  LinkGraph graph;
  std::map<std::string, std::uint32_t> switches;
  const auto vertex = [&](const Field& field) {
    if (field.text.empty() || field.text.find_first_of("0123456789+-.") == 0) {
      const auto npu = static_cast<std::uint32_t>(parse_integer(field, 0, kMaxNpus - 1));
      graph.npus = std::max(graph.npus, npu + 1);
      return npu;
    }
    const auto [found, added] = switches.try_emplace(boost::to_lower_copy(std::string{field.text}),
                                                     kMaxNpus + size32(switches));
    if (added) graph.switches.emplace_back(field.text);
    return found->second;
  };
  for (std::size_t row = 0; row < table.row_count(); ++row) {
    const Field dst = table.field(row, columns[1]);
    graph.edges.push_back({vertex(table.field(row, columns[0])), vertex(dst),
                           parse_bandwidth_in(table.field(row, columns[2]), unit),
                           parse_time_in(table.field(row, columns[3]), 1ns)});
    refuse_loop(graph.edges.back(), dst);
  }
  for (LinkGraph::Edge& edge : graph.edges) {
    if (edge.src >= kMaxNpus) edge.src -= kMaxNpus - graph.npus;
    if (edge.dst >= kMaxNpus) edge.dst -= kMaxNpus - graph.npus;
  }
  require_linked_npus(graph, path);
  if (const std::int64_t repeated = count_repeated_links(graph); repeated > 0) {
    warnings.add(fmt::format("{}: {} row(s) repeat the ends of another, and are parallel links",
                             path, repeated));
  }
  return graph;
}

LinkGraph read_link_list(std::string_view text, const std::string& path, Warnings& warnings) {
  WordLines lines{text, path};
  const LinkListHeader header = read_list_header(lines);
  const std::vector<std::uint32_t>& switches = header.switches;
  LinkGraph graph{.npus = header.nodes - size32(switches)};
  const bool renumbered = !switches.empty() && switches.front() < graph.npus;
  for (const std::uint32_t id : switches) {
    graph.switches.push_back(fmt::format("{}{}", renumbered ? "s" : "", id));
  }
  const auto vertex = [&](std::size_t word) {
    const std::uint32_t id = lines.number(word, "node id", 0, header.nodes - 1);
    const auto above = std::ranges::lower_bound(switches, id);
    const auto switches_below = static_cast<std::uint32_t>(above - switches.begin());
    return above != switches.end() && *above == id ? graph.npus + switches_below
                                                   : id - switches_below;
  };

  bool lossy = false;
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
    const LinkGraph::Edge edge{vertex(0), vertex(1), parse_bandwidth(lines.field(2, "rate")),
                               parse_time(lines.field(3, "delay"))};
    refuse_loop(edge, lines.field(1, "node id"));
    if (lines.size() == 5 && parse_number(lines.field(4, "error rate")) > 0) lossy = true;
    graph.edges.push_back(edge);
    graph.edges.push_back({edge.dst, edge.src, edge.bandwidth, edge.latency});
  }
  require_linked_npus(graph, path);

  if (lines.next()) {
    warnings.add(fmt::format("{}: this line and the rest are ignored: the file declares {} links",
                             to_string(lines.where()), header.links));
  }
  if (renumbered) {
    warnings.add(path +
                 ": some switches have lower ids than NPUs, so the NPUs are numbered from 0 "
                 "in the order of their ids, and switch N is called sN");
  }
  if (lossy) warnings.add(path + ": error rates are ignored, since packet loss is not modelled");
  if (const std::int64_t repeated = count_repeated_links(graph) / 2; repeated > 0) {
    warnings.add(
        fmt::format("{}: {} line(s) repeat the ends of another, and are parallel links; one "
                    "line already carries both directions",
                    path, repeated));
  }
  return graph;
}

}  // namespace astra
