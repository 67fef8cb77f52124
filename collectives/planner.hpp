#pragma once

#include <array>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "astra_core/warnings.hpp"
#include "collectives/estimate.hpp"
#include "collectives/layout.hpp"
#include "collectives/nccl/model.hpp"
#include "collectives/schedule.hpp"

namespace astra {

/// How a group's members are arranged for a kind of collective.
enum class Arrangement : std::uint8_t {
  hierarchical,
  ring,      ///< One phase, in an order that suits the network.
  listed,    ///< One phase, in the group's own order.
  subgroup,  ///< The same, under the policy's rules for flat subgroups.
  custom,    ///< The same, with imported steps.
  nccl,      ///< In the order of a ring, from which NCCL's model makes its own.
};

struct PlannedCollective {
  Schedule schedule;
  std::string algorithm;  ///< For people: "ring on nvlink, halving-doubling on rail".
  std::uint32_t chunks = 1;
};

/// Turns the user's policy into a schedule for each collective, and settles what it leaves open.
class Planner {
 public:
  /// Reads and checks the policy's custom collectives. Without a model of NCCL, `auto` chooses in
  /// its place.
  Planner(const Topology& topology, const CollectivePolicy& policy, Warnings& warnings,
          nccl::Model* nccl = nullptr);

  /// `listed` says that the user listed the group, and that it leaves out some of the job's ranks.
  [[nodiscard]] Arrangement arrangement(CollectiveKind kind, std::uint32_t members, bool listed);
  [[nodiscard]] Layout layout(Arrangement arrangement, std::span<const NpuId> npus) const;

  /// Groups with the same number are given the same plans.
  [[nodiscard]] std::uint32_t shape(Arrangement arrangement, const Layout& layout);

  /// `root` is a member of the layout's grid.
  [[nodiscard]] PlannedCollective plan(CollectiveKind kind, Bytes size, std::uint32_t root,
                                       Arrangement arrangement, const Layout& layout);

 private:
  struct Request;
  struct SideCost {
    Choice::Side side;
    double seconds = 0;
  };

  [[nodiscard]] bool asks_only_for(CollectiveKind kind, Pattern pattern) const;
  void warn_of_conventions(const Request& request, const Schedule& schedule);
  [[nodiscard]] Algorithm asked_for(const Request& request, std::uint32_t side) const;
  [[nodiscard]] bool switch_can_reduce(const Request& request, std::uint32_t side) const;
  [[nodiscard]] std::vector<Algorithm> choices_for(const Request& request,
                                                   std::uint32_t side) const;
  [[nodiscard]] const Estimate& estimate_for(const Request& request, std::uint32_t side,
                                             CollectiveKind kind, Algorithm algorithm);
  [[nodiscard]] SideCost cost_of(const Request& request, std::uint32_t side, Algorithm algorithm,
                                 std::uint32_t chunks);
  [[nodiscard]] std::pair<Choice, double> best_with(const Request& request, std::uint32_t chunks);
  /// With its estimated time, in seconds.
  [[nodiscard]] std::pair<Choice, double> choose(const Request& request);
  [[nodiscard]] std::optional<PlannedCollective> faster_rings(const Request& request,
                                                              std::uint32_t root, double seconds);

  const Topology& topology_;
  const CollectivePolicy& policy_;
  Warnings& warnings_;
  nccl::Model* nccl_;
  std::array<std::shared_ptr<const StepGraph>, kCollectiveKinds.size()> custom_;
  std::map<std::vector<std::uint32_t>, std::uint32_t> shapes_;
  std::map<std::vector<NpuId>, nccl::Communicator> communicators_;
  /// By the NPUs of a line.
  std::map<std::vector<NpuId>, std::map<std::pair<CollectiveKind, Algorithm>, Estimate>> estimates_;
};

}  // namespace astra
