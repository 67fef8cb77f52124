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

/// What an operation does, and so which of its rank's resources it takes.
enum class OpKind : std::uint8_t {
  compute,  ///< Work on the NPU.
  host,     ///< Work on the host's CPU.
  collective,
  send,
  receive,
  load,      ///< A read from remote memory.
  store,     ///< A write to remote memory.
  wait,      ///< A pause for its duration, which may be zero. It holds no resource.
  transfer,  ///< Communication with unknown ends. It takes its duration, on no link.
  copy,      ///< A transfer of its size along a `CopyPath`, which the network times.
};

/// Where a copy goes. The first two cross the NPU's host link, and the rest start or end in the
/// host's memory. A rank's copies along one path run one after another.
enum class CopyPath : std::uint8_t {
  to_host,
  from_host,
  to_storage,  ///< To the storage that all nodes share.
  from_storage,
  to_disk,  ///< To the disk of the rank's own node.
  from_disk,
};

/// The kind of parallelism that communication serves. Where communication of several kinds is
/// exposed at once, the time is counted for the kind that is listed first.
enum class ParallelAxis : std::uint8_t { tensor, context, expert, pipeline, data, unknown };

/// What a collective's recorded duration stands for, and so how `--timing replay` plays it.
enum class Replay : std::uint8_t {
  alone,  ///< The duration includes the wait for other members, so a replay waits for nobody.
  /// The duration is that of the transfer, which starts when the last member calls.
  after_last_rank,
  /// As `after_last_rank`, but under any timing, since the collective's size is unknown.
  always,
};

/// One unit of a rank's work: a kernel, a collective, a message, a copy or a wait.
struct Operation {
  OpKind kind = OpKind::compute;
  CollectiveKind collective = CollectiveKind::all_reduce;
  ParallelAxis axis = ParallelAxis::unknown;
  /// Compute or host work that holds no slot, since it ran on a stream or a thread of its own.
  bool concurrent = false;
  Replay replay = Replay::alone;
  CopyPath path = CopyPath::to_host;
  std::uint32_t name = 0;  ///< The number of its name in `Program::names`.
  /// A collective's number in `RankBinding::groups`; a send's or receive's in `RankBinding::peers`.
  std::uint32_t partner = 0;
  std::uint32_t root = 0;  ///< The root's group rank, for the collectives that have one.
  Time duration{};         ///< Its recorded or modelled time; zero if there is none.
  double flops = 0;        ///< Its arithmetic, for the roofline; zero if unknown.
  Bytes size;              ///< The bytes that it communicates, or moves to and from memory.
  /// Its entry in `Program::fusions`, if it is made of several kernels.
  std::uint32_t fusion = kNone;
  /// Its entry in `Program::splits`, if it is an uneven all-to-all.
  std::uint32_t splits = kNone;
  friend bool operator==(const Operation&, const Operation&) = default;
};

/// The kernels and waits that were fused into one compute operation. Their times add up to its
/// duration.
struct Fusion {
  struct Part {
    std::uint32_t name = 0;  ///< The number of its name in `Program::names`.
    bool on_host = false;    ///< During this part, the NPU only waits for its host.
    Time time{};
    /// If the part is a wait for launches, these are the NPU's time and the host's time in the
    /// passes that it stands for. The wait at other speeds is worked out from them.
    Time kernels{};
    Time launches{};
    friend auto operator<=>(const Part&, const Part&) = default;
  };
  std::vector<Part> parts;
  Time host_wait{};  ///< The summed time of the parts that are `on_host`.
  friend bool operator==(const Fusion&, const Fusion&) = default;
};

/// Whether the operation involves other ranks, and so has a `partner`.
[[nodiscard]] constexpr bool has_partner(const Operation& op) {
  return op.kind == OpKind::collective || op.kind == OpKind::send || op.kind == OpKind::receive;
}

/// One rank's work. It has no cycle, but may have loops. Groups and peers are numbered by first
/// appearance, so that ranks which differ only in whom they talk to share a program.
struct Program {
  /// If two operations are ready for one slot, the earlier in this list goes first.
  std::vector<Operation> ops;
  Dependencies dependencies;
  std::vector<std::string> names;
  /// Each distinct fusion once, since a layer's recur in every micro-batch.
  std::vector<Fusion> fusions;
  /// The sizes of uneven all-to-alls. The programs of a collective's members share each.
  std::vector<std::shared_ptr<const Splits>> splits;
  friend bool operator==(const Program&, const Program&) = default;
};

/// A communicator: the ranks that run collectives together.
struct Group {
  std::string name;
  std::vector<Rank> ranks;  ///< Its members by group rank, which is their order in a ring.
  /// The group is all ranks or follows network dimensions, and was not listed by the user.
  bool follows_dimensions = false;
};

/// The other end of a send or a receive. The two match if their ranks, tags and sizes agree.
struct Peer {
  Rank rank = 0;
  std::int64_t tag = 0;
};

/// One rank: its program, and the groups and peers that the program's numbers stand for.
struct RankBinding {
  std::uint32_t program = 0;
  /// Entries of `Workload::groups`. The rank is a member of each.
  std::vector<std::uint32_t> groups;
  std::vector<Peer> peers;
};

/// Where a workload came from. Formats differ in what they mean by an all-gather's size.
enum class WorkloadFormat : std::uint8_t { generated, chakra, astra_sim_text, simai_text, profile };

/// A job's work, as every reader and the generator produce it. Ranks share programs, so its memory
/// grows with the number of distinct programs and not with that of ranks.
struct Workload {
  std::string source;  ///< The file, prefix or preset, for messages.
  std::vector<std::shared_ptr<const Program>> programs;
  std::vector<RankBinding> ranks;
  std::vector<Group> groups;
  WorkloadFormat format = WorkloadFormat::generated;
  /// The times that a profile measured; null for other formats.
  std::shared_ptr<const Recording> recording;
};

}  // namespace astra::workloads
