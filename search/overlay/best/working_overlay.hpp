#pragma once

#include <span>
#include <vector>

#include "search/overlay/delays.hpp"

namespace astra::search::overlay {

/// A strongly connected overlay that changes a few arcs at a time, for the search.
///
/// It does not work out the cycle time of each change. It keeps a start time for each silo at
/// which rounds of a given length could run, and repairs those from the changed arcs onward. The
/// repair comes back to where it began exactly if some cycle's mean is above that length.
class WorkingOverlay {
 public:
  WorkingOverlay(const DelayModel& model, const Overlay& arcs);

  [[nodiscard]] Overlay arcs() const;
  /// A silo's neighbours. Neither list shows a proposed change until it is kept.
  [[nodiscard]] std::span<const Silo> receivers(Silo silo) const { return out_[silo]; }
  [[nodiscard]] std::span<const Silo> senders(Silo silo) const { return in_[silo]; }

  /// These add to the proposal. They do nothing for an arc that is already as asked, or that joins
  /// a silo to itself.
  void add(Silo src, Silo dst) { propose({src, dst}, true); }
  void remove(Silo src, Silo dst) { propose({src, dst}, false); }

  /// How many more arcs the proposal has, and how much more their delays at degree 1 add up to.
  struct Growth {
    int arcs = 0;
    double delay = 0;
  };
  [[nodiscard]] Growth growth() const { return growth_; }

  /// Keeps the proposal if the overlay stays strongly connected with no cycle's mean above `limit`,
  /// and otherwise drops it. `limit` may fall only after a call of `cycle_time()`, and not below
  /// its result.
  bool keep_if_within(double limit);
  void drop();

  /// The largest mean delay of a cycle of arcs, by Howard's policy iteration from the last policy.
  [[nodiscard]] double cycle_time();

 private:
  /// What is known of an ordered pair, in one place for the cache's sake.
  struct Pair {
    double fixed = 0;  ///< The sender's compute, and the latency.
    double core = 0;
    bool present = false;
    bool wanted = false;
    bool listed = false;  ///< Whether the arc is in `proposed_`.
    /// Whether the arc is in `late_`: the start times do not allow for it yet.
    bool late = false;
  };

  [[nodiscard]] Pair& pair(Arc arc) { return pairs_[arc.src][arc.dst]; }
  [[nodiscard]] double delay(Silo src, Silo dst) const {
    const Pair& known = pairs_[src][dst];
    return known.fixed + std::max(known.core, std::max(sending_[src], receiving_[dst]));
  }

  void propose(Arc arc, bool wanted);
  void flip(Arc arc);
  [[nodiscard]] bool repair_starts(double limit);
  [[nodiscard]] bool push_back_from(Arc arc, double limit);
  [[nodiscard]] bool reaches_all(const std::vector<std::vector<Silo>>& next);
  [[nodiscard]] std::pair<double, Silo> slowest_policy_cycle();
  void set_starts_from(Silo root, double time);

  const DelayModel* model_;
  Square<Pair> pairs_;
  std::vector<std::vector<Silo>> out_;
  std::vector<std::vector<Silo>> in_;
  std::vector<double> sending_;  ///< The time of all of a silo's arcs on its access link.
  std::vector<double> receiving_;
  std::vector<double> start_;
  std::vector<Silo> policy_;  ///< Howard's policy: the sender that each silo waits for.
  double tolerance_ = 0;

  std::vector<Arc> proposed_;
  Growth growth_;

  // Scratch space.
  std::vector<Arc> late_;
  std::vector<std::pair<Silo, double>> old_starts_;
  std::vector<Silo> queue_;
  std::vector<Silo> marks_;
  std::vector<std::uint8_t> queued_;  ///< All zero between calls.
};

}  // namespace astra::search::overlay
