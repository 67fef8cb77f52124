#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <vector>

#include "workloads/transformer/model.hpp"
#include "workloads/transformer/plan.hpp"

// Where a layer's tokens go. A load is a count of tokens over what even routing would give.

namespace astra::workloads {

struct Splits;

/// How many of `places` equal parts of the experts a token goes to, as a mean over even routing.
[[nodiscard]] double places_reached(const Model& model, double places);

/// Whether the ranks of an expert group get unlike loads.
[[nodiscard]] bool has_uneven_experts(const Model& model, const Plan& plan);

/// One all-to-all of a layer.
struct RoutedTraffic {
  double load = 1;                       ///< The load of the member that sends most.
  std::shared_ptr<const Splits> splits;  ///< Null if all members send and receive alike.
};

/// What one rank has of one layer's routing.
struct ExpertShare {
  double load = 1;
  /// The all-to-all over the expert group that takes tokens to the experts.
  RoutedTraffic dispatch;
  RoutedTraffic combine;  ///< The all-to-all that brings their results back.
  // The same within the rank's node, where tokens are forwarded.
  RoutedTraffic node_dispatch;
  RoutedTraffic node_combine;
};

/// The loads of the members of an expert group, which are the same in every group of a stage.
class ExpertLoads {
 public:
  ExpertLoads(const Model& model, const Plan& plan);

  /// The programs that a stage needs: one, two under an imbalance, or under a skew one for each
  /// member of the expert group.
  [[nodiscard]] std::uint32_t variants() const { return variants_; }
  [[nodiscard]] std::uint32_t variant_of(std::uint32_t expert_position) const {
    return std::min(expert_position, variants_ - 1);
  }

  /// The load of the layer's busiest rank, which all others wait for. Its all-to-alls are even,
  /// and no longer than the real ones.
  [[nodiscard]] ExpertShare busiest(std::uint32_t layer) const;
  /// What the ranks of one variant have of a layer's routing. The members' all-to-alls share their
  /// sizes, which the first call for a layer works out.
  [[nodiscard]] ExpertShare share(std::uint32_t layer, std::uint32_t variant);

 private:
  struct Layer {
    std::vector<double> members;
    std::vector<ExpertShare> by_node;  ///< Each node's all-to-alls. Their `load` is not set.
  };

  [[nodiscard]] std::size_t index_of_layer(std::uint32_t layer) const {
    return is_drawn_ ? layer : 0;
  }

  bool is_drawn_ = false;
  std::uint32_t variants_ = 1;
  std::uint32_t node_size_;
  bool forwards_;
  /// One for each layer, or a single one for all if the loads are not drawn.
  std::vector<Layer> layers_;
};

}  // namespace astra::workloads
