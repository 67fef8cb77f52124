#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "astra_core/warnings.hpp"
#include "collectives/policy.hpp"
#include "collectives/synthesis/chunk_schedule.hpp"
#include "collectives/synthesis/files/trees_csv.hpp"
#include "collectives/synthesis/peers.hpp"

namespace astra::collectives::synthesis {

/// A collective in words: "all-gather among 8 NPUs".
[[nodiscard]] std::string describe_call(CollectiveKind kind, std::uint32_t members,
                                        std::uint32_t root);

/// The schedules of one run: those in the policy's files and custom traces, and the timetables that
/// it has had synthesised. A group's members are in the order of `npus`.
class Library {
 public:
  /// Reads and verifies the files.
  Library(const topologies::Topology& topology, const CollectivePolicy& policy, TreePlay tree_play,
          std::uint64_t seed, Warnings& warnings);

  /// The file or the custom trace that serves the call, or null.
  [[nodiscard]] const ChunkSchedule* saved(CollectiveKind kind, Bytes size, std::uint32_t root,
                                           std::span<const NpuId> npus);
  /// A synthesised timetable for the call. Groups with equal links share one for each kind and each
  /// power of two of the size.
  [[nodiscard]] const ChunkSchedule& timetable(CollectiveKind kind, Bytes size, std::uint32_t root,
                                               std::span<const NpuId> npus);
  [[nodiscard]] const LinkChart& chart();

  /// Reads and verifies one file. Trees come in whole chunks.
  [[nodiscard]] static ChunkSchedule read_chunk_schedule(const std::string& path) {
    return read_file(path).chunk_schedule;
  }

  /// Refuses a file that no call could use, since it was made for another job or another topology.
  void refuse_unused_files() const;

 private:
  struct File {
    std::string path;
    ChunkSchedule chunk_schedule;
    /// Sender and receiver of its messages, if each is meant to take one link.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> links;
    Bytes smallest;  ///< The range of sizes of the calls that it serves.
    Bytes largest{INT64_MAX};
    /// The run has a call of its kind, members and root, at some size.
    bool fits_a_group = false;
    std::optional<SavedForest> trees;
    std::map<std::vector<NpuId>, ChunkSchedule> streamed;  ///< Those trees, by group.
  };
  struct Group {
    Peers peers;
    std::uint32_t wiring = kNone;  ///< A number that is equal for groups with equal links.
  };

  [[nodiscard]] static File read_file(const std::string& path);
  [[nodiscard]] Group& group_of(std::span<const NpuId> npus);
  void check_links(const File& file, std::span<const NpuId> npus);
  [[nodiscard]] const ChunkSchedule* find_custom(CollectiveKind kind, std::uint32_t members);
  [[nodiscard]] const ChunkSchedule* find_file(CollectiveKind kind, Bytes size, std::uint32_t root,
                                               std::span<const NpuId> npus);
  [[nodiscard]] const ChunkSchedule& trees_for(File& file, std::span<const NpuId> npus);

  const topologies::Topology& topology_;
  const CollectivePolicy& policy_;
  TreePlay tree_play_;
  std::uint64_t seed_;
  Warnings& warnings_;
  std::vector<File> files_;
  std::array<std::optional<ChunkSchedule>, kCollectiveKinds.size()> custom_;
  /// The kinds and member counts of the run's calls, each with its last root.
  std::map<std::pair<CollectiveKind, std::uint32_t>, std::uint32_t> asked_;
  std::optional<Sockets> sockets_;
  std::optional<LinkChart> chart_;
  std::map<std::vector<NpuId>, Group> groups_;
  std::map<std::pair<std::uint32_t, std::vector<PeerLink>>, std::uint32_t> wirings_;
  /// The timetables that were synthesised, by wiring, kind, root and size.
  std::map<std::tuple<std::uint32_t, CollectiveKind, std::uint32_t, Bytes>, ChunkSchedule> made_;
};

}  // namespace astra::collectives::synthesis
