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
  std::uint32_t root = 0;  ///< The root's group rank.
  /// If given, the collective takes this time after its last member's call, and the network carries
  /// nothing.
  std::optional<Time> recorded;
  /// The sizes of an uneven all-to-all, as shares of `size`.
  const workloads::Splits* splits = nullptr;
  friend auto operator<=>(const CollectiveRequest&, const CollectiveRequest&) = default;
};

/// How a group's members are arranged for a collective.
enum class Arrangement : std::uint8_t {
  hierarchical,  ///< A phase for each dimension.
  ring,          ///< One phase, in an order that suits the network.
  listed,        ///< One phase, in the group's own order.
  subgroup,      ///< As `listed`, under the policy's rules for flat subgroups.
  nic_rings,     ///< Rings side by side, each of which enters the nodes at another NIC.
  nccl,          ///< In the order of a ring, from which NCCL's model makes its own.
};

/// Where a schedule comes from, in order of precedence. sources.cpp has a row for each.
enum class Source : std::uint8_t {
  given,      ///< Explicit steps or trees: from a file, from custom traces, or from the caller.
  nccl,       ///< NCCL's model.
  patterns,   ///< The built-in algorithms.
  nic_rings,  ///< NCCL's rings, on ideal links.
  synthesis,  ///< Steps or trees that are made for the group, if they beat the other candidates.
};

/// One way to run a collective. A candidate has no choice and no selection yet.
struct Decision {
  Arrangement arrangement{};
  /// Explicit steps or trees, which take the place of any algorithm.
  const synthesis::ChunkSchedule* chunk_schedule = nullptr;
  Choice choice;
  nccl::Selection selection;
  Source source = Source::patterns;
};

/// A schedule that is to run, with what results say of it.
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
  /// The policy's hierarchy, with `auto` settled.
  [[nodiscard]] Hierarchy hierarchy() const;
  /// Gives a schedule that NCCL does not run the overheads of the NPU's own library.
  void add_library(Schedule& schedule) const;
  /// A send with the overheads of the NPU's own library.
  [[nodiscard]] nccl::Send send(Bytes size) const;

  /// The ways in which a group may run a collective, the simplest first and synthesis last.
  /// `listed` says that the user listed the group, and that it omits some of the job's ranks.
  /// `chunk_schedule` is the group's explicit schedule, if it has one.
  [[nodiscard]] std::vector<Decision> candidates(
      CollectiveKind kind, std::uint32_t members, bool listed,
      const synthesis::ChunkSchedule* chunk_schedule) const;
  /// Whether phases by dimension leave NICs idle that rings through each would use.
  [[nodiscard]] bool leaves_nics_idle(CollectiveKind kind, const Layout& hierarchical) const;
  /// The built-in algorithms that one side of a layout may run, the simplest first.
  [[nodiscard]] std::vector<Algorithm> algorithms(CollectiveKind kind, Arrangement arrangement,
                                                  const Layout& layout, std::uint32_t side) const;
  /// The choice of these sides in so many chunks, with all else as the policy has it.
  [[nodiscard]] Choice choice(CollectiveKind kind, Arrangement arrangement,
                              std::vector<Choice::Side> sides, std::uint32_t chunks) const;
  /// The algorithm and protocol that NCCL would choose.
  [[nodiscard]] nccl::Selection nccl_selection(const CollectiveRequest& request,
                                               const Layout& layout);

  [[nodiscard]] Layout layout(Arrangement arrangement, std::span<const NpuId> npus) const;
  /// A number that is equal for groups that have the same links.
  [[nodiscard]] std::uint32_t shape(Arrangement arrangement, const Layout& layout);

  /// The schedule of a decision, to try it on the engine.
  [[nodiscard]] Schedule schedule(const CollectiveRequest& request, const Decision& decision,
                                  const Layout& layout);
  /// The schedule with its description, for a collective that is to run.
  [[nodiscard]] DescribedSchedule described(const CollectiveRequest& request,
                                            const Decision& decision, const Layout& layout);
  void refuse_unused_phases() const { own_phases_.refuse_unused(); }

 private:
  /// The table of sources, with what each offers and how it makes its schedules.
  struct Sources;

  /// Whether a pattern among all pairs of so many members is cheap enough to try.
  [[nodiscard]] bool can_join_all_pairs(std::uint32_t members) const;
  /// The algorithm that the policy names for a side on this axis, which may be `automatic`.
  [[nodiscard]] Algorithm asked_for(CollectiveKind kind, Arrangement arrangement,
                                    std::uint32_t axis) const;

  const topologies::Topology& topology_;
  const CollectivePolicy& policy_;
  nccl::Model& nccl_;
  workloads::CollectiveLibrary library_;
  bool lists_pairs_;
  Warnings& warnings_;
  synthesis::OwnPhases own_phases_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> shapes_;
};

/// Whether the policy asks for synthesis of this kind of collective, and it can be synthesised.
[[nodiscard]] bool synthesizes(const CollectivePolicy& policy, CollectiveKind kind);

/// How many members lie in each node that the layout enters, in its order.
[[nodiscard]] std::vector<std::uint32_t> node_sizes(const topologies::Topology& topology,
                                                    const Layout& layout);

}  // namespace astra::collectives
