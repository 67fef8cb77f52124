#include "astra_core/engine/activity.hpp"

#include <algorithm>
#include <utility>

namespace astra {

void Activity::note_beside_region(Time passed) {
  const auto time = static_cast<float>(passed.count());
  has_beside_ = true;
  for (unsigned left = accounts_; left != 0; left &= left - 1) {
    beside_.in_flight[std::countr_zero(left)] += time;
  }
  if (accounts_ != 0) {
    beside_.lowest[std::countr_zero(accounts_)] += time;
  } else if (host_tasks_ > 0) {
    beside_.host += time;
  }
  if (open_calls_ > 0) beside_.in_calls += time;
}

void Activity::leave_region(Time now, Time length, std::uint8_t account, const RegionTimes& own) {
  settle(now);
  in_region_ = false;
  times_.compute += own.compute;
  times_.exposed[account] += own.exposed;
  times_.hidden[account] += own.hidden;
  times_.in_calls += own.in_calls;
  times_.computing_in_calls += own.computing_in_calls;
  if (!std::exchange(has_beside_, false)) return;

  // A little less than the share, so that single precision never makes the parts pass the whole.
  const double scale = (1 - 1e-6) / static_cast<double>(std::max(length, Time{1}).count());
  const auto part = [&](Time whole, float beside) {
    const double share = std::min(beside * scale, 1.0);
    return Time{static_cast<Time::rep>(static_cast<double>(whole.count()) * share)};
  };
  const Time waiting = length - own.compute - own.exposed;
  for (std::size_t other = 0; other < kAccounts; ++other) {
    if (beside_.in_flight[other] == 0) continue;
    const Time taken = other < account ? part(own.exposed, beside_.lowest[other]) : Time{};
    times_.exposed[account] -= taken;
    times_.exposed[other] += taken + part(waiting, beside_.lowest[other]);
    times_.hidden[other] +=
        part(other == account ? own.compute - own.hidden : own.compute, beside_.in_flight[other]);
  }
  times_.host += part(waiting, beside_.host);
  times_.in_calls += part(length - own.in_calls, beside_.in_calls);
  times_.computing_in_calls += part(own.compute - own.computing_in_calls, beside_.in_calls);
  beside_ = {};
}

}  // namespace astra
