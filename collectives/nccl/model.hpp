#pragma once

#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/layout.hpp"
#include "collectives/nccl/communicator.hpp"
#include "collectives/nccl/selection.hpp"

namespace astra::collectives::nccl {

/// Whether this kind of collective is left to NCCL. Sends go as its all-to-all does.
[[nodiscard]] bool runs(const CollectivePolicy& policy, CollectiveKind kind);
[[nodiscard]] bool runs_any(const CollectivePolicy& policy);
[[nodiscard]] bool runs_all(const CollectivePolicy& policy);

/// The GPUs' generation, as the policy says or else as the NPU's name does. Any other NPU is taken
/// for a Hopper.
[[nodiscard]] Generation generation_of(const CollectivePolicy& policy, std::string_view npu_name);

/// Sets the model's delays to zero, and leaves its rates.
void remove_delays(CollectivePolicy& policy);

/// Whether the kind is an all-to-all, a gather or a scatter, which NCCL runs as sends.
[[nodiscard]] bool is_point_to_point(CollectiveKind kind);

/// What NCCL runs, for people: "NCCL ring LL128".
[[nodiscard]] std::string describe(CollectiveKind kind, Selection selection,
                                   const Communicator& group);

/// A send as it is put on the network.
struct Send {
  Bytes size;  ///< The payload with its share of the links' overhead.
  Time delay{};
  Bandwidth rate_cap;
};

/// What NCCL runs for a collective, and at what cost beside that of the links.
class Model {
 public:
  /// NCCL chooses for nominal links, so `healthy` is the network without its faults. `framing` is
  /// the share of a packet that is payload, where the backend itself adds the headers between
  /// nodes; the model then leaves that part of the links' overhead to it.
  Model(const topologies::Topology& healthy, const CollectivePolicy& policy,
        std::string_view npu_name, double framing = 1);

  [[nodiscard]] const topologies::Topology& topology() const { return topology_; }

  // In these three, `npus` are in the order of a ring, and `root` is a position among them.
  [[nodiscard]] const Communicator& communicator(const std::vector<NpuId>& npus);
  [[nodiscard]] Selection select(CollectiveKind kind, Bytes size, const std::vector<NpuId>& npus);
  [[nodiscard]] Schedule schedule(CollectiveKind kind, Bytes size, std::uint32_t root,
                                  const std::vector<NpuId>& npus, Selection selection);

  /// What NCCL adds to an explicit schedule among `npus`, in any order: the same as to its own
  /// ring, or to its sends. Without a `protocol`, it has the one that NCCL would give that ring.
  [[nodiscard]] Transport explicit_transport(CollectiveKind kind, Bytes size,
                                             std::span<const NpuId> npus,
                                             std::optional<Protocol> protocol);

  /// A send with NCCL's overheads. `ranks` is the size of the sender's job.
  [[nodiscard]] Send send(NpuId src, NpuId dst, Bytes size, std::uint32_t ranks) const;

 private:
  [[nodiscard]] Places shared(const Places& list);

  const topologies::Topology& topology_;
  std::uint32_t npus_per_node_;
  Generation generation_;
  Tuning tuning_;
  Constants constants_;
  std::map<std::vector<NpuId>, Communicator> communicators_;
  /// Schedules compare these lists by address, and ranks are folded only if their schedules are
  /// equal. So groups that are alike share each list.
  std::map<std::vector<std::uint32_t>, Places> lists_;
};

}  // namespace astra::collectives::nccl
