#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulation/lowering/comm_lowering.hpp"
#include "simulation/lowering/tasks.hpp"

namespace astra::simulation {

/// The ranks of one job that a graph holds. The peers of each are among them.
struct HeldRanks {
  const PlacedJob& job;
  std::span<const LoweredProgram> programs;
  std::span<const Rank> ranks;              ///< In ascending order.
  std::span<const std::uint32_t> position;  ///< By rank of the job: its place in `ranks`, or none.
  std::uint32_t first = 0;                  ///< The graph's number for the first of them.
};

/// Gives each endpoint of the ranks its connection, which is added to the graph and routed. A send
/// and a receive share one if their sender, receiver, tag and size agree, and a copy has its own.
/// Appends the number of messages on each new connection to `messages`.
void connect_endpoints(const HeldRanks& held, CommLowering& comm_ops, ExecutionGraph& graph,
                       std::vector<std::int64_t>& messages);

}  // namespace astra::simulation
