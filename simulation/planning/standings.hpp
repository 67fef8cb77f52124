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
  bool estimated = false;  ///< Its simulation would have been too much work, so it has had none.
  double work = 0;         ///< Of its simulation, as `WorkMeter` counts it.

  // For reports. A search does not read these.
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
  /// With `one_a_split`, only the best plan of a split can lead. None is admitted past `cutoff`.
  Standings(std::uint32_t places, bool one_a_split, Time cutoff = Time::max())
      : places_{places}, one_a_split_{one_a_split}, limit_{cutoff} {}

  void add(TriedPlan trial);

  /// Whether any plan that takes at least this long could lead. A tie could.
  [[nodiscard]] bool admits(Time bound) const { return bound <= limit_; }
  /// The same for a plan of the split.
  [[nodiscard]] bool admits(const Split& split, Time bound) const;
  /// By time, then by memory, and then by choices.
  [[nodiscard]] const std::vector<TriedPlan>& trials() const { return trials_; }
  [[nodiscard]] std::vector<const TriedPlan*> leaders() const;

 private:
  std::uint32_t places_;
  bool one_a_split_;
  std::vector<TriedPlan> trials_;
  Time limit_;  ///< The cutoff, or that of the last place once all are taken.
  std::map<Split, Time> split_limits_;  ///< Empty without `one_a_split`.
};

}  // namespace astra::simulation::parallelism
