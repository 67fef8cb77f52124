#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <span>

#include "astra_core/engine/execution_graph.hpp"

namespace astra {

/// How one rank spent its time.
struct RankTimes {
  Time finish{};
  Time compute{};
  /// Exposed communication: the device is idle while transfers are in flight. The time is booked to
  /// the lowest account among those transfers.
  std::array<Time, kAccounts> exposed{};
  /// Overlapped communication: the device is busy while transfers are in flight. The time is booked
  /// to the account of each of those transfers.
  std::array<Time, kAccounts> hidden{};
  Time host{};  ///< Only the CPU works: the device is idle, and no transfer is in flight.
  /// Time inside a collective, a send or a receive, even one that only waits for its peer.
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

/// The part of a region's exposed and hidden communication that is booked to one account.
struct RegionAccount {
  Time exposed{};
  Time hidden{};
  std::uint8_t account = 0;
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
    ++accounts_[account].transfers;
    in_flight_ |= 1U << account;
  }
  void end_transfer(Time now, std::uint8_t account) {
    settle(now);
    if (--accounts_[account].transfers == 0) in_flight_ &= ~(1U << account);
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
  /// Books a region's times. Its own are exact. Transfers and host work that ran beside the region
  /// are assumed to have overlapped its compute, its collectives and its waits in proportion.
  void leave_region(Time now, Time length, const RegionTimes& own,
                    std::span<const RegionAccount> booked);
  void finish(Time now) {
    settle(now);
    finish_ = now;
  }

  [[nodiscard]] RankTimes times() const;

 private:
  // The floats count picoseconds beside the present region. They are only used as shares of its
  // length, so single precision is enough.
  struct Account {
    Time exposed{};
    Time hidden{};
    float beside = 0;
    float lowest_beside = 0;  ///< The part of `beside` with no lower account in flight.
    std::uint32_t transfers = 0;
  };

  void settle(Time now) {
    if (now == since_) return;
    const Time passed = now - since_;
    since_ = now;
    if (in_region_) {
      if (in_flight_ != 0 || open_calls_ > 0 || host_tasks_ > 0) note_beside_region(passed);
      return;
    }
    const Time in_calls = open_calls_ > 0 ? passed : Time{};
    in_calls_ += in_calls;
    if (computing_) {
      compute_ += passed;
      computing_in_calls_ += in_calls;
      for (unsigned left = in_flight_; left != 0; left &= left - 1) {
        accounts_[std::countr_zero(left)].hidden += passed;
      }
    } else if (in_flight_ != 0) {
      accounts_[std::countr_zero(in_flight_)].exposed += passed;
    } else if (host_tasks_ > 0) {
      host_ += passed;
    }
  }
  void note_beside_region(Time passed);

  // What every event needs comes first, and fills one cache line.
  Time since_{};
  bool computing_ = false;
  bool in_region_ = false;
  unsigned in_flight_ = 0;  ///< A bit for each account that has a transfer in flight.
  unsigned beside_ = 0;     ///< A bit for each that has had one during the present region.
  std::uint32_t open_calls_ = 0;
  std::uint32_t host_tasks_ = 0;
  float calls_beside_ = 0;
  float host_beside_ = 0;
  Time compute_{};
  Time in_calls_{};
  Time computing_in_calls_{};
  std::array<Account, kAccounts> accounts_{};
  Time host_{};
  Time finish_{};
};

}  // namespace astra
