#pragma once

#include <array>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <tuple>
#include <vector>

#include "astra_core/warnings.hpp"
#include "collectives/nccl/constants.hpp"
#include "collectives/policy.hpp"
#include "collectives/synthesis/peers.hpp"
#include "collectives/synthesis/to_schedule.hpp"

namespace astra::synthesis {

/// A verified collective that a group can run in place of a built-in algorithm.
struct Script {
  ExplicitCollective collective;
  std::string name;  ///< For people: "synthesized", or its file's.
  std::uint32_t chunks = 1;
  std::optional<nccl::Protocol> protocol;  ///< If its file names one.
};

/// The schedules of one run: those in the policy's files and custom traces, and those that it has
/// had synthesised.
class Library {
 public:
  /// Reads and verifies the files.
  Library(const Topology& topology, const CollectivePolicy& policy, std::uint64_t seed,
          Warnings& warnings);

  /// What a group is to run, with its members in the order of `npus`; null for a built-in
  /// algorithm. Groups with equal links share one for each kind and each power of two of the size.
  [[nodiscard]] const Script* find(CollectiveKind kind, Bytes size, std::uint32_t root,
                                   std::span<const NpuId> npus);

  /// Reads and verifies one file.
  [[nodiscard]] static Script read_script(const std::string& path) {
    return read_file(path).script;
  }

  /// A file that no call could use was made for another job or another topology.
  void refuse_unused_files() const;

 private:
  struct File {
    std::string path;
    Script script;
    /// Sender and receiver of its messages, if each is meant to take one link.
    std::vector<std::pair<std::uint32_t, std::uint32_t>> links;
    Bytes smallest;  ///< Of the calls that it serves.
    Bytes largest{INT64_MAX};
    bool fits_a_group = false;  ///< The run has its kind, members and root, at some size.
  };
  struct Group {
    Peers peers;
    std::uint32_t wiring = kNone;  ///< Equal for groups with equal links.
  };

  [[nodiscard]] static File read_file(const std::string& path);
  [[nodiscard]] Group& group_of(std::span<const NpuId> npus);
  void check_links(const File& file, std::span<const NpuId> npus);
  [[nodiscard]] const Script* find_custom(CollectiveKind kind, std::uint32_t members);
  [[nodiscard]] const Script* find_file(CollectiveKind kind, Bytes size, std::uint32_t root,
                                        std::span<const NpuId> npus);
  [[nodiscard]] const Script* make(CollectiveKind kind, Bytes size, std::uint32_t root,
                                   std::span<const NpuId> npus);

  const Topology& topology_;
  const CollectivePolicy& policy_;
  std::uint64_t seed_;
  Warnings& warnings_;
  std::vector<File> files_;
  std::array<std::optional<Script>, kCollectiveKinds.size()> custom_;
  std::map<std::pair<CollectiveKind, std::uint32_t>, std::uint32_t> asked_;  ///< Its last root.
  std::optional<Sockets> sockets_;
  std::map<std::vector<NpuId>, Group> groups_;
  std::map<std::pair<std::uint32_t, std::vector<PeerLink>>, std::uint32_t> wirings_;
  /// By wiring, kind, root and size.
  std::map<std::tuple<std::uint32_t, CollectiveKind, std::uint32_t, Bytes>, Script> made_;
};

}  // namespace astra::synthesis
