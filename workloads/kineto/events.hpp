#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <string>
#include <vector>

#include "astra_core/ids.hpp"

// The events of a PyTorch profile that bear on time, as the profiler wrote them.

namespace astra::workloads::kineto {

/// Nanoseconds on a profile's own clock, which may count from 1970 and so does not fit a `Time`.
using Nanos = std::int64_t;

constexpr std::int64_t kUnknown = -1;

/// The most threads that one rank may have, and the most streams.
constexpr std::uint32_t kMaxThreadsOrStreams = 4096;

struct Interval {
  Nanos start = 0;
  Nanos end = 0;
};

/// An operator or a step on a thread of the host.
struct HostSpan : Interval {
  std::uint32_t thread = 0;
  std::uint32_t name = 0;
};

enum class CallKind : std::uint8_t {
  other,  ///< This includes launches, which are known by the device op with their correlation.
  graph_launch,
  stream_wait,
  device_sync,  ///< This kind and those after it block their thread.
  stream_sync,
  event_sync,
  blocking_copy,
};

/// A call of the CUDA or HIP runtime or driver.
struct ApiCall : Interval {
  std::int64_t correlation = kUnknown;
  std::uint32_t thread = 0;
  CallKind kind = CallKind::other;
};

enum class ActivityKind : std::uint8_t {
  compute,
  pinned_copy,    ///< A copy between host and device, on a copy engine.
  pageable_copy,  ///< Such a copy from pageable memory, which the host may have to wait for.
  nccl,
  other_communication,
};

/// A kernel, a copy or a fill.
struct DeviceOp : Interval {
  std::int64_t correlation = kUnknown;
  std::uint32_t stream = 0;
  std::uint32_t name = 0;
  std::uint32_t arguments = kNone;  ///< In `RankEvents::arguments`.
  ActivityKind kind = ActivityKind::compute;
};

/// What a call waited for, as `enable_cuda_sync_events` records it.
struct SyncRecord {
  std::uint32_t stream = kNone;          ///< The stream that waits, or that the host waits for.
  std::uint32_t awaited_stream = kNone;  ///< The stream on which the event was recorded.
  std::int64_t event_record = kUnknown;  ///< The correlation of the call that recorded it.
};

/// A process group, with whatever the profile says of it.
struct GroupFacts {
  std::string name;
  std::string description;
  std::int64_t size = kUnknown;
  std::string ranks;  ///< "[0, 1]", or abridged as "[0, 8, ..., 504]".
  std::int64_t first = kUnknown;
  std::int64_t stride = kUnknown;
};

/// What PyTorch recorded of a collective, a send or a receive. Counts are elements.
struct CommArguments {
  std::string operation;  ///< "allreduce", "nccl:all_reduce"; empty if it is not given.
  std::int64_t input = kUnknown;
  std::int64_t output = kUnknown;
  std::int64_t element_bytes = kUnknown;
  std::string input_splits;
  /// A group rank: that of a root, a peer, or the caller itself.
  std::int64_t rank = kUnknown;
  std::int64_t peer = kUnknown;  ///< The peer's rank in the job.
  std::int64_t sequence = kUnknown;
  GroupFacts group;
};

/// A span of the host in which PyTorch calls NCCL: `record_param_comms`, or "nccl:all_reduce".
struct CommSpan : Interval {
  std::uint32_t thread = 0;
  std::uint32_t arguments = 0;
  bool is_label = false;  ///< It is of the second sort, which has at most a kind and a shape.
};

/// All the events of one rank that are kept.
struct RankEvents {
  Rank rank = kNone;
  std::vector<HostSpan> operators;
  std::vector<HostSpan> steps;
  std::vector<ApiCall> calls;
  std::vector<DeviceOp> ops;
  std::vector<CommSpan> comm_spans;
  std::vector<CommArguments> arguments;
  std::map<std::int64_t, SyncRecord> syncs;  ///< By correlation.
  /// The time from the first annotation to the last.
  Interval annotated{INT64_MAX, INT64_MIN};
  std::uint32_t threads = 0;
  /// The device and the stream that each number stands for.
  std::vector<std::pair<std::int64_t, std::int64_t>> streams;
  std::int64_t process = kUnknown;
};

/// One file: a rank, or all those that a tool has merged.
struct ProfileFile {
  std::string path;
  std::vector<RankEvents> ranks;
  std::vector<std::string> names;
  Nanos base = 0;  ///< What the times count from.
  std::uint32_t job_ranks = 0;
  std::string device;
  std::map<std::string, GroupFacts, std::less<>> groups;
};

/// Reads the file in one pass, and holds little more than what it returns.
[[nodiscard]] ProfileFile read_events(const std::string& path);

}  // namespace astra::workloads::kineto
