#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <utility>
#include <vector>

#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

namespace astra::backends {
class PortGraph;
}

namespace astra {

enum class ResourceId : std::uint32_t {};
enum class FootprintId : std::uint32_t {};

/// Something that transfers share: a link, or a pool of parallel links.
struct Resource {
  Bandwidth capacity;
  Time latency{};
};

/// A transfer at rate r takes `weight` * r of the resource. The weight counts its streams there,
/// and is a fraction where a stream is sprayed over several paths.
struct Load {
  ResourceId resource{};
  double weight = 1;
  friend bool operator==(const Load&, const Load&) = default;
};

/// The ends of one of a footprint's streams, which carries `weight` times a transfer's size.
struct StreamEnds {
  NpuId src{};
  NpuId dst{};
  double weight = 1;
  std::uint32_t via = kNone;      ///< A vertex of the port graph that the data must cross.
  std::uint32_t ack_via = kNone;  ///< A vertex that the acknowledgements must cross.
};

/// All that a network knows: the resources, and the footprints. A footprint is the list of loads
/// that a transfer puts on resources, such as the links of one route.
class Fabric {
 public:
  ResourceId add_resource(Resource resource) {
    resources_.push_back(resource);
    return ResourceId{size32(resources_) - 1};
  }

  /// `loads` name each resource once, in route order; there may be none. `latency` is that of the
  /// longest route among them.
  FootprintId add_footprint(std::span<const Load> loads, Time latency) {
    // Loads are kept in blocks, since one growing array would be copied, and held twice meanwhile.
    constexpr std::size_t kBlockLoads = 1U << 16U;
    if (blocks_.empty() || blocks_.back().size() + loads.size() > kBlockLoads)
      blocks_.emplace_back();
    std::vector<Load>& block = blocks_.back();
    footprints_.push_back({.block = size32(blocks_) - 1,
                           .first = size32(block),
                           .count = size32(loads),
                           .equal_paths = 1,
                           .latency = latency});
    block.insert(block.end(), loads.begin(), loads.end());
    return FootprintId{size32(footprints_) - 1};
  }

  /// Says that `first` and the footprints after it, `count` in all, are equal paths. A network
  /// that moves whole messages sends those given to `first` along each of them in turn.
  void set_equal_paths(FootprintId first, std::uint32_t count) {
    footprints_[index_of(first)].equal_paths = count;
  }

  /// Gives the fabric the port graph that a packet network needs. Each footprint that is added
  /// afterwards must have its streams.
  void set_ports(std::shared_ptr<const backends::PortGraph> ports) { ports_ = std::move(ports); }
  /// Adds a stream to the footprint that is added next. The weights of one pair add up, and may
  /// cancel.
  void add_stream(const StreamEnds& stream) {
    if (!ports_) return;
    streams_.resize(footprints_.size() + 1);
    streams_.back().push_back(stream);
  }

  [[nodiscard]] const backends::PortGraph* ports() const { return ports_.get(); }
  [[nodiscard]] std::span<const StreamEnds> streams(FootprintId id) const {
    if (index_of(id) >= streams_.size()) return {};
    return streams_[index_of(id)];
  }
  [[nodiscard]] std::span<const Resource> resources() const { return resources_; }
  [[nodiscard]] const Resource& resource(ResourceId id) const { return resources_[index_of(id)]; }
  [[nodiscard]] std::uint32_t footprint_count() const { return size32(footprints_); }
  [[nodiscard]] std::span<const Load> loads(FootprintId id) const {
    const Footprint& footprint = footprints_[index_of(id)];
    return {blocks_[footprint.block].data() + footprint.first, footprint.count};
  }
  [[nodiscard]] Time latency(FootprintId id) const { return footprints_[index_of(id)].latency; }
  [[nodiscard]] std::uint32_t equal_paths(FootprintId id) const {
    return footprints_[index_of(id)].equal_paths;
  }

 private:
  struct Footprint {
    std::uint32_t block;
    std::uint32_t first;
    std::uint32_t count;
    std::uint32_t equal_paths;
    Time latency;
  };

  std::vector<Resource> resources_;
  std::vector<Footprint> footprints_;
  std::vector<std::vector<Load>> blocks_;
  std::shared_ptr<const backends::PortGraph> ports_;
  std::vector<std::vector<StreamEnds>> streams_;  ///< By footprint; none without ports.
};

}  // namespace astra
