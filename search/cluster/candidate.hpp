#pragma once

#include <cstdint>
#include <exception>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "search/bandwidth/problem/formula.hpp"
#include "search/cluster/bill.hpp"

// One design, and all that a search has learnt about it.

namespace astra::search::design {

using bandwidth::Split;

/// One workload on one design.
struct Finding {
  Time compute_bound{};  ///< No plan is faster, on any network.
  Time bound{};          ///< No plan is faster on this one.
  /// The fastest plan that was simulated, if any was.
  std::shared_ptr<const workloads::Plan> plan;
  Time time{};
  std::optional<double> days;  ///< To train with that plan. It is worked out only where needed.

  [[nodiscard]] bool is_settled() const { return plan && bound >= time; }
};

/// A workload as one design is to run it.
struct Load {
  simulation::Settings settings;
  double tokens = 0;  ///< Of a step.
  /// Multiplies the time of a step where designs differ in its tokens, so that times compare.
  double scale = 1;
  Finding finding;

  /// What a second of each step adds to the objective's time, at the least.
  [[nodiscard]] double rate(Objective objective) const;
  [[nodiscard]] double time(Objective objective) const;  ///< There is a plan.
  [[nodiscard]] double least_time(Objective objective) const;
  /// The settings with the plan that was found.
  [[nodiscard]] simulation::Settings planned() const;
};

/// The dimensions of a design whose bandwidth the search chooses.
struct FreeDimensions {
  topologies::NetworkSpec given;
  std::vector<std::size_t> dimensions;
  Bill floor;                ///< Without any bandwidth in them.
  std::vector<Bill> slopes;  ///< For a GB/s in each of them.
};

struct Candidate {
  enum class Stage : std::uint8_t {
    fixed,  ///< Its bandwidths are chosen.
    /// They are not. Its network has all that each free dimension could get, so its times are only
    /// bounds; and its bill is the floor.
    open,
    bounded,  ///< The same, once its plans have been searched on that network.
  };

  std::uint64_t point = 0;          ///< In the space.
  std::vector<std::string> values;  ///< Of the names that vary.
  std::vector<Load> loads;          ///< By workload. They have one cluster.
  Bill bill;
  Split bandwidths;
  /// The designs of a family differ in nothing but bandwidths and prices.
  std::uint32_t family = 0;
  std::shared_ptr<const FreeDimensions> free;  ///< Null if it has none.
  Stage stage = Stage::fixed;
  /// A copy of its point's design, with other free bandwidths, for the front or for one workload.
  bool is_variant = false;
  std::uint32_t unfinished_searches = 0;
  std::string refusal;  ///< Why it cannot be built, or cannot run a workload.

  [[nodiscard]] const simulation::Cluster& cluster() const {
    return loads.front().settings.cluster;
  }
  [[nodiscard]] std::uint32_t npus() const;  ///< That a job may use.
  [[nodiscard]] bool is_eligible(const Goal& goal) const {
    return refusal.empty() && bill.is_within(goal);
  }

  /// Unlimited until its bandwidths are chosen and each workload has been simulated.
  [[nodiscard]] double score(const Measure& measure) const;
  /// What it cannot beat.
  [[nodiscard]] double least_score(const Measure& measure) const;
  /// The same on any network.
  [[nodiscard]] double compute_score(const Measure& measure) const;
  [[nodiscard]] bool is_settled(const Measure& measure) const;

  /// Gives it another network, and keeps of its findings what still holds there.
  void rebuild(const topologies::NetworkSpec& network);
  void refuse(const std::exception& error);
};

/// Whether the first has at least the bandwidth of the second, in every dimension.
[[nodiscard]] bool covers(const Split& first, const Split& second);

/// Of equal scores, the cheaper design wins, and then the earlier.
[[nodiscard]] bool wins_over(const Candidate& one, double score, const Candidate& other,
                             double other_score);

}  // namespace astra::search::design
