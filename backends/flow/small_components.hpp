#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <unordered_map>
#include <vector>

#include "astra_core/engine/fabric.hpp"
#include "astra_core/engine/pool.hpp"
#include "backends/flow/finish_heap.hpp"
#include "backends/flow/fluid.hpp"

namespace astra::backends {

/// Sets of a few flows that share links with each other and with no other flow, at remembered
/// max-min fair rates: says when each flow ends.
///
/// The same collectives meet again at every layer and micro-batch. Their rates depend only on their
/// footprints and caps, so a set that has been solved costs a look-up, and no visit to any link.
class SmallComponents {
 public:
  struct Flow {
    FootprintId footprint{};
    Bandwidth cap;  ///< Zero for none.
    FlowInProgress progress;
  };

  /// The fabric must outlive the components.
  explicit SmallComponents(const Fabric& fabric) : fabric_{fabric} {}

  /// Gives the id of an empty component, which lasts until it is closed.
  [[nodiscard]] std::uint32_t open() { return components_.acquire(); }
  void add(std::uint32_t component, const Flow& flow, Time now);
  /// Appends the component's flows, with what they have left at `now`.
  void close(std::uint32_t component, Time now, std::vector<Flow>& flows);
  [[nodiscard]] std::size_t flow_count(std::uint32_t component) const {
    return components_[component].members.size();
  }

  /// Sets the rates from `now` on. Appends the components that the caller must close: those that
  /// are empty, and those whose set of flows has been too rare to be worth remembering.
  void update(Time now, std::vector<std::uint32_t>& to_close);
  /// As of the last update; `Time::max()` if there is no flow.
  [[nodiscard]] Time next_finish() const {
    return finishes_.empty() ? Time::max() : finishes_.next_time();
  }
  [[nodiscard]] bool empty() const { return finishes_.empty(); }
  /// Ends the flows that are due at `now`, and appends their tags.
  void end_due(Time now, std::vector<std::uint32_t>& tags);
  void withdraw(Time now, const std::function<bool(std::uint32_t)>& is_chosen,
                std::vector<FlowInProgress>& taken);

  /// A measure of its memory, in table entries.
  [[nodiscard]] std::size_t size() const { return (8 * known_.size()) + (2 * rates_.size()); }

 private:
  struct Member {
    Flow flow;  ///< Its bytes are the reading of the meter at which it ends.
    ByteMeter meter;
    Time finish{};
  };
  struct Component {
    std::vector<Member> members;  ///< In order of footprint and cap.
    bool is_unsolved = false;
  };
  /// A set of footprints and caps that has been met.
  struct Known {
    std::uint32_t times_met = 0;
    std::uint32_t first_rate = kNone;  ///< In `rates_`, once it has been solved.
  };

  void note_unsolved(std::uint32_t component);
  /// By member; empty if the set is not worth a solve yet.
  [[nodiscard]] std::span<const double> rates_of(std::span<const Member> members);

  const Fabric& fabric_;
  Pool<Component> components_;
  std::vector<std::uint32_t> unsolved_;
  FinishHeap<> finishes_;                           ///< The first of each component.
  std::unordered_map<std::uint64_t, Known> known_;  ///< By a fingerprint of the set.
  std::vector<double> rates_;
};

}  // namespace astra::backends
