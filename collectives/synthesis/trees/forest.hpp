#pragma once

#include <cstdint>
#include <memory>
#include <span>
#include <vector>

#include "collectives/schedule.hpp"
#include "collectives/synthesis/timetable.hpp"
#include "collectives/synthesis/trees/packing.hpp"

namespace astra::collectives::synthesis {

/// The most members of all the groups whose trees are packed together.
constexpr std::uint32_t kMostMembersInTrees = 512;

/// A collective as trees, each of which streams a share of the buffer. Vertices are the members,
/// and after them the switches that sum or copy.
struct Forest {
  struct Edge {
    std::uint32_t from = 0;
    std::uint32_t to = 0;
    std::vector<topologies::LinkId> path;  ///< Empty for the network's own route.
  };
  /// A tree whose root is a member. Each of its edges is listed after the one nearer the root.
  struct Tree {
    std::uint32_t root = 0;
    /// Its share of the buffer. In an all-to-all, that is of what the root has for each member.
    double share = 0;
    std::vector<std::uint32_t> inward;   ///< The edges along which its share is summed.
    std::vector<std::uint32_t> outward;  ///< The edges along which its share is then sent.
  };

  CollectiveKind kind = CollectiveKind::all_gather;
  std::uint32_t members = 0;
  std::uint32_t vertices = 0;
  std::vector<Edge> edges;
  std::vector<Tree> trees;

  [[nodiscard]] bool has_pinned_paths() const;
  [[nodiscard]] bool uses_switches() const { return vertices > members; }
};

/// One group's part of a packing. `links` are those of the posed problem, and `npus` the group's.
[[nodiscard]] Forest forest_of(const TreePacking& packing, std::uint32_t group,
                               std::span<const topologies::LinkId> links,
                               const topologies::Topology& topology, std::span<const NpuId> npus);

/// The forest in whole chunks, for what cannot stream and for the verifier. Every tree has a chunk
/// if `each_tree`, and otherwise they have them by their shares. Its times give only an order, its
/// paths are the network's own, and what a switch would do falls to the next member towards the
/// root.
[[nodiscard]] Timetable in_chunks(const Forest& forest, bool each_tree);

/// A forest on the links of a network.
class PlantedForest {
 public:
  /// `least_pace` is the busiest link's seconds for each byte of the buffer, with other groups'
  /// trees on it too.
  PlantedForest(Forest forest, const topologies::Topology& topology, std::span<const NpuId> npus,
                double least_pace = 0);

  [[nodiscard]] const Forest& forest() const { return forest_; }
  /// The most edges that a byte crosses.
  [[nodiscard]] std::uint32_t depth() const { return depth_; }
  /// The slices into which each stream of a call is cut.
  [[nodiscard]] std::int64_t slices(Bytes size) const;

  /// The schedule of one call. `transport` has what a library adds. Each edge pays `hop_delay`, and
  /// members sum at the rate of their `memory`, which is zero if that is free.
  [[nodiscard]] Schedule schedule(Bytes size, Transport transport, Time hop_delay,
                                  Bandwidth memory) const;

 private:
  /// Works out the trees' depth, latency and sums, and returns each edge's weight.
  std::vector<double> follow_trees(std::span<const topologies::Route> routes);

  Forest forest_;
  std::shared_ptr<const SlicedStreams> streams_;
  double pace_ = 0;  ///< The busiest link's seconds for each byte of the buffer.
  std::uint32_t depth_ = 0;
  Time latency_{};       ///< The latency of the slowest path through a tree.
  Time edge_latency_{};  ///< The latency of the slowest edge.
  double summing_ = 0;   ///< The most buffers that a member reads and writes to sum.
};

}  // namespace astra::collectives::synthesis
