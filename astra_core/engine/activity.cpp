#include "astra_core/engine/activity.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace astra {

void Activity::note_beside_region(Time passed) {
  const auto time = static_cast<float>(passed.count());
  beside_ |= in_flight_;
  for (unsigned left = in_flight_; left != 0; left &= left - 1) {
    accounts_[std::countr_zero(left)].beside += time;
  }
  if (in_flight_ != 0) {
    accounts_[std::countr_zero(in_flight_)].lowest_beside += time;
  } else if (host_tasks_ > 0) {
    host_beside_ += time;
  }
  if (open_calls_ > 0) calls_beside_ += time;
}

void Activity::leave_region(Time now, Time length, const RegionTimes& own,
                            std::span<const RegionAccount> booked) {
  settle(now);
  in_region_ = false;
  compute_ += own.compute;
  for (const auto& [exposed, hidden, account] : booked) {
    accounts_[account].exposed += exposed;
    accounts_[account].hidden += hidden;
  }
  in_calls_ += own.in_calls;
  computing_in_calls_ += own.computing_in_calls;
  if (beside_ == 0 && calls_beside_ == 0 && host_beside_ == 0) return;

  // A little less than the share, so that single precision never makes the parts pass the whole.
  const double scale = (1 - 1e-6) / static_cast<double>(std::max(length, Time{1}).count());
  const auto part = [&](Time whole, float beside) {
    const double share = std::min(beside * scale, 1.0);
    return Time{static_cast<Time::rep>(static_cast<double>(whole.count()) * share)};
  };
  const Time waiting = std::max(length - own.compute - own.exposed, Time{});
  for (; beside_ != 0; beside_ &= beside_ - 1) {
    const int number = std::countr_zero(beside_);
    Account& other = accounts_[number];
    const float lowest = std::exchange(other.lowest_beside, 0);
    other.exposed += part(waiting, lowest);
    Time hides = own.compute;
    for (const auto& [exposed, hidden, account] : booked) {
      if (number == account) hides -= hidden;
      if (number >= account) continue;
      const Time taken = part(exposed, lowest);
      accounts_[account].exposed -= taken;
      other.exposed += taken;
    }
    other.hidden += part(hides, std::exchange(other.beside, 0));
  }
  if (host_beside_ > 0) host_ += part(waiting, std::exchange(host_beside_, 0));
  in_calls_ += part(std::max(length - own.in_calls, Time{}), calls_beside_);
  computing_in_calls_ +=
      part(own.compute - own.computing_in_calls, std::exchange(calls_beside_, 0));
}

RankTimes Activity::times() const {
  RankTimes times{.finish = finish_,
                  .compute = compute_,
                  .host = host_,
                  .in_calls = in_calls_,
                  .computing_in_calls = computing_in_calls_};
  for (std::size_t account = 0; account < kAccounts; ++account) {
    times.exposed[account] = accounts_[account].exposed;
    times.hidden[account] = accounts_[account].hidden;
  }
  return times;
}

}  // namespace astra
