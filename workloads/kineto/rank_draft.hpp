#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "workloads/kineto/comm_calls.hpp"
#include "workloads/workload.hpp"

namespace astra::workloads::kineto {

/// One recorded rank as a graph, before it is matched with the others. All its communication is
/// still `OpKind::transfer`. Times are on the rank's wall clock.
struct RankDraft {
  struct Mark {
    Nanos time = 0;
    std::uint32_t program_op = 0;
  };

  Rank rank = kNone;
  std::string path;
  std::int64_t process = kUnknown;
  std::uint32_t job_ranks = 0;  ///< 0 if the file does not say.
  std::string device;

  /// All its operations follow operation 0, a wait that is to last until this rank's recording
  /// began.
  Program program;
  Interval span;
  /// Its communication, in the order of the program's operations.
  std::vector<CommCall> calls;
  std::vector<GroupFacts> groups;
  std::vector<std::string> steps;
  std::vector<Mark> marks;  ///< The marks of its steps, as in `Recording`.
  Nanos unexplained = 0;
  Nanos untraced = 0;  ///< The total of the gaps in CUDA graphs that were taken for compute.
  std::int64_t foreign_kernels = 0;  ///< The kernels that communicate, but not through NCCL.
  bool has_several_devices = false;
};

/// Rebuilds a rank's work from its events. Each operation lasts from the last thing that it waited
/// for, so none is tied to its recorded start. The rank must have a device op.
[[nodiscard]] RankDraft draft_rank(RankEvents events, const ProfileFile& file);

[[nodiscard]] constexpr Time to_time(Nanos count) { return checked_product(1ns, count); }

}  // namespace astra::workloads::kineto
