// The keys of a dimension that is given link by link.

#include <algorithm>
#include <map>
#include <set>

#include "astra_core/limits.hpp"
#include "simulation/settings/files/read_input.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

using topologies::DimensionSpec;
using topologies::LinkGraph;

namespace {

struct WrittenLink {
  std::vector<Value> ends;
  bool one_way = false;
  Bandwidth bandwidth = DimensionSpec{}.bandwidth;
  Time latency = DimensionSpec{}.latency;
};

const Section<WrittenLink>& link_section() {
  static const Section<WrittenLink> section = [] {
    Section<WrittenLink> rows;
    rows.add(
        {"ends"}, &WrittenLink::ends,
        Codec<std::vector<Value>>{[](const Value& value) { return split_items(value); },
                                  [](const std::vector<Value>& ends) { return list_of(ends); }});
    rows.add({"one_way"}, &WrittenLink::one_way, codec::boolean);
    rows.add({"bandwidth"}, &WrittenLink::bandwidth, codec::bandwidth);
    rows.add({"latency"}, &WrittenLink::latency, codec::time);
    return rows;
  }();
  return section;
}

void set_graph(DimensionSpec& dimension, std::shared_ptr<const LinkGraph> graph) {
  if (graph->npus != dimension.size) dimension.sides.clear();
  dimension.shape = topologies::Shape::graph;
  dimension.size = graph->npus;
  dimension.graph = std::move(graph);
}

void read_graph_file(DimensionSpec& dimension, const Value& value, Reading& reading) {
  const topologies::NetworkSpec network = read_network_input(codec::path.parse(value), reading);
  if (network.dimensions.size() != 1 || !network.dimensions.front().graph) {
    value.field().refuse("does not list links",
                         "give a link CSV, an ns-3 or SimAI link list, or htsim's .topo");
  }
  set_graph(dimension, network.dimensions.front().graph);
  if (dimension.sides.empty()) dimension.sides = network.dimensions.front().sides;
}

void read_switches(DimensionSpec& dimension, const Value& value, Reading& /*reading*/) {
  LinkGraph graph{.npus = dimension.size};
  for (const Value& name : split_items(value)) graph.switches.push_back(name.text);
  set_graph(dimension, std::make_shared<const LinkGraph>(std::move(graph)));
}

void read_links(DimensionSpec& dimension, const Value& value, Reading& reading) {
  LinkGraph graph;
  if (dimension.graph) graph.switches = dimension.graph->switches;
  std::map<std::string, std::uint32_t> switches;
  for (std::uint32_t at = 0; at < graph.switches.size(); ++at) switches[graph.switches[at]] = at;

  // Switches follow the NPUs, whose count is known only at the end.
  const auto vertex = [&](const Value& end) {
    if (const auto found = switches.find(end.text); found != switches.end()) {
      return kMaxNpus + found->second;
    }
    if (end.text.find_first_not_of("0123456789") != std::string::npos) {
      end.field().refuse("is neither an NPU's number nor a switch",
                         "list the switches' names under \"switches\"");
    }
    const std::uint32_t npu = codec::kInteger<std::uint32_t, 0, kMaxNpus - 1>.parse(end);
    graph.npus = std::max(graph.npus, npu + 1);
    return npu;
  };
  for (const Value* map : value.items()) {
    WrittenLink link;
    link_section().read(link, *map, reading);
    if (link.ends.size() != 2 || vertex(link.ends[0]) == vertex(link.ends[1])) {
      throw InputError{map->where(), "a link does not have two different ends",
                       "write it as {ends: [0, 1], bandwidth: 50 GB/s, latency: 1 us}"};
    }
    const std::uint32_t first = vertex(link.ends[0]);
    const std::uint32_t second = vertex(link.ends[1]);
    graph.edges.push_back({first, second, link.bandwidth, link.latency});
    if (!link.one_way) graph.edges.push_back({second, first, link.bandwidth, link.latency});
  }
  for (LinkGraph::Edge& edge : graph.edges) {
    for (std::uint32_t* end : {&edge.src, &edge.dst}) {
      if (*end >= kMaxNpus) *end = *end - kMaxNpus + graph.npus;
    }
  }
  set_graph(dimension, std::make_shared<const LinkGraph>(std::move(graph)));
}

void read_routes(DimensionSpec& dimension, const Value& value, Reading& /*reading*/) {
  constexpr std::string_view kHint = "write routes as [[0, s1, 2], [2, s0, 0]], after the links";
  if (!dimension.graph || value.kind != Value::Kind::list) {
    throw InputError{value.where(), "routes are a list of paths through a graph's links", kHint};
  }
  LinkGraph graph = *dimension.graph;
  std::map<std::string, std::uint32_t> switches;
  for (std::uint32_t at = 0; at < graph.switches.size(); ++at) switches[graph.switches[at]] = at;
  graph.routes.clear();
  for (const Value& path : value.children) {
    std::vector<std::uint32_t>& route = graph.routes.emplace_back();
    for (const Value& step : split_items(path)) {
      if (const auto found = switches.find(step.text); found != switches.end()) {
        route.push_back(graph.npus + found->second);
      } else if (step.text.find_first_not_of("0123456789") == std::string::npos) {
        route.push_back(static_cast<std::uint32_t>(
            parse_integer(step.field(), 0, std::int64_t{graph.npus} - 1)));
      } else {
        step.field().refuse("is neither an NPU's number nor a switch", "name an end of a link");
      }
    }
    if (route.size() < 2 || route.front() >= graph.npus || route.back() >= graph.npus) {
      throw InputError{path.where(), "a route does not lead from one NPU to another", kHint};
    }
    if (std::set<std::uint32_t>{route.begin(), route.end()}.size() < route.size()) {
      throw InputError{path.where(), "a route comes to one place twice", "take the loop out"};
    }
  }
  dimension.graph = std::make_shared<const LinkGraph>(std::move(graph));
}

Value vertex_value(const LinkGraph& graph, std::uint32_t vertex) {
  return scalar(vertex < graph.npus ? std::to_string(vertex) : graph.switches[vertex - graph.npus]);
}

Value write_routes(const DimensionSpec& dimension) {
  if (!dimension.graph || dimension.graph->routes.empty()) return {};
  Value list = list_of({});
  for (const std::vector<std::uint32_t>& route : dimension.graph->routes) {
    Value& path = list.children.emplace_back(list_of({}));
    for (const std::uint32_t vertex : route)
      path.children.push_back(vertex_value(*dimension.graph, vertex));
  }
  return list;
}

Value write_switches(const DimensionSpec& dimension) {
  if (!dimension.graph) return {};
  Value list = list_of({});
  for (const std::string& name : dimension.graph->switches) list.children.push_back(scalar(name));
  return list;
}

Value write_links(const DimensionSpec& dimension) {
  if (!dimension.graph) return {};
  const LinkGraph& graph = *dimension.graph;
  const auto name = [&](std::uint32_t vertex) { return vertex_value(graph, vertex); };
  Value list = list_of({});
  for (auto edge = graph.edges.begin(); edge != graph.edges.end(); ++edge) {
    const auto next = edge + 1;
    const bool two_way = next != graph.edges.end() && next->src == edge->dst &&
                         next->dst == edge->src && next->bandwidth == edge->bandwidth &&
                         next->latency == edge->latency;
    list.children.push_back(link_section().write({.ends = {name(edge->src), name(edge->dst)},
                                                  .one_way = !two_way,
                                                  .bandwidth = edge->bandwidth,
                                                  .latency = edge->latency}));
    if (two_way) ++edge;
  }
  return list;
}

}  // namespace

void add_graph_keys(Section<DimensionSpec>& section) {
  section.add({"file",
               "A file that lists a graph's links: a link CSV, an ns-3 or SimAI link list, or "
               "htsim's .topo"},
              read_graph_file);
  section.add({"switches", "The names of a graph's switches"}, read_switches, write_switches);
  section.add({"links", "A graph's links: a list of maps of ends, one_way, bandwidth and latency"},
              read_links, write_links);
  section.add({"routes",
               "A graph's fixed routes, such as [0, s1, 2]. Traffic between their end NPUs takes "
               "them in place of the shortest paths"},
              read_routes, write_routes);
}

}  // namespace astra::simulation
