#pragma once

#include <map>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra_core/warnings.hpp"
#include "collectives/layout.hpp"
#include "collectives/nccl/model.hpp"
#include "collectives/schedule.hpp"
#include "collectives/synthesis/own_phases.hpp"
#include "workloads/npu.hpp"

namespace astra::workloads {
struct Splits;
}

namespace astra::collectives {

namespace synthesis {
struct ChunkSchedule;
}

/// A collective as a program asks for it.
struct CollectiveRequest {
  CollectiveKind kind{};
  Bytes size;
  std::uint32_t root = 0;  ///< A position in the group as listed.
  /// If given, the members meet and then take this time, and the network carries nothing.
  std::optional<Time> recorded;
  const workloads::Splits* splits = nullptr;  ///< Of an uneven all-to-all, as shares of `size`.
  friend auto operator<=>(const CollectiveRequest&, const CollectiveRequest&) = default;
};

/// How a group's members are arranged for a collective.
enum class Arrangement : std::uint8_t {
  hierarchical,  ///< A phase for each dimension.
  ring,          ///< One phase, in an order that suits the network.
  listed,        ///< One phase, in the group's own order.
  subgroup,      ///< The same, under the policy's rules for flat subgroups.
  nic_rings,     ///< Rings side by side, each of which enters the nodes at another NIC.
  nccl,          ///< In the order of a ring, from which NCCL's model makes its own.
};

/// Where a schedule comes from.
enum class Source : std::uint8_t {
  patterns,        ///< The built-in algorithms.
  nic_rings,       ///< NCCL's rings, on ideal links.
  nccl,            ///< NCCL's model.
  chunk_schedule,  ///< Steps or trees that are already made.
  synthesis,       ///< The same, made for the group if they beat the other candidates.
};

/// One way to run a collective. A candidate has no choice and no selection yet.
struct Decision {
  Arrangement arrangement{};
  const synthesis::ChunkSchedule* chunk_schedule =
      nullptr;  ///< Explicit steps, in place of any algorithm.
  Choice choice;
  nccl::Selection selection;
  Source source = Source::patterns;
};

struct DescribedSchedule {
  Schedule schedule;
  std::string algorithm;  ///< For people: "ring on nvlink, halving-doubling on rail".
  std::uint32_t chunks = 1;
};

/// Lists the ways in which the user's policy lets a collective run, and makes the schedule of any
/// of them. It compares none: that takes the engine, and is done in `simulation/cost`.
class ScheduleBuilder {
 public:
  /// `lists_pairs` says that a phase among all pairs costs work for each pair, as it does when
  /// messages are played or hashed one by one. `dimensions` may have schedules for their phases.
  ScheduleBuilder(const topologies::Topology& topology, const CollectivePolicy& policy,
                  nccl::Model& nccl, workloads::CollectiveLibrary library, bool lists_pairs,
                  Warnings& warnings, std::span<const topologies::DimensionSpec> dimensions = {});

  [[nodiscard]] const CollectivePolicy& policy() const { return policy_; }
  /// The policy's, once `auto` is settled.
  [[nodiscard]] Hierarchy hierarchy() const;
  /// Gives a schedule that NCCL does not run the overheads of the NPU's own library.
  void add_library(Schedule& schedule) const;
  /// The same for a send.
  [[nodiscard]] nccl::Send send(Bytes size) const;

  /// Synthesis comes last, and the others the simplest first. `listed` says that the user listed
  /// the group, and that it leaves out some of the job's ranks. `script` is the group's explicit
  /// schedule, if it has one.
  [[nodiscard]] std::vector<Decision> candidates(
      CollectiveKind kind, std::uint32_t members, bool listed,
      const synthesis::ChunkSchedule* chunk_schedule) const;
  /// Whether phases by dimension leave NICs idle that rings through each would use.
  [[nodiscard]] bool leaves_nics_idle(CollectiveKind kind, const Layout& hierarchical) const;
  /// Those that one side may run, the simplest first.
  [[nodiscard]] std::vector<Algorithm> algorithms(CollectiveKind kind, Arrangement arrangement,
                                                  const Layout& layout, std::uint32_t side) const;
  /// These sides in so many chunks, with all else as the policy has it.
  [[nodiscard]] Choice choice(CollectiveKind kind, Arrangement arrangement,
                              std::vector<Choice::Side> sides, std::uint32_t chunks) const;
  [[nodiscard]] nccl::Selection nccl_selection(const CollectiveRequest& request,
                                               const Layout& layout);

  [[nodiscard]] Layout layout(Arrangement arrangement, std::span<const NpuId> npus) const;
  /// Groups with the same number have the same links.
  [[nodiscard]] std::uint32_t shape(Arrangement arrangement, const Layout& layout);

  [[nodiscard]] Schedule schedule(const CollectiveRequest& request, const Decision& decision,
                                  const Layout& layout);
  /// The schedule with its description, for a collective that is to run.
  [[nodiscard]] DescribedSchedule described(const CollectiveRequest& request,
                                            const Decision& decision, const Layout& layout);
  void refuse_unused_phases() const { own_phases_.refuse_unused(); }

 private:
  [[nodiscard]] bool is_automatic(CollectiveKind kind) const;
  [[nodiscard]] bool can_join_all_pairs(std::uint32_t members) const;
  [[nodiscard]] Algorithm asked_for(CollectiveKind kind, Arrangement arrangement,
                                    std::uint32_t axis) const;
  [[nodiscard]] Schedule explicit_schedule(const CollectiveRequest& request,
                                           const synthesis::ChunkSchedule& chunk_schedule,
                                           const Layout& layout);
  /// Returns what to add to the description.
  [[nodiscard]] std::string use_own_phases(const Layout& layout, Schedule& schedule);
  [[nodiscard]] std::string describe(const Layout& layout, const Schedule& schedule) const;
  void warn_of_conventions(CollectiveKind kind, Arrangement arrangement);

  const topologies::Topology& topology_;
  const CollectivePolicy& policy_;
  nccl::Model& nccl_;
  workloads::CollectiveLibrary library_;
  bool lists_pairs_;
  Warnings& warnings_;
  synthesis::OwnPhases own_phases_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> shapes_;
};

/// The policy asks for synthesis of this kind, and there is one for it.
[[nodiscard]] bool synthesizes(const CollectivePolicy& policy, CollectiveKind kind);

/// How many members lie in each node that the layout enters, in its order.
[[nodiscard]] std::vector<std::uint32_t> node_sizes(const topologies::Topology& topology,
                                                    const Layout& layout);

}  // namespace astra::collectives
