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
  Time host{};  ///< With the device idle and no transfer in flight, while the CPU works.
  /// In a collective, a send or a receive, even one that only waits for its partner.
  Time in_calls{};
  Time computing_in_calls{};
};

/// What a rank did in a region, which the engine plays as one task.
struct RegionTimes {
  Time compute{};
  Time exposed{};
  Time hidden{};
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
  void begin_host(Time now) {
    settle(now);
    ++host_tasks_;
  }
  void end_host(Time now) {
    settle(now);
    --host_tasks_;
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
  void enter_region(Time now) {
    settle(now);
    in_region_ = true;
  }
  /// The region's own times are exact. What ran beside it is taken to have met its compute, its
  /// collectives and its waits in their proportions.
  void leave_region(Time now, Time length, std::uint8_t account, const RegionTimes& own);
  void finish(Time now) {
    settle(now);
    times_.finish = now;
  }

  [[nodiscard]] const RankTimes& times() const { return times_; }

 private:
  void settle(Time now) {
    const Time passed = now - since_;
    since_ = now;
    if (in_region_) {
      if (accounts_ != 0 || open_calls_ > 0 || host_tasks_ > 0) note_beside_region(passed);
      return;
    }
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
    } else if (host_tasks_ > 0) {
      times_.host += passed;
    }
  }
  void note_beside_region(Time passed);

  /// Picoseconds of the present region. They are only ever taken as shares of it.
  struct Beside {
    std::array<float, kAccounts> in_flight{};
    std::array<float, kAccounts> lowest{};  ///< In flight, while no lower account was.
    float in_calls = 0;
    float host = 0;
  };

  Time since_{};
  bool computing_ = false;
  bool in_region_ = false;
  bool has_beside_ = false;
  unsigned accounts_ = 0;  ///< A bit for each that has a transfer in flight.
  std::array<std::uint32_t, kAccounts> in_flight_{};
  std::uint32_t open_calls_ = 0;
  std::uint32_t host_tasks_ = 0;
  RankTimes times_;
  Beside beside_;
};

}  // namespace astra
