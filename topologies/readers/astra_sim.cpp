#include <algorithm>
#include <array>
#include <vector>

#include <fmt/core.h>

#include "astra_core/io/foreign_keys.hpp"
#include "astra_core/limits.hpp"
#include "topologies/readers/readers.hpp"
#include "topologies/shapes/wiring.hpp"

namespace astra::topologies {
namespace {

/// What "GB/s" means in ASTRA-sim's network files.
constexpr Bandwidth kBinaryGigabytes{std::int64_t{1} << 30U};

constexpr auto kAstraSimShapes = std::to_array<Named<Shape>>({
    {"Ring", Shape::ring},
    {"Switch", Shape::switched},
    {"FullyConnected", Shape::fully_connected},
});

/// A file of lists that each have an entry for every dimension.
class DimensionLists {
 public:
  /// The first of the `known` keys has the shapes.
  DimensionLists(const Value& document, std::span<const std::string_view> known, Warnings& warnings)
      : document_{&document}, shapes_{known.front()} {
    pass_over_other_keys(document, known, warnings);
    count_ = list(shapes_).items().size();
    if (count_ == 0 || count_ > kMaxDimensions) {
      throw InputError{list(shapes_).where(), fmt::format("{} has {} entries", shapes_, count_),
                       fmt::format("a network has from 1 to {} dimensions", kMaxDimensions)};
    }
  }

  [[nodiscard]] std::size_t count() const { return count_; }

  [[nodiscard]] Field field(std::string_view key, std::size_t dimension) const {
    const std::vector<const Value*> items = list(key).items();
    if (items.size() != count_) {
      throw InputError{
          list(key).where(),
          fmt::format("{} has {} value(s), but {} has {}", key, items.size(), shapes_, count_),
          "give every list one value for each dimension"};
    }
    return items[dimension]->field();
  }

  [[nodiscard]] Field field_or(std::string_view key, std::size_t dimension,
                               std::string_view absent) const {
    return document_->find(key) != nullptr ? field(key, dimension) : Field{absent, key, {}};
  }

  /// A dimension with only its name, shape and size.
  [[nodiscard]] DimensionSpec dimension(std::size_t index, std::string_view sizes) const {
    const Field shape = field(shapes_, index);
    const Field size = field(sizes, index);
    return {.name = fmt::format("dim{}", index),
            .shape = parse_choice(shape, kAstraSimShapes),
            .size = static_cast<std::uint32_t>(parse_integer(size, 1, kMaxNpus)),
            .bandwidth_of = BandwidthOf::link,
            .where = size.where};
  }

 private:
  [[nodiscard]] const Value& list(std::string_view key) const {
    if (const Value* found = document_->find(key)) return *found;
    throw InputError{{document_->where().file},
                     fmt::format(R"(the key "{}" is missing)", key),
                     "add it, as a list with one value for each dimension"};
  }

