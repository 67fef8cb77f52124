#pragma once

#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "collectives/layout.hpp"
#include "collectives/nccl/communicator.hpp"
#include "collectives/nccl/constants.hpp"

namespace astra::nccl {

/// Whether this kind of collective is left to NCCL. Sends go as its all-to-all does.
[[nodiscard]] bool runs(const CollectivePolicy& policy, CollectiveKind kind);
[[nodiscard]] bool runs_any(const CollectivePolicy& policy);

/// As the policy says, or else as the NPU's name does. Any other NPU is taken for a Hopper.
[[nodiscard]] Generation generation_of(const CollectivePolicy& policy, std::string_view npu_name);

/// Sets the model's delays to zero, and leaves its rates.
void remove_delays(CollectivePolicy& policy);

struct Planned {
  Schedule schedule;
  std::string algorithm;  ///< For people: "NCCL ring, LL128".
  std::uint32_t channels = 1;
};

/// A send as it is put on the network.
struct Send {
  Bytes size;  ///< With its share of the links' overhead.
  Time delay{};
  Bandwidth rate_cap;
};

/// What NCCL runs for a collective, and at what cost beside that of the links.
class Model {
 public:
  /// NCCL plans for nominal links, so `healthy` is the network without its faults.
  Model(const Topology& healthy, const CollectivePolicy& policy, std::string_view npu_name);

  [[nodiscard]] const Topology& topology() const { return topology_; }

  /// The layout is one side, in the order of a ring. `root` is one of its members.
  [[nodiscard]] Planned plan(CollectiveKind kind, Bytes size, std::uint32_t root,
                             const Layout& layout);

  /// `ranks` are those of the sender's job.
  [[nodiscard]] Send send(NpuId src, NpuId dst, Bytes size, std::uint32_t ranks) const;

 private:
  const Topology& topology_;
  std::uint32_t npus_per_node_;
  Generation generation_;
  Tuning tuning_;
  Constants constants_;
  std::map<std::vector<NpuId>, Communicator> communicators_;
  /// Schedules compare these lists by address, and ranks are folded only if their schedules are
  /// equal. So groups that are alike share each list.
  std::map<std::vector<std::uint32_t>, Places> lists_;
};

}  // namespace astra::nccl
