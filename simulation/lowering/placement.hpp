#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulation/lowering/packing.hpp"
#include "simulation/settings/settings.hpp"

namespace astra::simulation {

/// Hands out a cluster's NPUs to one job after another. No two ranks share an NPU. A packed job
/// keeps its groups inside fast domains, such as NVLink's, wherever enough of those are free.
///
/// To try a placement without taking its NPUs, place the job on a copy.
class Placer {
 public:
  /// With `npus`, jobs that leave their size open take no more than that between them.
  Placer(const topologies::Topology& topology, std::uint64_t seed, std::uint32_t npus = 0);

  [[nodiscard]] std::uint32_t free_npus() const { return free_; }
  [[nodiscard]] bool is_free(NpuId npu) const { return !taken_[index_of(npu)]; }

  /// How many NPUs the job may use, where its workload leaves that open.
  [[nodiscard]] std::uint32_t npus_for(const Job& job) const;

  // These give the NPU of each of the job's ranks.
  [[nodiscard]] std::vector<NpuId> place(const Job& job, std::uint32_t ranks);
  [[nodiscard]] std::vector<NpuId> place(const Job& job, const workloads::Workload& workload);
  [[nodiscard]] std::vector<NpuId> place(const Job& job, const workloads::Plan& plan,
                                         Warnings& warnings);

  /// Tells a resolved plan where its ranks will lie, which its step depends on. For a packed job on
  /// a free cluster, this and the next take no time that grows with the ranks.
  void locate(const Job& job, workloads::Plan& plan) const;
  /// Whether the tensor, context and expert groups that a fast domain can hold will each lie in
  /// one.
  [[nodiscard]] bool keeps_groups(const Job& job, const workloads::Plan& plan) const;

  /// Two plans of a job that have as many ranks, and the same key, get the same NPUs.
  [[nodiscard]] std::uint32_t key(const workloads::Plan& plan) const {
    return choose_run(spans_of(plan), domain_, domains_by_free_);
  }

  /// For each fast domain that has any of the NPUs, how many it has.
  [[nodiscard]] std::vector<std::uint32_t> ranks_by_domain(std::span<const NpuId> npus) const;
  /// The topology's own network, less the racks in which no job has been placed.
  [[nodiscard]] topologies::NetworkSpec network_in_use(topologies::NetworkSpec network) const;

 private:
  /// Either each fast domain takes the next `run` ranks, or `npus` lists where they are.
  struct Layout {
    std::uint32_t run = 0;
    std::vector<NpuId> npus;
  };

  [[nodiscard]] Layout layout_of(const Job& job, const workloads::Plan& plan) const;
  [[nodiscard]] bool keeps(const Layout& layout, const workloads::Plan& plan,
                           workloads::Partner group) const;
  [[nodiscard]] std::vector<NpuId> propose(const Job& job, const GroupSpans& spans) const;
  std::vector<NpuId> take(std::vector<NpuId> npus);

  const topologies::Topology& topology_;
  std::uint64_t seed_;
  std::uint32_t domain_;  ///< The NPUs of a fast domain.
  std::vector<bool> taken_;
  std::vector<std::uint32_t> free_in_;  ///< By domain.
  DomainsByFree domains_by_free_;
  std::uint32_t free_;
  std::uint32_t spare_;  ///< The NPUs that the network has beyond those asked for.
};

/// Each NPU's compute speed, as a share of nominal.
[[nodiscard]] std::vector<double> npu_speeds(const Settings& settings, std::uint32_t npus);

}  // namespace astra::simulation