  const Value* document_;
  std::string_view shapes_;
  std::size_t count_ = 0;
};

/// How many of an NPU's links version 1.0 gives to one message.
std::int64_t links_a_message(const DimensionSpec& dimension, const Field& field) {
  const std::int64_t links = parse_integer(field, 0, kMaxNpus);
  if (dimension.size == 1) return 1;
  std::int64_t least = 1;
  if (dimension.shape == Shape::ring) least = 2;
  if (dimension.shape == Shape::fully_connected) least = dimension.size - 1;
  if (links < least) {
    field.refuse(fmt::format("is too few for a {} of {}", name_of(dimension.shape, kAstraSimShapes),
                             dimension.size),
                 fmt::format("each NPU needs at least {}", least));
  }
  return dimension.shape == Shape::ring ? links - (links % 2) : links / least;
}

/// In version 1.0 a message takes the longer of the network's time and the memory's. The links take
/// the greater latency and the lesser rate of the two, which is the same if one has both.
void apply_memory_limit(const DimensionLists& lists, std::size_t index, DimensionSpec& dimension,
                        Warnings& warnings) {
  const Field scale_field = lists.field_or("hbm-scale", index, "0");
  const double scale = parse_number(scale_field);
  if (scale == 0) return;
  const double links = dimension.shape == Shape::switched ? 2 : 1;
  const Time latency =
      scaled(parse_time_in(lists.field_or("hbm-latency", index, "0"), 1ns), scale / links);
  const Bandwidth rate = scaled_rate(
      parse_bandwidth_in(lists.field_or("hbm-bandwidth", index, "1"), 1_GBps), 1 / scale);
  if (latency <= dimension.latency && rate >= dimension.bandwidth) return;
  dimension.latency = std::max(dimension.latency, latency);
  dimension.bandwidth = std::min(dimension.bandwidth, rate);
  warnings.add(WarningCode::simplified,
               fmt::format("{}: hbm-scale makes memory a limit in {}, so its links get {} and {}",
                           to_string(scale_field.where), dimension.name,
                           format_bandwidth(dimension.bandwidth), format_time(dimension.latency)));
}

}  // namespace

NetworkSpec read_astra_sim_2_network(const Value& document, Warnings& warnings) {
  constexpr auto kKeys =
      std::to_array<std::string_view>({"topology", "npus_count", "bandwidth", "latency"});
  const DimensionLists lists{document, kKeys, warnings};
  NetworkSpec spec;
  for (std::size_t index = 0; index < lists.count(); ++index) {
    DimensionSpec dimension = lists.dimension(index, "npus_count");
    dimension.bandwidth = parse_bandwidth_in(lists.field("bandwidth", index), kBinaryGigabytes);
    dimension.latency = parse_time_in(lists.field("latency", index), 1ns);
    spec.dimensions.push_back(std::move(dimension));
  }
  return spec;
}

NetworkSpec read_astra_sim_1_network(const Value& document, Warnings& warnings) {
  constexpr auto kKeys = std::to_array<std::string_view>(
      {"topologies-per-dim", "topology-name", "dimensions-count", "dimension-type", "units-count",
       "links-count", "link-bandwidth", "link-latency", "nic-latency", "router-latency",
       "hbm-latency", "hbm-bandwidth", "hbm-scale"});
  if (const Value* name = document.find("topology-name");
      name != nullptr && !same_name(name->field().text, "Hierarchical")) {
    name->field().refuse("is not supported", R"(use "Hierarchical", with "topologies-per-dim")");
  }
  const DimensionLists lists{document, kKeys, warnings};
  if (const Value* count = document.find("dimensions-count");
      count != nullptr &&
      std::cmp_not_equal(parse_integer(count->field(), 0, kMaxNpus), lists.count())) {
    count->field().refuse(fmt::format("differs from the {} of topologies-per-dim", lists.count()),
                          "give every list one value for each dimension");
  }
  NetworkSpec spec;
  for (std::size_t index = 0; index < lists.count(); ++index) {
    DimensionSpec dimension = lists.dimension(index, "units-count");
    const auto time = [&](std::string_view key) {
      return parse_time_in(lists.field_or(key, index, "0"), 1ns);
    };
    dimension.bandwidth = scaled_rate(
        parse_bandwidth_in(lists.field("link-bandwidth", index), kBinaryGigabytes),
        static_cast<double>(links_a_message(dimension, lists.field("links-count", index))));
    dimension.folds_directions = dimension.shape == Shape::ring && dimension.size > 2;
    // A message pays for two adapters and any switch once; the links between neighbours share that.
    Time fixed = checked_product(time("nic-latency"), 2);
    if (dimension.shape == Shape::switched) fixed = checked_sum(fixed, time("router-latency")) / 2;
    dimension.latency = checked_sum(parse_time_in(lists.field("link-latency", index), 1ns), fixed);
    apply_memory_limit(lists, index, dimension, warnings);
    spec.dimensions.push_back(std::move(dimension));
  }
  return spec;
}

}  // namespace astra::topologies
