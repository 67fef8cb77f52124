#include "workloads/chakra/custom_collective.hpp"

#include <fmt/core.h>

#include "astra_core/error.hpp"
#include "workloads/census.hpp"
#include "workloads/chakra/reader.hpp"

namespace astra::workloads {

Workload read_custom_collective(const std::string& prefix) {
  const TraceFiles files = find_trace_files(prefix);
  Warnings unused;  // They are about traces of training.
  Workload workload = read_chakra(files, {}, {}, 1, unused);
  for (Rank rank = 0; rank < workload.ranks.size(); ++rank) {
    const Program& program = *workload.programs[workload.ranks[rank].program];
    for (const Operation& op : program.ops) {
      if (op.kind == OpKind::send || op.kind == OpKind::receive || op.kind == OpKind::compute) {
        continue;
      }
      throw InputError{
          {files.paths[rank]},
          fmt::format("\"{}\" cannot be a step of a custom collective", program.names[op.name]),
          "such a trace has only compute nodes, and sends and receives that name their peer"};
    }
  }
  check_matching(workload);
  return workload;
}

}  // namespace astra::workloads
