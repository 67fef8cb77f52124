#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <vector>

#include "simulation/model_step.hpp"
#include "workloads/workload.hpp"

// A checkpoint's bytes, and the workloads that move them.

namespace astra::simulation::forecast {

/// A checkpoint has 14 bytes for each trained parameter: a 16-bit weight, and Adam's three fp32
/// values.
[[nodiscard]] Bytes checkpoint_size(const PlannedModel& planned, const workloads::Npu& npu);

/// What each rank writes. Each byte is written once: a stage has its share of the whole, and its
/// ranks write equal parts of that. Without a model, all ranks write equal parts.
[[nodiscard]] std::vector<Bytes> checkpoint_shards(Bytes whole, std::uint32_t ranks,
                                                   const PlannedModel* planned);

/// One transfer by every rank.
struct RankTransfers {
  std::span<const Bytes> sizes;  ///< By rank.
  double share = 1;              ///< The share of each size that is moved.
  std::optional<workloads::CopyPath> path;
  /// Without a path, the receiver of each rank. Each rank receives once.
  std::span<const Rank> targets;
};

/// By rank: the rank that is `distance` further on in the order of their NPUs, round the end.
[[nodiscard]] std::vector<Rank> neighbours_of(std::span<const NpuId> npus, std::uint32_t distance);

/// A workload whose ranks have nothing to do.
[[nodiscard]] workloads::Workload idle_ranks(std::uint32_t ranks);

/// Adds transfers that start with the workload, and run beside it.
[[nodiscard]] workloads::Workload with_transfers(workloads::Workload workload,
                                                 const RankTransfers& transfers);

/// The all-gather by which replicas get the rest of their state, once each rank has read its shard.
/// Empty if the plan shards all of it.
[[nodiscard]] std::optional<workloads::Workload> gather_of_state(const PlannedModel& planned,
                                                                 std::span<const Bytes> shards);

}  // namespace astra::simulation::forecast
