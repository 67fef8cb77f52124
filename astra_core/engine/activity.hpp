#pragma once

#include <array>
#include <bit>
#include <cstdint>

#include "astra_core/engine/execution_graph.hpp"

namespace astra {

/// How one rank spent its time.
struct RankTimes {
  Time finish{};
  Time compute{};
  /// With the device idle and a transfer in flight; booked to the lowest account among them.
  std::array<Time, kAccounts> exposed{};
  /// With the device busy and a transfer in flight; booked to each account among them.
  std::array<Time, kAccounts> hidden{};
};

/// Adds up a rank's times as its compute and its transfers start and stop.
class Activity {
 public:
  void set_computing(Time now, bool computing) {
    settle(now);
    computing_ = computing;
  }
  void begin_transfer(Time now, std::uint8_t account) {
    settle(now);
    ++in_flight_[account];
    accounts_ |= 1U << account;
  }
  void end_transfer(Time now, std::uint8_t account) {
    settle(now);
    if (--in_flight_[account] == 0) accounts_ &= ~(1U << account);
  }
  void finish(Time now) {
    settle(now);
    times_.finish = now;
  }

  [[nodiscard]] const RankTimes& times() const { return times_; }

 private:
  void settle(Time now) {
    const Time passed = now - since_;
    since_ = now;
    if (computing_) {
      times_.compute += passed;
      for (unsigned left = accounts_; left != 0; left &= left - 1) {
        times_.hidden[std::countr_zero(left)] += passed;
      }
    } else if (accounts_ != 0) {
      times_.exposed[std::countr_zero(accounts_)] += passed;
    }
  }

  Time since_{};
  bool computing_ = false;
  unsigned accounts_ = 0;  ///< A bit for each that has a transfer in flight.
  std::array<std::uint32_t, kAccounts> in_flight_{};
  RankTimes times_;
};

}  // namespace astra
