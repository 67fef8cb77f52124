#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "astra_core/parallel.hpp"
#include "astra_core/warnings.hpp"
#include "workloads/workload.hpp"

namespace astra {
class SharedInputs;
}

namespace astra::workloads {

/// Which files hold a workload, and how to take them.
struct WorkloadFiles {
  std::string path;    ///< A Chakra prefix, folder or file, or a text workload.
  std::string groups;  ///< ASTRA-sim's comm-group file; may be empty.
  /// Runs the recorded work on this many ranks; 0 keeps the recorded count.
  std::uint32_t replicate = 0;
  std::uint32_t passes = 1;       ///< The training steps that a text workload runs.
  bool last_in_first_out = true;  ///< A text workload's queue order, where its type leaves it open.
  /// A text workload's collectives go in the order of their start, whatever its type and queue
  /// order say. Under any other order, ranks that drift apart may choose differently, and stall.
  bool in_program_order = false;
};

/// What a workload's files leave to the cluster.
struct RankGrid {
  std::uint32_t ranks = 0;           ///< The ranks of a text workload that does not state them.
  std::vector<std::uint32_t> sides;  ///< The sizes of the network's axes, innermost first.
};

/// Reads a trace, a profile or a text workload, and recognises which by content. A trace has as
/// many ranks as files. What `shared` already has is not read again. `progress` hears of each file.
[[nodiscard]] Workload read_workload(const WorkloadFiles& files, const RankGrid& grid,
                                     unsigned threads, Warnings& warnings,
                                     SharedInputs* shared = nullptr,
                                     const OnProgress& progress = no_progress);

}  // namespace astra::workloads
