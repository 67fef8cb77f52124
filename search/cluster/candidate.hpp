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

/// What the search knows about the step time of one workload on one design.
struct Finding {
  Time compute_bound{};  ///< No plan is faster than this on any network.
  Time bound{};          ///< No plan is faster than this on the design's network.
  /// The fastest plan that was simulated, if any was.
  std::shared_ptr<const workloads::Plan> plan;
  Time time{};
  std::optional<double> days;  ///< The days to train with that plan, if they were forecast.

  /// Whether the plan is proved to be the fastest.
  [[nodiscard]] bool is_settled() const { return plan && bound >= time; }
};

/// One workload on one design: the settings that run it there, and what is known of its time.
struct Evaluation {
  simulation::Settings settings;
  double tokens = 0;  ///< The tokens of one step.
  /// Multiplies the time of a step where designs differ in its tokens, so that times compare.
  double scale = 1;
  Finding finding;

  /// The least that each second of a step adds to the time that the objective counts.
  [[nodiscard]] double rate(Objective objective) const;
  /// The time that the objective counts, in seconds or in days. A plan must have been found.
  [[nodiscard]] double time(Objective objective) const;
  /// A lower bound on `time`.
  [[nodiscard]] double least_time(Objective objective) const;
  /// The settings with the plan that was found.
  [[nodiscard]] simulation::Settings planned() const;
};

/// The dimensions of a design whose bandwidth the search chooses.
struct FreeDimensions {
  topologies::NetworkSpec given;
  std::vector<std::size_t> dimensions;
  Bill base;                    ///< The design's bill with no bandwidth in these dimensions.
  std::vector<Bill> marginals;  ///< What one GB/s in each of them adds to the bill.
};

/// One design of the space, with its bill and its results so far.
struct Candidate {
  /// How far the choice of the design's free bandwidths has come.
  enum class State : std::uint8_t {
    fixed,  ///< The bandwidths are chosen, or none is free.
    /// The bandwidths are not chosen. The network has the most that each free dimension could get,
    /// so the times are only lower bounds, and the bill is `FreeDimensions::base`.
    open,
    bounded,  ///< As `open`, after the plans have been searched on that network.
  };

  std::uint64_t point = 0;              ///< The design's number in the space.
  std::vector<std::string> values;      ///< Its value of each name that varies.
  std::vector<Evaluation> evaluations;  ///< By workload. All have the same cluster.
  std::uint32_t spare_npus = 0;         ///< The bill includes them.
  Bill bill;
  Split bandwidths;
  /// The designs of a family differ in nothing but bandwidths and prices.
  std::uint32_t family = 0;
  std::shared_ptr<const FreeDimensions> free;  ///< Null if no dimension is free.
  State state = State::fixed;
  /// Whether this is a copy of its point's design with other free bandwidths, made for the Pareto
  /// front or for one workload.
  bool is_variant = false;
  /// How many of its searches for plans stopped at their limit on work.
  std::uint32_t unfinished_searches = 0;
  std::string refusal;       ///< Why the design cannot be built, or cannot run a workload.
  bool can_be_built = true;  ///< If not, the design has a refusal and no bill.

  [[nodiscard]] const simulation::Cluster& cluster() const {
    return evaluations.front().settings.cluster;
  }
  [[nodiscard]] std::uint32_t npus() const;  ///< The NPUs that a job may use.
  [[nodiscard]] bool is_eligible(const Goal& goal) const {
    return refusal.empty() && bill.is_within(goal);
  }

  /// The objective's value, of which less is better. It is `kUnlimited` until the bandwidths are
  /// chosen and each workload has been simulated.
  [[nodiscard]] double score(const Measure& measure) const;
  /// A lower bound on the score.
  [[nodiscard]] double least_score(const Measure& measure) const;
  /// A lower bound on the score that holds on any network.
  [[nodiscard]] double compute_score(const Measure& measure) const;
  /// Whether no further search could change the score.
  [[nodiscard]] bool is_settled(const Measure& measure) const;

  /// Gives the design another network, and keeps the bounds that still hold there.
  void rebuild(const topologies::NetworkSpec& network);
  void refuse(const std::exception& error);
};

/// Whether the first has at least the bandwidth of the second, in every dimension.
[[nodiscard]] bool covers(const Split& first, const Split& second);

/// Whether the first design beats the second. Of equal scores the cheaper wins, then the one that
/// draws less power, and then the earlier.
[[nodiscard]] bool wins_over(const Candidate& one, double score, const Candidate& other,
                             double other_score);

}  // namespace astra::search::design
