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

  /// Everything follows node 0, which is to last until this rank's recording began.
  Program program;
  Interval span;
  std::vector<CommCall> calls;  ///< In order of their nodes.
  std::vector<GroupFacts> groups;
  std::vector<std::string> steps;
  std::vector<Mark> marks;  ///< As in Recording.
  Nanos unexplained = 0;
  Nanos untraced = 0;                ///< Gaps in CUDA graphs that were taken for compute.
  std::int64_t foreign_kernels = 0;  ///< They communicate, but not through NCCL.
  bool has_several_devices = false;
};

/// Each node takes the time from the last thing that it waited for, so no node is tied to its
/// recorded start. The rank must have an op.
[[nodiscard]] RankDraft draft_rank(RankEvents events, const ProfileFile& file);

[[nodiscard]] constexpr Time to_time(Nanos count) { return checked_product(1ns, count); }

}  // namespace astra::workloads::kineto
