#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "backends/flow/id_map.hpp"

namespace astra {

/// Keeps the rates of a changing set of flows max-min fair. It knows nothing of time or sizes.
///
/// A flow at rate r takes weight * r of each of its resources. Rates are fair if and only if every
/// flow is at its cap or has a bottleneck: a full resource on which no flow is faster. A solve
/// refills a working set while the other flows are held, widens the set by the flows that this
/// leaves without a bottleneck, and repeats. It refills everything once that is cheaper.
class MaxMinSolver {
 public:
  struct Change {
    std::uint32_t flow;
    std::uint32_t tag;
    double rate;  ///< Bytes a second. Infinite for a flow with no load and no cap.
  };

  /// The resources must outlive the solver. It holds state only for those in use.
  explicit MaxMinSolver(std::span<const Resource> resources);

  /// Gives the flow's id. `loads` name each resource once; a `cap` of zero is none; `tag` is the
  /// caller's own name for the flow.
  std::uint32_t add(std::span<const Load> loads, Bandwidth cap, std::uint32_t tag);
  void remove(std::uint32_t flow);
  [[nodiscard]] bool is_used(ResourceId resource) {
    return load_count_ > 0 && link_of_[index_of(resource)] != kNone;
  }

  /// The new flows, and those whose rate has moved. Valid until the next solve.
  [[nodiscard]] std::span<const Change> solve();

 private:
  enum class State : std::uint8_t {
    absent,
    held,     ///< Outside the working set.
    rising,   ///< In it, and still being filled.
    stopped,  ///< In it, with a rate.
  };
  struct Use {
    std::uint32_t link;
    double weight;
  };
  struct Flow {
    std::vector<Use> uses;
    double rate = 0;
    double reported = 0;
    double cap = 0;
    std::uint32_t bottleneck = kNone;  ///< None if its cap holds it.
    std::uint32_t tag = 0;
  };
  /// A resource while it has flows.
  struct Link {
    double spare = 0;  ///< Capacity that no flow takes.
    double rising_weight = 0;
    std::uint32_t rising = 0;   ///< Its flows that are still being filled.
    std::uint32_t working = 0;  ///< Its flows in the working set.
    double capacity = 0;
    double weight = 0;
    std::uint32_t count = 0;
    ResourceId resource{};
    std::vector<std::uint32_t> flows;  ///< Keeps removed ones until the next solve.
  };
  /// The rate at which the rising flows meet a link's capacity or one flow's cap. Stopping other
  /// flows only raises it, so a stale entry is a lower bound.
  struct Ceiling {
    double rate;
    std::uint32_t link;
    std::uint32_t flow;
  };

  std::uint32_t open_link(ResourceId resource);
  void forget_removed_flows();
  void enlist(std::uint32_t flow);
  [[nodiscard]] bool repair();
  [[nodiscard]] std::size_t release_working_set();
  void release_everything();
  void fill();
  void rebuild_ceilings();
  void stop(std::uint32_t flow, double rate, std::uint32_t bottleneck);
  void enlist_wronged_flows(std::uint32_t link);

  std::span<const Resource> resources_;
  IdMap link_of_;
  std::vector<Link> links_;
  std::vector<Flow> flows_;
  std::vector<State> states_;  ///< Apart from the flows, since scans look at little else.
  std::vector<std::uint32_t> free_links_;
  std::vector<std::uint32_t> free_flows_;
  std::size_t load_count_ = 0;

  std::vector<std::uint32_t> removed_;   ///< Their ids are free after the next solve.
  std::vector<std::uint32_t> loosened_;  ///< Links that have lost a flow.
  std::vector<std::uint32_t> working_;
  std::vector<std::uint32_t> touched_;  ///< The links of the working set.
  std::vector<Ceiling> ceilings_;       ///< A heap, lowest first.
  std::vector<Change> changes_;
};

}  // namespace astra
