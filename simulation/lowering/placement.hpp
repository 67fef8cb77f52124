#pragma once

#include <cstdint>
#include <vector>

#include "simulation/settings/settings.hpp"

namespace astra {

/// Hands out a cluster's NPUs to one job after another. No two ranks share an NPU.
class Placer {
 public:
  /// With `npus`, jobs that leave their size open take no more than that between them.
  Placer(const Topology& topology, std::uint64_t seed, std::uint32_t npus = 0)
      : topology_{topology},
        seed_{seed},
        taken_(topology.npu_count()),
        free_{topology.npu_count()},
        spare_{npus == 0 || npus > free_ ? 0 : free_ - npus} {}

  [[nodiscard]] std::uint32_t free_npus() const { return free_; }

  /// How many the job may use, where its workload leaves that open.
  [[nodiscard]] std::uint32_t npus_for(const Job& job) const;

  /// The NPU of each of the job's ranks.
  [[nodiscard]] std::vector<NpuId> place(const Job& job, std::uint32_t ranks);

 private:
  const Topology& topology_;
  std::uint64_t seed_;
  std::vector<bool> taken_;
  std::uint32_t free_;
  std::uint32_t spare_;  ///< That the network has beyond those asked for.
};

/// Each NPU's compute speed, as a share of nominal.
[[nodiscard]] std::vector<double> npu_speeds(const Settings& settings, std::uint32_t npus);

}  // namespace astra
