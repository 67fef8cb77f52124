#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/lowering/collective_table.hpp"
#include "simulation/settings/settings.hpp"
#include "workloads/workload.hpp"

namespace astra::simulation {

/// A program with its times and slots settled. Task i is node i.
struct LoweredProgram {
  /// What the tasks with one binding have in common, and how many they are.
  struct CallSite {
    std::uint32_t group = 0;
    collectives::CollectiveRequest request;
    std::int64_t times = 0;
  };
  struct Endpoint {
    std::uint32_t peer = 0;
    bool sends = false;
    Bytes size;     ///< As the workload has it, which decides who meets whom.
    Bytes carried;  ///< As the job scales it.
    std::int64_t times = 0;
    std::optional<workloads::CopyPath> copy;  ///< If given, it has no peer.
  };

  TaskGraph graph;
  std::vector<CallSite> calls;
  std::vector<Endpoint> endpoints;
  bool uses_remote_memory = false;
  std::int64_t untimed = 0;  ///< Device compute nodes that have no duration and no roofline time.
};

/// The size of a collective, a send or a receive, as the job scales it.
[[nodiscard]] Bytes communicated_size(const workloads::Operation& op, const Job& job);

[[nodiscard]] LoweredProgram lower_program(const std::shared_ptr<const workloads::Program>& program,
                                           const Job& job, const Cluster& cluster);

/// Of a compute node's task at nominal speed: the time in which the device waits for its host.
[[nodiscard]] Time host_wait(const workloads::Program& program, const workloads::Operation& op,
                             const Job& job);

}  // namespace astra::simulation
