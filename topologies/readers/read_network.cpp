#include <algorithm>
#include <cctype>
#include <utility>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include "astra_core/io/text_input.hpp"
#include "topologies/readers/readers.hpp"
#include "topologies/shapes/servers.hpp"

namespace astra::topologies {
namespace {

constexpr std::string_view kNetworkFileKinds =
    "--network takes ASTRA-sim's network YAML or JSON, an ns-3 or SimAI link list, an ns-3 "
    "configuration, htsim's .topo, or a CSV with "
    "the columns src,dst,bandwidth_GBps,latency_ns";

/// The first lines that are neither blank nor comments, without their indentation.
std::vector<std::string_view> opening_lines(std::string_view text) {
  constexpr std::size_t kEnough = 20;
  std::vector<std::string_view> lines;
  while (lines.size() < kEnough) {
    text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
    if (text.empty()) break;
    const std::string_view line = text.substr(0, text.find('\n'));
    if (!line.starts_with('#')) lines.push_back(line);
    text.remove_prefix(line.size());
  }
  return lines;
}

bool is_link_csv_header(std::string_view line) {
  return line.find(':') == std::string_view::npos && line.find_first_of(",;\t") < line.size() &&
         (boost::icontains(line, "src") || boost::icontains(line, "bandwidth"));
}

bool opens_htsim_topology(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  return boost::iequals(word, "nodes") || boost::iequals(word, "tiers") ||
         boost::iequals(word, "podsize");
}

bool opens_link_list(std::string_view line) {
  return std::isdigit(static_cast<unsigned char>(line.front())) != 0 &&
         line.find_first_of(",:") >= line.find('#');
}

NetworkSpec graph_network(LinkGraph graph, const std::string& path) {
  const std::uint32_t npus = graph.npus;
  std::vector<std::uint32_t> sides;
  if (graph.npus_per_server > 0) sides = server_sides(graph);
  return {.dimensions = {{.name = "dim0",
                          .shape = Shape::graph,
                          .size = npus,
                          .sides = std::move(sides),
                          .graph = std::make_shared<const LinkGraph>(std::move(graph)),
                          .where = {path}}}};
}

NetworkSpec read_network_document(const Value& document, const std::string& path,
                                  Warnings& warnings) {
  const auto has = [&](std::string_view key) { return document.find(key) != nullptr; };
  if (document.kind == Value::Kind::map && !document.entries().empty()) {
    if (has("topologies-per-dim") || has("units-count") || has("topology-name")) {
      return read_astra_sim_1_network(document, warnings);
    }
    if (has("topology") || has("npus_count") || (has("bandwidth") && has("latency"))) {
      return read_astra_sim_2_network(document, warnings);
    }
  }
  throw InputError{{path}, "this is not a network file", kNetworkFileKinds};
}

}  // namespace

NetworkSpec read_network(const std::string& path, Warnings& warnings) {
  const std::string text = read_text_input(path, "a network file");
  const std::vector<std::string_view> lines = opening_lines(text);
  if (lines.empty()) throw InputError{{path}, "the network file is empty", kNetworkFileKinds};
  const std::string_view first = lines.front();
  if (looks_like_json(first)) return read_network_document(parse_json(text, path), path, warnings);
  if (std::ranges::any_of(lines, is_link_csv_header)) {
    return graph_network(read_link_csv(text, path, warnings), path);
  }
  if (opens_link_list(first)) return graph_network(read_link_list(text, path, warnings), path);
  if (opens_htsim_topology(first)) {
    return graph_network(read_htsim_topology(text, path, warnings), path);
  }
  if (is_ns3_configuration(text)) {
    const std::string list = find_ns3_link_list(text, path);
    return graph_network(read_link_list(read_text_input(list, "a list of links"), list, warnings),
                         list);
  }
  return read_network_document(parse_yaml(text, path), path, warnings);
}

}  // namespace astra::topologies
