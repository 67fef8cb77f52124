#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <vector>

#include "workloads/transformer/step/op_sequence.hpp"

// Packing a job into fast domains. Its ranks are cut into equal runs, and no run straddles two
// domains. Equal runs keep the job symmetric, so that it still folds.

namespace astra::simulation {

/// The groups that communicate in every layer. It is worth idle NPUs to keep each in one domain.
constexpr auto kTightGroups =
    std::to_array({workloads::Partner::tensor_group, workloads::Partner::context_group,
                   workloads::Partner::expert_group, workloads::Partner::expert_tensor_group});

/// How a job's groups lie among its ranks. Groups have span n if none of them crosses a multiple of
/// n, so they stay whole in runs whose length is a multiple of n.
struct GroupSpans {
  std::uint32_t ranks = 0;
  std::vector<std::uint32_t> tight;  ///< The spans of the groups to keep in one domain, ascending.
  std::vector<std::uint32_t> all;    ///< The spans of all its groups.

  /// The shortest run that keeps as many tight groups as runs of up to `most` ranks can.
  [[nodiscard]] std::uint32_t block(std::uint32_t most) const;
};

/// The spans of a resolved plan's groups.
[[nodiscard]] GroupSpans spans_of(const workloads::Plan& plan);
/// The spans of a workload's listed groups. It does not say what they are for, so all are tight.
[[nodiscard]] GroupSpans spans_of(const workloads::Workload& workload);

/// The domains that a job of `npus` is given. Whole domains are taken as meant. Otherwise there are
/// enough for a power of two in each, as schedulers hand out 64 NPUs of a rack of 72.
[[nodiscard]] std::uint32_t domains_for(std::uint32_t npus, std::uint32_t domain);

/// For each count of free NPUs, the domains that have just so many.
using DomainsByFree = std::map<std::uint32_t, std::uint32_t>;

/// The best length of run for which there is room. There are enough free NPUs for all the ranks.
[[nodiscard]] std::uint32_t choose_run(const GroupSpans& spans, std::uint32_t domain,
                                       const DomainsByFree& room);

/// Puts each run in the first domain that has room for it. `free` is by domain, and `taken` by NPU.
[[nodiscard]] std::vector<NpuId> pack(std::uint32_t ranks, std::uint32_t run,
                                      std::vector<std::uint32_t> free,
                                      const std::vector<bool>& taken);

}  // namespace astra::simulation
