#pragma once

#include <cstdint>
#include <memory>
#include <vector>

#include "simulation/lowering/collective_table.hpp"
#include "simulation/lowering/router.hpp"

namespace astra {

/// Puts collectives and sends on a graph's fabric, as the settings have them run.
class Exchanges {
 public:
  /// Keeps references to all four.
  Exchanges(const Settings& settings, const Topology& topology, ExecutionGraph& graph,
            Warnings& warnings);
  Exchanges(const Exchanges&) = delete;
  Exchanges& operator=(const Exchanges&) = delete;

  [[nodiscard]] CollectiveTable& collectives() { return table_; }
  /// Without its receiver. `ranks` are those of the sender's job.
  [[nodiscard]] Mailbox mailbox(NpuId src, NpuId dst, Bytes size, std::uint32_t ranks);
  /// By resource.
  [[nodiscard]] const std::vector<LinkId>& links() const { return router_.links(); }

 private:
  bool sends_by_nccl_;
  std::shared_ptr<const Topology> unhashed_;  ///< Null unless routes are hashed.
  const Topology& sprayed_;
  std::shared_ptr<const Topology> healthy_;
  nccl::Model nccl_;
  Router router_;
  CollectiveTable table_;
};

}  // namespace astra
