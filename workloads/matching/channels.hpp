#pragma once

#include <cstdint>
#include <vector>

#include "workloads/workload.hpp"

namespace astra::workloads {

/// Sorts a workload's ranks into classes by how they communicate. A channel is where calls match: a
/// group, or a source, a destination and a tag.
///
/// Ranks that run one program, and whose channels lead to ranks that are alike too, cannot differ
/// in what they reach. They form a class, and one of each class is enough to check the whole.
class Channels {
 public:
  /// One rank's end of a channel.
  struct End {
    Rank rank = 0;
    /// The rank's lowest endpoint on the channel; `kNone` if it has none.
    std::uint32_t endpoint = kNone;
  };
  /// A class of ranks and an endpoint. It is equal for all ends that are alike.
  using EndClass = std::pair<std::uint32_t, std::uint32_t>;

  /// The workload must outlive this.
  explicit Channels(const Workload& workload);

  [[nodiscard]] std::uint32_t class_of(Rank rank) const { return rank_classes_[rank]; }
  /// The lowest rank of each class.
  [[nodiscard]] const std::vector<Rank>& representatives() const { return representatives_; }

  /// The channel of a collective, a send or a receive.
  [[nodiscard]] std::uint32_t channel_of(Rank rank, const Operation& op) const {
    return endpoints_[rank][endpoint_of(rank, op)].channel;
  }
  [[nodiscard]] EndClass end_class_of(Rank rank, const Operation& op) const {
    return end_class_of({rank, endpoints_[rank][endpoint_of(rank, op)].lowest});
  }
  [[nodiscard]] EndClass end_class_of(End end) const { return {class_of(end.rank), end.endpoint}; }

  [[nodiscard]] const std::vector<End>& ends(std::uint32_t channel) const { return ends_[channel]; }
  /// A number that is equal for all channels whose ends are of the same classes.
  [[nodiscard]] std::uint32_t channel_class(std::uint32_t channel) const {
    return channel_classes_[channel];
  }
  /// How many classes of ends the channel has. A match needs one call from each.
  [[nodiscard]] std::uint32_t end_class_count(std::uint32_t channel) const {
    return end_class_counts_[channel];
  }

 private:
  /// A rank's handle on a channel. It has one for each of its groups, and then two for each peer:
  /// to it, and from it.
  struct Endpoint {
    std::uint32_t channel = 0;
    std::uint32_t lowest = 0;  ///< The rank's first endpoint on the same channel.
  };

  [[nodiscard]] std::uint32_t endpoint_of(Rank rank, const Operation& op) const;
  void connect();
  void classify_channels();
  /// Returns the number of classes.
  std::uint32_t classify_ranks();

  const Workload* workload_;
  std::vector<std::vector<Endpoint>> endpoints_;
  std::vector<std::vector<End>> ends_;
  std::vector<std::uint32_t> rank_classes_;
  std::vector<std::uint32_t> channel_classes_;
  std::vector<std::uint32_t> end_class_counts_;
  std::vector<Rank> representatives_;
};

}  // namespace astra::workloads
