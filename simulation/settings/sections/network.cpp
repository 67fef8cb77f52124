// The keys of a cluster's network as a whole.

#include <algorithm>

#include <fmt/core.h>

#include "simulation/settings/sections/sections.hpp"

namespace astra {
namespace {

void read_dimension(DimensionSpec& dimension, const Value& map, Reading& reading) {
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
      list.children.size() > kMaxDimensions) {
    throw InputError{list.where(),
                     fmt::format("the network is not a list of 1 to {} dimensions", kMaxDimensions),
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

/// "A:B" if the link has failed, and "A:B=SHARE" if it is slow.
LinkFault read_fault(const Value& item, bool failed) {
  const std::vector<Value> parts = split_items(item, "=");
  const std::vector<Value> ends = split_items(parts.front(), ":");
  if (parts.size() != (failed ? 1 : 2) || ends.size() != 2) {
    item.field().refuse(failed ? "is not A:B" : "is not A:B=SHARE",
                        fmt::format("name the link by its two ends, as in 3:4{0} or "
                                    "3:rail.leaf0{0}",
                                    failed ? "" : "=0.5"));
  }
  return {ends[0].text, ends[1].text, failed ? 0 : parse_speed(parts[1]), item.where()};
}

/// "2ms..4ms", or "2ms" for a link that stays slow.
TimedFault read_times(LinkFault fault, const Value& times) {
  const std::size_t dots = times.text.find("..");
  const auto time_in = [&](std::size_t first, std::size_t count) {
    return parse_time(
        {std::string_view{times.text}.substr(first, count), times.key, times.where()});
  };
  TimedFault timed{std::move(fault), time_in(0, dots)};
  if (dots != std::string::npos) timed.end = time_in(dots + 2, std::string::npos);
  if (timed.end <= timed.start)
    times.field().refuse("ends no later than it starts", "write it as 2ms..4ms");
  if (timed.fault.speed == 0 && timed.end == Time::max()) {
    times.field().refuse("has no end, and a link that fails for good during a run is not modelled",
                         "give an end, as in 2ms..4ms, or no times to fail it from the start");
  }
  return timed;
}

std::string fault_text(const LinkFault& fault) {
  return fault.first + ":" + fault.second +
         (fault.speed == 0 ? "" : fmt::format("={}", fault.speed));
}

void add_faults(Section<NetworkSpec>& section, SettingKey key, bool failed) {
  const auto is_listed = [failed](const LinkFault& fault) { return (fault.speed == 0) == failed; };
  section.add(
      std::move(key),
      [=](NetworkSpec& network, const Value& value, Reading&) {
        std::erase_if(network.faults, is_listed);
        std::erase_if(network.timed_faults, [&](auto& timed) { return is_listed(timed.fault); });
        for (const Value& item : split_items(value)) {
          const std::vector<Value> parts = split_items(item, "@");
          if (parts.size() == 2) {
            network.timed_faults.push_back(read_times(read_fault(parts[0], failed), parts[1]));
          } else {
            network.faults.push_back(read_fault(item, failed));
          }
        }
      },
      [=](const NetworkSpec& network) {
        Value list = list_of({});
        for (const LinkFault& fault : network.faults) {
          if (is_listed(fault)) list.children.push_back(scalar(fault_text(fault)));
        }
        for (const auto& [fault, start, end] : network.timed_faults) {
          if (!is_listed(fault)) continue;
          const std::string until = end == Time::max() ? "" : ".." + codec::time.print(end).text;
          list.children.push_back(scalar(
              fmt::format("{}@{}{}", fault_text(fault), codec::time.print(start).text, until)));
        }
        return list;
      });
}

Section<NetworkSpec> make_network_section() {
  Section<NetworkSpec> section;
  section.add({"network", "The dimensions, innermost first", {}, SettingKey::Role::open},
              read_dimensions, [](const NetworkSpec& network) {
                Value list = list_of({});
                for (const DimensionSpec& dimension : network.dimensions) {
                  list.children.push_back(write_dimension(dimension));
                }
                return list;
              });
  section.add({"routing",
               "Over equal paths: spray evenly, hash to one with ecmp, or be adaptive",
               {"routing", "NAME", Topic::cluster}},
              &NetworkSpec::routing, codec::kChoice<kRoutings>);
  section.add(
      {"queue_pairs",
       "Under ecmp, cuts each message into so many parts, each hashed alone",
       {"queue-pairs", "N", Topic::cluster}},
      [](NetworkSpec& network, const Value& value, Reading&) {
        network.queue_pairs = codec::kCount<128>.parse(value);
      },
      [](const NetworkSpec& network) {
        return network.queue_pairs == 1 ? Value{} : scalar(std::to_string(network.queue_pairs));
      });
  add_faults(
      section,
      {"slow_links",
       "A link's speed as a share of nominal, such as 3:rail.leaf0=0.5",
       {.name = "slow-link", .argument = "A:B=SHARE", .topic = Topic::cluster, .repeatable = true}},
      false);
  add_faults(
      section,
      {"failed_links",
       "A link that is down, such as 3:4, or with packets 3:4@2ms..4ms; traffic goes round it",
       {.name = "fail-link", .argument = "A:B", .topic = Topic::cluster, .repeatable = true}},
      true);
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
    count +=
        dimension.shape == Shape::graph && !dimension.sides.empty() ? dimension.sides.size() : 1;
  }
  return count;
}

}  // namespace astra
