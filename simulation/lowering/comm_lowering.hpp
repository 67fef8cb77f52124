#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "simulation/lowering/collective_table.hpp"
#include "simulation/lowering/copies.hpp"
#include "simulation/lowering/router.hpp"

namespace astra::simulation {

/// Puts collectives and sends on a graph's fabric, as the settings have them run.
class CommLowering {
 public:
  /// Keeps references to all its arguments.
  CommLowering(const Settings& settings, const topologies::Topology& topology,
               ExecutionGraph& graph, Warnings& warnings);
  CommLowering(const CommLowering&) = delete;
  CommLowering& operator=(const CommLowering&) = delete;

  [[nodiscard]] CollectiveTable& collectives() { return table_; }
  [[nodiscard]] Router& router() { return router_; }
  /// Routes a connection, whose receiver is left to the caller. `ranks` counts the sender's job.
  [[nodiscard]] Connection connection(NpuId src, NpuId dst, Bytes size, std::uint32_t ranks);
  /// Makes the connection of a copy, which must become the graph's next one.
  [[nodiscard]] Connection sink(NpuId npu, workloads::CopyPath path, Bytes size);
  /// Completes the graph's fabric, and adds its changes. Nothing may be routed afterwards.
  void finish();

  /// Notes what all the calls and sends put on the links. The graph's connections are those that
  /// were made here, in that order, and `sends` counts the messages of each.
  void add_traffic(Lowered& lowered, std::span<const std::int64_t> sends) const;

 private:
  bool sends_by_nccl_;
  ExecutionGraph& graph_;
  ClusterView view_;
  LinkTimeline timeline_;
  Router router_;
  Copies copies_;
  CollectiveTable table_;
  std::vector<Bytes> payloads_;  ///< By connection: the size of a message without overheads.
};

}  // namespace astra::simulation
