#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "collectives/planner.hpp"
#include "collectives/synthesis/library.hpp"
#include "simulation/lowering/lower.hpp"
#include "simulation/lowering/plans.hpp"
#include "simulation/lowering/router.hpp"

namespace astra {

struct Splits;

/// A collective as a program asks for it.
struct CollectiveRequest {
  CollectiveKind kind{};
  Bytes size;
  std::uint32_t root = 0;  ///< A seat.
  /// If given, the members meet and then take this time, and the network carries nothing.
  std::optional<Time> recorded;
  const Splits* splits = nullptr;  ///< Of an uneven all-to-all, as shares of `size`.
  friend auto operator<=>(const CollectiveRequest&, const CollectiveRequest&) = default;
};

/// Adds communicators and their collectives to a graph. Groups of one shape are planned once, and
/// a group's collectives share footprints.
class CollectiveTable {
 public:
  /// Algorithms are chosen on `sprayed`, since no library knows which flows a hash makes collide.
  CollectiveTable(const Topology& topology, const Topology& sprayed, const CollectivePolicy& policy,
                  Grain grain, std::uint64_t seed, nccl::Model& nccl, Router& router,
                  ExecutionGraph& graph, Warnings& warnings)
      : policy_{policy},
        grain_{grain},
        planner_{sprayed, policy, warnings, &nccl},
        library_{topology, policy, seed, warnings},
        router_{router},
        graph_{graph} {}

  /// `npus` are by seat. `listed` is as for `Planner::arrangement`, and `script` as in
  /// `PlacedJob`.
  std::uint32_t add_communicator(std::vector<NpuId> npus, bool listed,
                                 const synthesis::Script* script = nullptr);

  /// The call that a seat makes, `times` times in all.
  [[nodiscard]] Call call(std::uint32_t communicator, std::uint32_t seat,
                          const CollectiveRequest& request, std::int64_t times);

  /// Notes the bytes and transfers of all the calls, and how they are run.
  void add_traffic(Lowered& lowered) const;
  void add_uses(Lowered& lowered) const;

  void refuse_unused_schedules() const { library_.refuse_unused_files(); }

 private:
  /// A communicator in one arrangement.
  struct Arranged {
    Layout layout;
    std::uint32_t shape = 0;
    std::map<const Bundle*, FootprintId> footprints;
  };
  struct Known {
    std::uint32_t collective = 0;
    const Arranged* arranged = nullptr;  ///< Null if the plan is joint.
  };
  struct Communicator {
    std::vector<NpuId> npus;
    bool listed = false;
    const synthesis::Script* script = nullptr;
    std::map<Arrangement, Arranged> arrangements;
    std::map<CollectiveRequest, Known> collectives;
  };
  /// What goes with each of the graph's plans.
  struct Wiring {
    std::vector<Stream> pairs;           ///< Its routes, at the messages grain.
    std::vector<const Bundle*> bundles;  ///< Or at the phases grain.
  };
  struct Planned {
    std::uint32_t plan = 0;
    CollectiveUse use;
  };

  Known add_collective(Communicator& communicator, const CollectiveRequest& request);
  Planned& plan_script(const synthesis::Script& script, const CollectiveRequest& request);
  Planned& plan_built_in(Arrangement arrangement, const Arranged& arranged,
                         const CollectiveRequest& request);
  Arranged& arrange(Communicator& communicator, Arrangement arrangement);
  std::uint32_t plan_for(const Schedule& schedule);
  FootprintId footprint_of(Arranged& arranged, const Bundle* bundle);

  const CollectivePolicy& policy_;
  Grain grain_;
  Planner planner_;
  synthesis::Library library_;
  Router& router_;
  ExecutionGraph& graph_;
  std::vector<Communicator> communicators_;
  std::map<std::tuple<std::uint32_t, Arrangement, CollectiveRequest>, Planned> planned_;
  std::map<std::pair<std::shared_ptr<const StepGraph>, Bytes>, Planned> scripted_;
  std::map<Schedule, std::uint32_t> plans_;
  std::set<Bundle> bundles_;
  std::vector<Wiring> wirings_;        ///< By plan.
  std::vector<Planned*> planned_for_;  ///< By collective; null for a group of one.
  std::vector<std::int64_t> runs_;     ///< By collective.
};

}  // namespace astra
