#include <algorithm>
#include <array>
#include <cctype>
#include <utility>

#include <boost/algorithm/string/predicate.hpp>
#include <fmt/core.h>

#include "astra_core/io/file.hpp"
#include "topologies/readers/readers.hpp"

namespace astra {
namespace {

constexpr std::string_view kNetworkFileKinds =
    "--network takes ASTRA-sim's network YAML or JSON, an ns-3 or SimAI link list, or a CSV with "
    "the columns src,dst,bandwidth_GBps,latency_ns";

/// A file that is easily given in place of a network, and a key that gives it away.
struct OtherFile {
  std::string_view key;
  std::string_view kind;
  std::string_view flag;
};

constexpr auto kOtherFiles = std::to_array<OtherFile>({
    {"workload", "a scenario file", "--scenario"},
    {"cluster", "a scenario file", "--scenario"},
    {"network", "a cluster file", "--cluster"},
    {"npu", "a cluster file", "--cluster"},
    {"scheduling-policy", "an ASTRA-sim system file", "--system"},
    {"preferred-dataset-splits", "an ASTRA-sim system file", "--system"},
    {"all-reduce-implementation", "an ASTRA-sim system file", "--system"},
    {"collective-optimization", "an ASTRA-sim system file", "--system"},
    {"memory-type", "a remote-memory file", "--remote-memory"},
    {"layers", "a model file", "--workload"},
});

[[noreturn]] void refuse_other_file(const std::string& path, std::string_view kind,
                                    std::string_view flag) {
  throw InputError{{path},
                   fmt::format("this is {}, not a network file", kind),
                   fmt::format("give it to {}", flag)};
}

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

bool is_text_workload_header(std::string_view line) {
  const std::string_view word = line.substr(0, line.find_first_of(" \t"));
  return word == "DATA" || word == "MODEL" || word == "MICRO" || word == "DISTRIBUTED_INFERENCE" ||
         word.starts_with("HYBRID_");
}

NetworkSpec graph_network(LinkGraph graph, const std::string& path) {
  const std::uint32_t npus = graph.npus;
  return {.dimensions = {{.name = "dim0",
                          .shape = Shape::graph,
                          .size = npus,
                          .bandwidth_of = BandwidthOf::link,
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
    for (const OtherFile& other : kOtherFiles) {
      if (has(other.key)) refuse_other_file(path, other.kind, other.flag);
    }
    if (has("logical-dims")) {
      throw InputError{{path},
                       "this file has ns-3's logical dimensions, not its links",
                       "give the link list to --network, or make these the sides of a graph in a "
                       "cluster file"};
    }
    if (std::ranges::all_of(document.entries(),
                            [](const Value& entry) { return entry.kind == Value::Kind::list; })) {
      refuse_other_file(path, "a group file", "--groups");
    }
  }
  throw InputError{{path}, "this is not a network file", kNetworkFileKinds};
}

}  // namespace

NetworkSpec read_network(const std::string& path, Warnings& warnings) {
  const std::string text = read_text(path);
  const std::vector<std::string_view> lines = opening_lines(text);
  if (lines.empty()) throw InputError{{path}, "the network file is empty", kNetworkFileKinds};
  const std::string_view first = lines.front();
  if (first.starts_with('{')) return read_network_document(parse_json(text, path), path, warnings);
  if (is_text_workload_header(first)) refuse_other_file(path, "a text workload", "--workload");
  if (std::ranges::any_of(lines, is_link_csv_header)) {
    return graph_network(read_link_csv(text, path, warnings), path);
  }
  if (std::isdigit(static_cast<unsigned char>(first.front())) != 0 &&
      first.find_first_of(",;:") >= first.find('#')) {
    return graph_network(read_link_list(text, path, warnings), path);
  }
  return read_network_document(parse_yaml(text, path), path, warnings);
}

}  // namespace astra
