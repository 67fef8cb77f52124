#include "search/bandwidth/libra/files.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/format.h>

#include "astra_core/io/document.hpp"
#include "astra_core/io/file.hpp"
#include "astra_core/io/foreign_keys.hpp"
#include "astra_core/io/word_lines.hpp"
#include "astra_core/limits.hpp"
#include "astra_core/text.hpp"
#include "simulation/settings/files/wrong_file.hpp"

namespace astra::search::bandwidth {

using topologies::DimensionSpec;
using topologies::Shape;

namespace {

constexpr std::size_t kLayerFields = 12;
constexpr double kMostDollarsPerGBps = 1e9;

constexpr auto kNetworkKeys =
    std::to_array<std::string_view>({"Topology", "NpusCount", "CostDimension"});
constexpr auto kPassKeys = std::to_array<std::string_view>({"Forward", "InputGrad", "WeightGrad"});
constexpr auto kElements = std::to_array<std::string_view>({"Link", "Nic", "Switch", "Npu"});

constexpr auto kLibraShapes = std::to_array<Named<Shape>>({
    {"Ring", Shape::ring},
    {"FullyConnected", Shape::fully_connected},
    {"Switch", Shape::switched},
});

constexpr auto kLayerCollectives = std::to_array<Named<std::optional<CollectiveKind>>>({
    {"NONE", std::nullopt},
    {"ALLREDUCE", CollectiveKind::all_reduce},
    {"REDUCESCATTER", CollectiveKind::reduce_scatter},
    {"ALLGATHER", CollectiveKind::all_gather},
    {"ALLTOALL", CollectiveKind::all_to_all},
});

const Value& required(const Value& map, std::string_view key, std::string_view example) {
  if (const Value* value = map.find(key)) return *value;
  throw InputError{map.where(), fmt::format("{} is missing", key),
                   fmt::format("add a line such as \"{}: {}\"", key, example)};
}

std::vector<const Value*> one_a_dimension(const Value& list, std::size_t dimensions) {
  std::vector<const Value*> items = list.items();
  if (items.size() == dimensions) return items;
  throw InputError{list.where(),
                   fmt::format("{} lists {}, and the network has {} dimension{}", list.key,
                               items.size(), dimensions, dimensions == 1 ? "" : "s"),
                   "give one entry for each dimension, innermost first"};
}

bool has_switches(Shape shape) {
  using enum Shape;
  return shape == switched || shape == fat_tree || shape == rail_optimized || shape == rail_only ||
         shape == dragonfly;
}

/// A dimension's price, in dollars for each GB/s of one NPU.
double price_of(const Value& entry, Shape shape) {
  for (const Value& element : entry.entries()) {
    static_cast<void>(choose_name({element.key, "element", element.where()}, kElements));
  }
  double sum = 0;
  for (const std::string_view element : std::span{kElements}.first(has_switches(shape) ? 3 : 1)) {
    const Value* price = entry.find(element);
    if (price == nullptr) {
      throw InputError{entry.where(), fmt::format("{} has no {} price", entry.key, element),
                       fmt::format("a {} dimension needs {}, in dollars for each GB/s",
                                   name_of(shape, topologies::kShapes),
                                   has_switches(shape) ? "Link, Nic and Switch" : "Link")};
    }
    const double dollars = parse_number(price->field());
    if (dollars > kMostDollarsPerGBps) {
      price->field().refuse("is out of range", "give it in dollars for each GB/s");
    }
    sum += dollars;
  }
  return sum;
}

std::uint32_t read_group_size(const Value& value, const DimensionSpec& dimension,
                              Warnings& warnings) {
  const Field field = value.field();
  if (field.text.starts_with('-')) {
    static_cast<void>(parse_integer({field.text.substr(1), field.name, field.where}, 1, kMaxNpus));
    return 1;
  }
  const auto size = static_cast<std::uint32_t>(parse_integer(field, 0, kMaxNpus));
  if (size == 0 || size > dimension.size) {
    field.refuse(
        fmt::format("does not fit dimension {}, whose size is {}", dimension.name, dimension.size),
        fmt::format("give a group size up to {}, or -1 if the pass does not use it",
                    dimension.size));
  }
  if (dimension.size % size != 0) {
    warnings.add(
        WarningCode::suspect,
        fmt::format("{}: {}'s groups of {} do not fill dimension {}, whose size is {}",
                    to_string(field.where), field.name, size, dimension.name, dimension.size));
  }
  return size;
}

LayerPasses read_layer(const WordLines& line) {
  if (line.size() != kLayerFields) {
    throw InputError{
        line.where(),
        fmt::format("a layer has {} fields, and this line has {}", kLayerFields, line.size()),
        "write a name, -1, then compute ns, collective and bytes for each of three passes, then 0. "
        "Only LIBRA's workloads, which have no header lines, take a --communicator"};
  }
  LayerPasses layer;
  for (std::size_t pass = 0; pass < kPasses; ++pass) {
    const std::size_t first = 2 + (3 * pass);
    const auto number = [&](std::size_t word, std::string_view name) {
      const Field field = line.field(word, name);
      const double value = parse_number(field);
      if (value > 1e18 || (value > 0 && value < 1e-6)) {
        field.refuse("is out of range", "times are in ns, and sizes in bytes");
      }
      return value;
    };
    layer[pass] = {
        .compute = number(first, "compute time"),
        .collective = parse_choice(line.field(first + 1, "collective"), kLayerCollectives),
        .bytes = number(first + 2, "size")};
  }
  return layer;
}

}  // namespace

std::optional<LibraNetwork> read_libra_network(const std::string& path, Warnings& warnings) {
  const std::string text = simulation::read_text_of_kind(path, simulation::FileKind::network);
  // A link list is not YAML. ASTRA-sim's file is, and differs in that it gives the bandwidths.
  const std::string folded = fold_case(text);
  if (folded.find("npuscount") == std::string::npos &&
      folded.find("npus_count") == std::string::npos) {
    return std::nullopt;
  }
  const Value map = parse_yaml(text, path);
  const Value* cost_names = map.find("CostDimension");
  if (cost_names == nullptr && map.find("bandwidth") != nullptr) return std::nullopt;

  pass_over_other_keys(map, kNetworkKeys, warnings);
  const Value& shapes = required(map, "Topology", "[Ring, Switch]");
  const std::size_t count = shapes.items().size();
  if (count == 0 || count > topologies::kMaxDimensions) {
    throw InputError{shapes.where(), fmt::format("the network has {} dimensions", count),
                     fmt::format("give it from 1 to {}", topologies::kMaxDimensions)};
  }
  const auto sizes = one_a_dimension(required(map, "NpusCount", "[8, 32]"), count);
  std::vector<std::string> dimensions;
  std::int64_t npus = 1;
  for (const Value* shape : shapes.items()) {
    const Field size = sizes[dimensions.size()]->field();
    const std::int64_t members = parse_integer(size, 1, kMaxNpus);
    npus *= members;
    if (npus > kMaxNpus) {
      size.refuse(fmt::format("takes the network past {} NPUs", format_count(kMaxNpus)),
                  "the counts multiply; make one smaller");
    }
    dimensions.push_back(fmt::format(
        "{{name: B{}, topology: {}, size: {}}}", dimensions.size() + 1,
        name_of(parse_choice(shape->field(), kLibraShapes), topologies::kShapes), members));
  }
  LibraNetwork network{fmt::format("{{network: [{}]}}", fmt::join(dimensions, ", "))};
  if (cost_names == nullptr) return network;
  for (const Value* name : one_a_dimension(*cost_names, count)) {
    network.cost_names.emplace_back(name->field().text);
  }
  return network;
}

Linear read_cost_model(const std::string& path, const topologies::NetworkSpec& network,
                       std::span<const std::string> names) {
  const Value map = parse_yaml(read_text(path), path);
  double npus = 1;
  for (const DimensionSpec& dimension : network.dimensions) npus *= dimension.size;
  Linear cost;
  for (const DimensionSpec& dimension : network.dimensions) {
    const std::string& name = names[cost.factors.size()];
    const Value* entry = map.find(name);
    if (entry == nullptr) {
      throw InputError{
          {path},
          fmt::format("there are no prices for {}, the network's dimension {}", excerpt(name),
                      cost.factors.size() + 1),
          fmt::format("add a line such as \"{}: {{Link: 4{}}}\", in dollars for each GB/s", name,
                      has_switches(dimension.shape) ? ", Nic: 30, Switch: 15" : "")};
    }
    cost.factors.push_back(npus * price_of(*entry, dimension.shape));
  }
  return cost;
}

Communicator read_communicator(const std::string& path, const topologies::NetworkSpec& network,
                               Warnings& warnings) {
  const Value map = parse_yaml(read_text(path), path);
  pass_over_other_keys(map, kPassKeys, warnings);
  Communicator communicator;
  for (std::size_t pass = 0; pass < kPasses; ++pass) {
    const Value& sizes = required(map, kPassKeys[pass], "[8, -1]");
    for (const Value* size : one_a_dimension(sizes, network.dimensions.size())) {
      communicator[pass].push_back(
          read_group_size(*size, network.dimensions[communicator[pass].size()], warnings));
    }
  }
  return communicator;
}

std::vector<LayerPasses> read_layers(const std::string& path) {
  const std::string text = simulation::read_text_of_kind(path, simulation::FileKind::workload);
  std::vector<LayerPasses> layers;
  for (WordLines lines{text, path}; lines.next();) layers.push_back(read_layer(lines));
  if (layers.empty()) throw InputError{{path}, "there are no layers", "give each a line"};
  return layers;
}

bool is_libra_workload(const std::string& path) {
  if (std::error_code absent; !std::filesystem::is_regular_file(path, absent)) return false;
  try {
    return !read_layers(path).empty();
  } catch (const InputError&) {
    return false;
  }
}

}  // namespace astra::search::bandwidth
