#pragma once

#include <cstddef>

namespace astra::simulation::parallelism {

/// Counts a search's work in units of about a CPU second. It reads no clock, so that a search with
/// a limit gives the same answer on every machine. The prices are rough, and were timed on one.
class WorkMeter {
 public:
  static constexpr double kBranch = 2e-6;
  static constexpr double kAction = 4e-8;    ///< To write one action of a block's `OpSequence`.
  static constexpr double kStage = 3e-7;     ///< To share out one layer, or visit one stage.
  static constexpr double kRank = 3e-8;      ///< To place or to look at one rank.
  static constexpr double kMember = 1.5e-6;  ///< To route the traffic of one rank of a group.
  /// To time one communication op, or to lower one program.
  static constexpr double kCommOp = 2e-5;
  /// To write and play one task, without a network.
  static constexpr double kTimedTask = 1.5e-7;
  static constexpr double kLoweredRank = 1.5e-5;
  static constexpr double kSimulatedTask = 4e-7;

  void add(double price, std::size_t count = 1) { spent_ += price * static_cast<double>(count); }
  [[nodiscard]] double spent() const { return spent_; }

 private:
  double spent_ = 0;
};

}  // namespace astra::simulation::parallelism
