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
  /// In a collective, a send or a receive, even one that only waits for its partner.
  Time in_calls{};
  Time computing_in_calls{};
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
  void begin_call(Time now) {
    settle(now);
    ++open_calls_;
  }
  void end_call(Time now) {
    settle(now);
    --open_calls_;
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
    const Time in_calls = open_calls_ > 0 ? passed : Time{};
    times_.in_calls += in_calls;
    if (computing_) {
      times_.compute += passed;
      times_.computing_in_calls += in_calls;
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
  std::uint32_t open_calls_ = 0;
  RankTimes times_;
};

}  // namespace astra
