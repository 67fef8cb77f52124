#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "astra_core/engine/execution_graph.hpp"
#include "simulation/lowering/collective_table.hpp"
#include "simulation/settings/settings.hpp"
#include "workloads/workload.hpp"

namespace astra::simulation {

/// A program with its times and slots settled. Task i is operation i.
struct LoweredProgram {
  /// A collective that the program calls on one of its groups, and how often it does.
  struct CallSite {
    std::uint32_t group = 0;
    collectives::CollectiveRequest request;
    std::int64_t times = 0;
  };
  /// The program's sends or receives of one size with one peer, or its copies along one path.
  struct Endpoint {
    std::uint32_t peer = 0;
    bool sends = false;
    Bytes size;     ///< As the workload has it, which decides what it matches.
    Bytes carried;  ///< As the job scales it.
    std::int64_t times = 0;
    std::optional<workloads::CopyPath> copy;  ///< If given, there is no peer.
  };

  TaskGraph graph;
  std::vector<CallSite> calls;
  std::vector<Endpoint> endpoints;
  bool uses_remote_memory = false;
  std::int64_t untimed = 0;  ///< The runs of operations that have no time from any source.
};

/// The size of a collective, a send or a receive, as the job scales it.
[[nodiscard]] Bytes communicated_size(const workloads::Operation& op, const Job& job);

/// Turns a program's operations into the engine's tasks, under the job's timing and scales.
[[nodiscard]] LoweredProgram lower_program(const std::shared_ptr<const workloads::Program>& program,
                                           const Job& job, const Cluster& cluster);

/// The part of a compute operation, at nominal speed, in which the device waits for its host.
[[nodiscard]] Time host_wait(const workloads::Program& program, const workloads::Operation& op,
                             const Job& job);

}  // namespace astra::simulation
