#pragma once

#include <array>
#include <cstdint>

#include "workloads/workload.hpp"

// Chakra's numbers and attribute names, which the reader and the writer share.

namespace astra::workloads {

enum class TraceNodeType : std::uint8_t {
  invalid,
  metadata,
  load,
  store,
  compute,
  send,
  receive,
  collective,
};

/// By the value of `comm_type`.
inline constexpr std::array kTraceCollectives{
    CollectiveKind::all_reduce, CollectiveKind::reduce,         CollectiveKind::all_gather,
    CollectiveKind::gather,     CollectiveKind::scatter,        CollectiveKind::broadcast,
    CollectiveKind::all_to_all, CollectiveKind::reduce_scatter, CollectiveKind::reduce_scatter,
    CollectiveKind::barrier,
};

/// Whether `comm_size` is one member's shard, and not the whole buffer.
[[nodiscard]] constexpr bool is_sized_by_shard(const Operation& op) {
  return op.kind == OpKind::collective &&
         (op.collective == CollectiveKind::all_gather || op.collective == CollectiveKind::gather);
}

enum class TraceAttribute : std::uint8_t {
  on_cpu,
  operations,
  tensor_size,
  collective,
  size,
  group,
  group_number,
  dimensions,
  source,
  destination,
  tag,
  stream,
  // Ours, for what Chakra cannot say.
  exact_duration,
  exact_operations,
  wait,
  axis,
  root,
  follows_dimensions,
  transfer,
  concurrent,
  replay,
  sent_bytes,
  copy,
};

constexpr auto kTraceAttributes = std::to_array<Named<TraceAttribute>>({
    {"is_cpu_op", TraceAttribute::on_cpu},
    {"num_ops", TraceAttribute::operations},
    {"tensor_size", TraceAttribute::tensor_size},
    {"comm_type", TraceAttribute::collective},
    {"comm_size", TraceAttribute::size},
    {"pg_name", TraceAttribute::group},
    {"comm_group", TraceAttribute::group_number},
    {"involved_dim", TraceAttribute::dimensions},
    {"comm_src", TraceAttribute::source},
    {"comm_dst", TraceAttribute::destination},
    {"comm_tag", TraceAttribute::tag},
    {"stream", TraceAttribute::stream},
    {"astra_duration_ps", TraceAttribute::exact_duration},
    {"astra_flops", TraceAttribute::exact_operations},
    {"astra_wait", TraceAttribute::wait},
    {"astra_axis", TraceAttribute::axis},
    {"astra_root", TraceAttribute::root},
    {"astra_follows_dimensions", TraceAttribute::follows_dimensions},
    {"astra_transfer", TraceAttribute::transfer},
    {"astra_concurrent", TraceAttribute::concurrent},
    {"astra_replay", TraceAttribute::replay},
    {"astra_sent_bytes", TraceAttribute::sent_bytes},
    {"astra_copy", TraceAttribute::copy},
});

/// The values of `astra_copy`, which makes a load or a store a copy.
constexpr auto kTraceCopies = std::to_array<Named<CopyPath>>({
    {"to-host", CopyPath::to_host},
    {"from-host", CopyPath::from_host},
    {"to-storage", CopyPath::to_storage},
    {"from-storage", CopyPath::from_storage},
    {"to-disk", CopyPath::to_disk},
    {"from-disk", CopyPath::from_disk},
});

/// The values of `astra_replay`.
constexpr auto kTraceReplays = std::to_array<Named<Replay>>({
    {"after-meeting", Replay::after_last_rank},
    {"always", Replay::always},
});

/// The values of `astra_axis`.
constexpr auto kTraceAxes = std::to_array<Named<ParallelAxis>>({
    {"tensor", ParallelAxis::tensor},
    {"context", ParallelAxis::context},
    {"expert", ParallelAxis::expert},
    {"pipeline", ParallelAxis::pipeline},
    {"data", ParallelAxis::data},
});

}  // namespace astra::workloads
