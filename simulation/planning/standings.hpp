#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "simulation/planning/space.hpp"
#include "simulation/result.hpp"

namespace astra::simulation::parallelism {

/// A plan that was simulated.
struct TriedPlan {
  Choices choices;
  Time time{};
  Time lower_bound{};
  Bytes peak_memory;
  /// `time` is an estimate, since a simulation would have been too much work.
  bool estimated = false;
  double work = 0;  ///< The work of the simulation, as `WorkMeter` counts it.

  // The rest are for reports. A search does not read them.
  Bytes required_memory;
  std::vector<std::uint32_t> layers;  ///< By chunk.
  RankResult breakdown;
  workloads::Throughput throughput;
  workloads::RunEstimate run;
  topologies::NetworkSpec network_in_use;
  std::string bottleneck;
  Warnings warnings;
};

/// The plans that have been simulated, and the time that another must beat to be among the best.
class Standings {
 public:
  /// The list has so many `places`. With `one_a_split`, only the best plan of a split can take one.
  /// No plan is admitted past `cutoff`.
  Standings(std::uint32_t places, bool one_a_split, Time cutoff = Time::max())
      : places_{places}, one_a_split_{one_a_split}, limit_{cutoff} {}

  void add(TriedPlan trial);

  /// Whether a plan that takes at least this long could enter the list. A tie could.
  [[nodiscard]] bool admits(Time bound) const { return bound <= limit_; }
  /// Whether a plan of this split could.
  [[nodiscard]] bool admits(const Split& split, Time bound) const;
  /// All the plans that were tried: by time, then by memory, and then by choices.
  [[nodiscard]] const std::vector<TriedPlan>& trials() const { return trials_; }
  [[nodiscard]] std::vector<const TriedPlan*> leaders() const;

 private:
  std::uint32_t places_;
  bool one_a_split_;
  std::vector<TriedPlan> trials_;
  Time limit_;  ///< The cutoff, or the last place's time once all are taken.
  std::map<Split, Time> split_limits_;  ///< Empty without `one_a_split`.
};

}  // namespace astra::simulation::parallelism
