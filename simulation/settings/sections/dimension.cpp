// The keys of one dimension of a network.

#include <algorithm>
#include <utility>

#include <fmt/core.h>

#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/sections/sections.hpp"
#include "topologies/hardware.hpp"

namespace astra::simulation {

using topologies::BandwidthOf;
using topologies::DimensionSpec;
using topologies::Shape;

namespace {

bool is_grid(Shape shape) { return shape == Shape::mesh || shape == Shape::torus; }

/// Whether a shape uses a key. An unused key is omitted from the resolved settings.
bool shape_uses(Shape shape, std::string_view key) {
  if (key == "radix" || key == "tiers" || key == "pod_size") return topologies::has_tiers(shape);
  if (key == "oversubscription") return topologies::has_tiers(shape) || shape == Shape::dragonfly;
  if (key == "pxn") return shape == Shape::rail_optimized;
  if (key == "in_network_reduction") return topologies::can_reduce(shape);
  if (key == "latency" || key.ends_with("bandwidth")) return shape != Shape::graph;
  if (key == "sides") return is_grid(shape) || shape == Shape::dragonfly || shape == Shape::graph;
  return true;
}

constexpr Codec<std::string> kDimensionName{
    [](const Value& value) {
      const Field field = value.field();
      if (field.text.empty() || field.text.find_first_of(".:=,") != std::string_view::npos) {
        field.refuse("cannot name a dimension", "use a name without any of . : = and ,");
      }
      return value.text;
    },
    [](const std::string& name) { return scalar(name); }};

void add_extent(Section<DimensionSpec>& section) {
  section.add(
      {"topology",
       "The dimension's shape: ring, switch, fully-connected, mesh, torus, hypercube, fat-tree, "
       "rail-optimized, rail-only, dragonfly or graph"},
      [](DimensionSpec& dimension, const Value& value, Reading&) {
        const Shape before =
            std::exchange(dimension.shape, parse_choice(value.field(), topologies::kShapes));
        if (dimension.shape == before) return;
        dimension.graph.reset();
        if (!is_grid(before) || !is_grid(dimension.shape)) dimension.sides.clear();
      },
      [](const DimensionSpec& dimension) {
        return scalar(name_of(dimension.shape, topologies::kShapes));
      });
  section.add(
      {"size",
       "The number of members that the dimension joins: NPUs for the first dimension, and copies "
       "of the dimension below for the others"},
      [](DimensionSpec& dimension, const Value& value, Reading&) {
        const std::uint32_t size = codec::kCount<kMaxNpus>.parse(value);
        if (size != dimension.size) {
          dimension.sides = is_grid(dimension.shape) ? topologies::resized_sides(dimension, size)
                                                     : std::vector<std::uint32_t>{};
        }
        dimension.size = dimension.graph ? dimension.graph->npus : size;
      },
      [](const DimensionSpec& dimension) { return scalar(std::to_string(dimension.size)); });
  add_graph_keys(section);
  section.add(
      {"sides",
       "The sides of a mesh, torus or graph, such as 4x8. A dragonfly has three: members for each "
       "router, routers in each group, and groups"},
      [](DimensionSpec& dimension, const Value& value, Reading&) { set_sides(dimension, value); },
      [](const DimensionSpec& dimension) {
        Value list = list_of({});
        for (const std::uint32_t side : dimension.sides) {
          list.children.push_back(scalar(std::to_string(side)));
        }
        return dimension.sides.empty() ? Value{} : list;
      });
}

void add_bandwidth(Section<DimensionSpec>& section, SettingKey key, BandwidthOf of) {
  section.add(
      std::move(key),
      [of](DimensionSpec& dimension, const Value& value, Reading&) {
        dimension.bandwidth = codec::bandwidth.parse(value);
        dimension.bandwidth_of = of;
      },
      [of](const DimensionSpec& dimension) {
        return dimension.bandwidth_of == of ? codec::bandwidth.print(dimension.bandwidth) : Value{};
      });
}

/// A number, or a ratio such as 7:1. Papers also write that as 1:7.
double parse_oversubscription(const Value& value) {
  const std::vector<Value> terms = split_items(value, ":");
  if (terms.size() != 2) return codec::factor.parse(value);
  const double first = codec::factor.parse(terms[0]);
  const double second = codec::factor.parse(terms[1]);
  return std::max(first, second) / std::min(first, second);
}

void add_oversubscription(Section<DimensionSpec>& section) {
  section.add(
      {"oversubscription",
       "A leaf switch's bandwidth down over its bandwidth up, or one ratio for each tier: 1x7 is "
       "7:1 between pods"},
      [](DimensionSpec& dimension, const Value& value, Reading&) {
        std::vector<double> ratios;
        for (const Value& tier : split_items(value, "xX,")) {
          ratios.push_back(parse_oversubscription(tier));
        }
        while (ratios.size() > 1 && ratios.back() == 1) ratios.pop_back();
        if (ratios.empty()) ratios.push_back(1);
        dimension.oversubscription = ratios.front();
        dimension.upper_oversubscription.assign(ratios.begin() + 1, ratios.end());
      },
      [](const DimensionSpec& dimension) {
        Value leaves = codec::factor.print(dimension.oversubscription);
        if (dimension.upper_oversubscription.empty()) return leaves;
        Value list = list_of({std::move(leaves)});
        for (const double ratio : dimension.upper_oversubscription) {
          list.children.push_back(codec::factor.print(ratio));
        }
        return list;
      });
}

void add_reduction(Section<DimensionSpec>& section) {
  section.add(
      {"in_network_reduction",
       "Whether the dimension's switches sum an all-reduce's data, as NVLS and SHARP do. A graph "
       "may instead list the switches that do"},
      [](DimensionSpec& dimension, const Value& value, Reading&) {
        dimension.reducing_switches.clear();
        if (value.kind != Value::Kind::list) {
          dimension.in_network_reduction = codec::boolean.parse(value);
          return;
        }
        for (const Value& name : split_items(value))
          dimension.reducing_switches.push_back(name.text);
        dimension.in_network_reduction = !dimension.reducing_switches.empty();
      },
      [](const DimensionSpec& dimension) {
        Value list = list_of({});
        for (const std::string& name : dimension.reducing_switches) {
          list.children.push_back(scalar(name));
        }
        return list.children.empty() ? codec::boolean.print(dimension.in_network_reduction) : list;
      });
}

void add_phase_schedules(Section<DimensionSpec>& section) {
  section.add(
      {"schedules", "Schedule files that run this dimension's phases of hierarchical collectives"},
      [](DimensionSpec& dimension, const Value& value, Reading& reading) {
        dimension.schedule_files.clear();
        for (const Value& item :
             value.kind == Value::Kind::list ? value.children : std::vector{value}) {
          dimension.schedule_files.push_back(codec::path.parse(item));
          reading.inputs.push_back(dimension.schedule_files.back());
        }
      },
      [](const DimensionSpec& dimension) {
        Value list = list_of({});
        for (const std::string& path : dimension.schedule_files)
          list.children.push_back(codec::path.print(path));
        return list.children.empty() ? Value{} : list;
      });
}

Section<DimensionSpec> make_dimension_section() {
  Section<DimensionSpec> section;
  section.add({"name", "The dimension's name in keys and results; by default dim0, dim1 and so on"},
              &DimensionSpec::name, kDimensionName);
  add_extent(section);
  add_bandwidth(
      section,
      {"bandwidth", "The one-way bandwidth that one NPU has in the dimension, over all its links"},
      BandwidthOf::npu);
  add_bandwidth(section,
                {"link_bandwidth", "The one-way bandwidth of each link, in place of bandwidth"},
                BandwidthOf::link);
  add_bandwidth(section,
                {"shared_bandwidth",
                 "The one-way bandwidth of a single uplink that all NPUs of a member share, in "
                 "place of bandwidth"},
                BandwidthOf::group);
  section.add({"latency", "The latency of each link"}, &DimensionSpec::latency, codec::time);
  section.add({"radix", "The number of ports on a switch of a fat tree or of rails"},
              &DimensionSpec::radix, codec::kInteger<std::uint32_t, 2, kMaxNpus>);
  section.add({"tiers", "The number of tiers of switches in a fat tree or in rails"},
              &DimensionSpec::tiers, codec::kCountOrAuto<16>);
  add_oversubscription(section);
  section.add(
      {"pod_size",
       "The number of NPUs in a pod of a fat tree or of rails, under the second tier of switches"},
      &DimensionSpec::pod_size, codec::kCountOrAuto<kMaxNpus>);
  section.add({"pxn",
               "Whether rail-optimized traffic changes rail inside the node, as NCCL's PXN does, "
               "and not across the spine"},
              &DimensionSpec::pxn, codec::boolean);
  section.add({"cabling",
               "What the dimension's cables are counted as, for prices and power: built-in, "
               "copper, optical or auto"},
              &DimensionSpec::cabling, codec::kChoice<topologies::kCablings>);
  section.nest("prices.", part_prices_section(), &DimensionSpec::prices);
  add_reduction(section);
  add_phase_schedules(section);
  return section;
}

}  // namespace

const Section<DimensionSpec>& dimension_section() {
  static const Section<DimensionSpec> section = make_dimension_section();
  return section;
}

Value write_dimension(const DimensionSpec& dimension) {
  Value map = dimension_section().write(dimension);
  std::erase_if(map.children,
                [&](const Value& entry) { return !shape_uses(dimension.shape, entry.key); });
  return map;
}

void set_sides(DimensionSpec& dimension, const Value& value) {
  dimension.sides.clear();
  std::uint64_t size = 1;
  for (const Value& side : split_items(value, "xX,")) {
    dimension.sides.push_back(codec::kCount<kMaxNpus>.parse(side));
    size *= dimension.sides.back();
    if (size > kMaxNpus || dimension.sides.size() > 32) {
      throw InputError{value.where(), fmt::format("{} are too many or too long", value.key),
                       fmt::format("the limits are 32 sides and {} NPUs", format_count(kMaxNpus))};
    }
  }
  if (dimension.sides.empty()) return;
  if (dimension.graph && size != dimension.size) {
    throw InputError{value.where(),
                     fmt::format("{} multiply to {}, but the links join {} NPUs", value.key, size,
                                 dimension.size),
                     "make their product the number of NPUs"};
  }
  dimension.size = static_cast<std::uint32_t>(size);
}

void check_dimension(const DimensionSpec& dimension, Warnings& warnings) {
  if (dimension.shape == Shape::graph && (!dimension.graph || dimension.graph->edges.empty())) {
    throw InputError{dimension.where,
                     fmt::format("dimension {} is a graph without links", excerpt(dimension.name)),
                     "give it \"links\", or a \"file\" that lists them"};
  }
  if (dimension.cabling == topologies::Cabling::built_in && topologies::has_any(dimension.prices)) {
    warnings.add(WarningCode::ignored,
                 fmt::format("prices have no effect on dimension {}, whose cabling is built-in",
                             excerpt(dimension.name)));
  }
  const Section<DimensionSpec>& section = dimension_section();
  for (std::size_t row = 0; row < section.keys().size(); ++row) {
    const std::string& key = section.keys()[row].name;
    if (shape_uses(dimension.shape, key)) continue;
    const Value value = section.write(dimension, row);
    const Value usual = section.write({}, row);
    if (value.kind == Value::Kind::null || (value.kind == usual.kind && value.text == usual.text)) {
      continue;
    }
    warnings.add(
        WarningCode::ignored,
        fmt::format("{} has no effect on dimension {}, whose topology is {}", key,
                    excerpt(dimension.name), name_of(dimension.shape, topologies::kShapes)));
  }
}

}  // namespace astra::simulation
