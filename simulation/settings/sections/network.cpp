// The keys of a cluster's network as a whole.

#include <algorithm>

#include <fmt/core.h>

#include "simulation/settings/sections/guessed_keys.hpp"
#include "simulation/settings/sections/sections.hpp"

namespace astra::simulation {

using topologies::DimensionSpec;
using topologies::NetworkSpec;

namespace {

void read_dimension(DimensionSpec& dimension, const Value& map, Reading& reading) {
  refuse_guessed_keys(map);
  dimension_section().read(dimension, map, reading);
  const auto given = [&](std::string_view key) { return map.find(key) != nullptr ? 1 : 0; };
  if (given("bandwidth") + given("link_bandwidth") + given("shared_bandwidth") > 1) {
    throw InputError{map.where(), fmt::format("dimension {} has two bandwidths", dimension.name),
                     "keep one of bandwidth, link_bandwidth and shared_bandwidth"};
  }
  if (given("file") + given("links") > 1) {
    throw InputError{map.where(),
                     fmt::format("dimension {} has both a file and links", dimension.name),
                     "keep one of them"};
  }
  const Value* size = map.find("size");
  if (size != nullptr && parse_number(size->field()) != dimension.size) {
    size->field().refuse(fmt::format("is not the {} that its sides or links give", dimension.size),
                         "leave the size out, or make them agree");
  }
}

void replace_dimensions(NetworkSpec& network, const Value& list, Reading& reading) {
  if (list.kind != Value::Kind::list || list.children.empty() ||
      list.children.size() > topologies::kMaxDimensions) {
    throw InputError{
        list.where(),
        fmt::format("the network is not a list of 1 to {} dimensions", topologies::kMaxDimensions),
        "write each as \"- {name: rail, topology: switch, size: 8}\""};
  }
  network.dimensions.clear();
  for (const Value& map : list.children) {
    DimensionSpec dimension{.name = fmt::format("dim{}", network.dimensions.size()),
                            .where = map.where()};
    read_dimension(dimension, map, reading);
    network.dimensions.push_back(std::move(dimension));
  }
}

void change_dimensions(NetworkSpec& network, const Value& map, Reading& reading) {
  for (const Value& changes : map.entries()) {
    if (changes.kind != Value::Kind::map) {
      throw InputError{changes.where(),
                       fmt::format("\"{}\" is not a dimension with keys", changes.key),
                       "list the dimensions as \"- {topology: ring, size: 8}\", or change one as "
                       "\"cluster.network.NAME.KEY\""};
    }
    std::vector<std::string_view> names;
    names.reserve(network.dimensions.size());
    for (const DimensionSpec& dimension : network.dimensions) names.push_back(dimension.name);
    const std::size_t chosen = choose_name({changes.key, "dimension", changes.where()}, names);
    read_dimension(network.dimensions[chosen], changes, reading);
  }
}

void read_dimensions(NetworkSpec& network, const Value& value, Reading& reading) {
  (value.kind == Value::Kind::map ? change_dimensions : replace_dimensions)(network, value,
                                                                            reading);
  const std::vector<DimensionSpec>& all = network.dimensions;
  for (auto one = all.begin(); one != all.end(); ++one) {
    if (std::any_of(all.begin(), one,
                    [&](auto& other) { return same_name(other.name, one->name); })) {
      throw InputError{one->where, fmt::format("two dimensions are named \"{}\"", one->name),
                       "give each its own name"};
    }
  }
}

Section<NetworkSpec> make_network_section() {
  Section<NetworkSpec> section;
  section.add({"network",
               "The network's dimensions, as a list from the innermost to the outermost",
               {},
               SettingKey::Role::open},
              read_dimensions, [](const NetworkSpec& network) {
                Value list = list_of({});
                for (const DimensionSpec& dimension : network.dimensions) {
                  list.children.push_back(write_dimension(dimension));
                }
                return list;
              });
  section.add({"routing",
               "How traffic uses equal-cost paths: spray spreads it evenly, ecmp hashes each flow "
               "to one, and adaptive follows their capacity",
               {"routing", "NAME", Topic::cluster}},
              &NetworkSpec::routing, codec::kChoice<topologies::kRoutings>);
  section.add(
      {"queue_pairs",
       "Under ecmp, the number of parts that each message is cut into, each with its own hash "
       "(default: 1)",
       {"queue-pairs", "N", Topic::cluster}},
      [](NetworkSpec& network, const Value& value, Reading&) {
        network.queue_pairs = codec::kCount<128>.parse(value);
      },
      [](const NetworkSpec& network) {
        return network.queue_pairs == 1 ? Value{} : scalar(std::to_string(network.queue_pairs));
      });
  add_link_fault_keys(section);
  return section;
}

}  // namespace

const Section<NetworkSpec>& network_section() {
  static const Section<NetworkSpec> section = make_network_section();
  return section;
}

std::size_t logical_dimensions(const NetworkSpec& network) {
  std::size_t count = 0;
  for (const DimensionSpec& dimension : network.dimensions) {
    count += dimension.shape == topologies::Shape::graph && !dimension.sides.empty()
                 ? dimension.sides.size()
                 : 1;
  }
  return count;
}

}  // namespace astra::simulation
