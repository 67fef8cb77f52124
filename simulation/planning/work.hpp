#pragma once

#include <cstddef>

namespace astra::simulation::parallelism {

/// Counts a search's work in units of about a CPU second. It reads no clock, so that a search with
/// a limit gives the same answer on every machine. The prices are rough, and were timed on one.
class WorkMeter {
 public:
  static constexpr double kBranch = 2e-6;
  static constexpr double kAction = 4e-8;       ///< Of a block's script, to write it.
  static constexpr double kStage = 3e-7;        ///< To share out one layer, or visit one stage.
  static constexpr double kRank = 3e-8;         ///< To place or to look at one.
  static constexpr double kMember = 1.5e-6;     ///< Of a group, to route its traffic.
  static constexpr double kExchange = 2e-5;     ///< To time one alone.
  static constexpr double kTimedTask = 1.5e-7;  ///< To write and play one, without a network.
  static constexpr double kLoweredRank = 1.5e-5;
  static constexpr double kSimulatedTask = 4e-7;

  void add(double price, std::size_t count = 1) { spent_ += price * static_cast<double>(count); }
  [[nodiscard]] double spent() const { return spent_; }

 private:
  double spent_ = 0;
};

}  // namespace astra::simulation::parallelism
