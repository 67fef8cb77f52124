#pragma once

#include <cstdint>
#include <memory>
#include <string>
#include <vector>

#include "astra_core/collective_kind.hpp"
#include "astra_core/engine/dependencies.hpp"
#include "astra_core/ids.hpp"
#include "astra_core/units.hpp"

namespace astra::workloads {

struct Recording;
struct Splits;

enum class OpKind : std::uint8_t {
  compute,  ///< On the device.
  host,     ///< On the CPU.
  collective,
  send,
  receive,
  load,      ///< From remote memory.
  store,     ///< To remote memory.
  wait,      ///< Takes its duration, which may be zero, and holds nothing.
  transfer,  ///< Communication whose other ends are unknown. It takes its duration, on no link.
  copy,      ///< Moves its size along a `CopyPath`, as a transfer of the network.
};

/// Where a copy goes. The first two cross the NPU's host link, and the rest start or end in the
/// host's memory. A rank's copies along one path run one after another.
enum class CopyPath : std::uint8_t {
  to_host,
  from_host,
  to_storage,  ///< That all servers share.
  from_storage,
  to_disk,  ///< Of the rank's own server.
  from_disk,
};

/// The kind of parallelism that communication serves. Where several are exposed at once, the time
/// goes to the first.
enum class ParallelAxis : std::uint8_t { tensor, context, expert, pipeline, data, unknown };

/// What a collective's recorded duration stands for.
enum class Replay : std::uint8_t {
  alone,            ///< It includes the wait for other members, so a replay meets nobody.
  after_last_rank,  ///< It is the transfer alone, which a replay starts with the last member.
  always,           ///< The same, and since the size is unknown it is replayed under any timing.
};

struct Operation {
  OpKind kind = OpKind::compute;
  CollectiveKind collective = CollectiveKind::all_reduce;
  ParallelAxis axis = ParallelAxis::unknown;
  /// Compute or host work that holds no slot, since it ran on a stream or a thread of its own.
  bool concurrent = false;
  Replay replay = Replay::alone;
  CopyPath path = CopyPath::to_host;
  std::uint32_t name = 0;  ///< In `Program::names`.
  /// A collective's number in `RankBinding::groups`; a send's or receive's in `RankBinding::peers`.
  std::uint32_t partner = 0;
  std::uint32_t root = 0;        ///< A position in the group, for the collectives that have one.
  Time duration{};               ///< As recorded or modelled; zero if there is none.
  double flops = 0;              ///< For the roofline; zero if unknown.
  Bytes size;                    ///< Communicated, or moved to and from memory.
  std::uint32_t fusion = kNone;  ///< In `Program::fusions`, if several operations make it up.
  std::uint32_t splits = kNone;  ///< In `Program::splits`, for an uneven all-to-all.
  friend bool operator==(const Operation&, const Operation&) = default;
};

/// The operations that were fused into one compute node. Their times add up to its duration.
struct Fusion {
  struct Part {
    std::uint32_t name = 0;  ///< In `Program::names`.
    bool on_host = false;    ///< The device only waits for its host meanwhile.
    Time time{};
    Time
        kernels{};  ///< Of a wait for launches: the device's time in the passes that it stands for,
    Time launches{};  ///< and the host's. They give the wait at other speeds.
    friend auto operator<=>(const Part&, const Part&) = default;
  };
  std::vector<Part> parts;
  Time host_wait{};  ///< The sum of the parts that are on the host.
  friend bool operator==(const Fusion&, const Fusion&) = default;
};

[[nodiscard]] constexpr bool has_partner(const Operation& op) {
  return op.kind == OpKind::collective || op.kind == OpKind::send || op.kind == OpKind::receive;
}

/// One rank's work. It has no cycle, but may have loops. Groups and peers are numbered by first
/// appearance, so that ranks which differ only in whom they talk to share a program.
struct Program {
  std::vector<Operation> ops;  ///< Of two that are ready for one slot, the earlier goes first.
  Dependencies dependencies;
  std::vector<std::string> names;
  std::vector<Fusion> fusions;  ///< Distinct ones: a layer's recur in every micro-batch.
  std::vector<std::shared_ptr<const Splits>> splits;  ///< The members of each share it.
  friend bool operator==(const Program&, const Program&) = default;
};

struct Group {
  std::string name;
  std::vector<Rank> ranks;  ///< In ring order.
  /// It is all ranks, or was defined by network dimensions, rather than listed by the user.
  bool follows_dimensions = false;
};

/// The other end of a send or a receive. The two meet if ranks, tag and size agree.
struct Peer {
  Rank rank = 0;
  std::int64_t tag = 0;
};

struct RankBinding {
  std::uint32_t program = 0;
  std::vector<std::uint32_t> groups;  ///< In `Workload::groups`. The rank is a member of each.
  std::vector<Peer> peers;
};

/// Where a workload came from. Formats differ in what they mean by an all-gather's size.
enum class WorkloadFormat : std::uint8_t { generated, chakra, astra_sim_text, simai_text, profile };

/// What every reader and the generator produce. Memory grows with programs, not with ranks.
struct Workload {
  std::string source;  ///< The file, prefix or preset, for messages.
  std::vector<std::shared_ptr<const Program>> programs;
  std::vector<RankBinding> ranks;
  std::vector<Group> groups;
  WorkloadFormat format = WorkloadFormat::generated;
  std::shared_ptr<const Recording> recording;  ///< Of a profile: the times that it measured.
};

}  // namespace astra::workloads
