#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "simulation/model_step.hpp"
#include "workloads/workload.hpp"

// A checkpoint's bytes, and the workloads that move them.

namespace astra::simulation::forecast {

/// 14 bytes for each parameter that is trained: 16-bit weights, and Adam's three fp32 values.
[[nodiscard]] Bytes checkpoint_size(const PlannedModel& planned, const workloads::Npu& npu);

/// By rank. Each byte is written once: a stage has its share of the whole, and all its ranks write
/// equal parts of that. Without a model, all ranks do.
[[nodiscard]] std::vector<Bytes> checkpoint_shards(Bytes whole, std::uint32_t ranks,
                                                   const PlannedModel* planned);

/// One transfer by every rank.
struct RankTransfers {
  std::span<const Bytes> sizes;  ///< By rank.
  double share = 1;              ///< Of those.
  std::optional<workloads::CopyPath> path;
  std::span<const Rank> targets;  ///< Without a path: by rank, to whom. Each rank is named once.
};

/// By rank: the rank that is `distance` further on in the order of their NPUs, round the end.
[[nodiscard]] std::vector<Rank> neighbours_of(std::span<const NpuId> npus, std::uint32_t distance);

/// Ranks with nothing to do.
[[nodiscard]] workloads::Workload idle_ranks(std::uint32_t ranks);

/// The transfers start with the workload, and run beside it.
[[nodiscard]] workloads::Workload with_transfers(workloads::Workload workload,
                                                 const RankTransfers& transfers);

/// After each rank has read its shard, replicas gather what else each of them holds. Empty if the
/// plan shards all of it.
[[nodiscard]] std::optional<workloads::Workload> gather_of_state(const PlannedModel& planned,
                                                                 std::span<const Bytes> shards);

}  // namespace astra::simulation::forecast
