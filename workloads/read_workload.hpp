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
  std::string path;               ///< A Chakra prefix, folder or file, or a text workload.
  std::string groups;             ///< ASTRA-sim's comm-group file; may be empty.
  std::uint32_t replicate = 0;    ///< Runs a single recorded rank on this many; 0 to leave it.
  std::uint32_t passes = 1;       ///< Of a text workload.
  bool last_in_first_out = true;  ///< A text workload's queue order, where its type leaves it open.
  /// A text workload's collectives go in the order of their start, whatever its type and queue
  /// order say. Under any other order, ranks that drift apart may choose differently, and stall.
  bool in_program_order = false;
};

/// What a workload's files leave to the cluster.
struct RankGrid {
  std::uint32_t ranks = 0;           ///< Of a text workload that does not say.
  std::vector<std::uint32_t> sides;  ///< The network's axes, innermost first.
};

/// Recognises the format by content. A trace has as many ranks as files. What `shared` already
/// has is not read again. `progress` hears of each file.
[[nodiscard]] Workload read_workload(const WorkloadFiles& files, const RankGrid& grid,
                                     unsigned threads, Warnings& warnings,
                                     SharedInputs* shared = nullptr,
                                     const OnProgress& progress = no_progress);

}  // namespace astra::workloads
