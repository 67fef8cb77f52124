#include "simulation/storage/result.hpp"

namespace astra::simulation::storage {

TierUse& TierUse::operator+=(const TierUse& more) {
  for (const auto count :
       {&TierUse::reads, &TierUse::read_bytes, &TierUse::copy_read_bytes, &TierUse::cached_bytes,
        &TierUse::writes, &TierUse::written_bytes, &TierUse::opens, &TierUse::closes,
        &TierUse::stats, &TierUse::maps, &TierUse::memory_calls, &TierUse::memory_bytes}) {
    this->*count += more.*count;
  }
  return *this;
}

double Period::utilization() const {
  return steady_time == Time{} ? 0 : to_seconds(steady_compute) / to_seconds(steady_time);
}

double Period::hit_rate() const {
  std::int64_t asked = 0;
  for (const TierUse& tier : tiers) asked += tier.reader_bytes();
  const std::int64_t missed = tiers.back().reader_bytes() - tiers.back().cached_bytes;
  return asked == 0 ? 0 : static_cast<double>(asked - missed) / static_cast<double>(asked);
}

Period& Period::operator+=(const Period& more) {
  time += more.time;
  compute += more.compute;
  steps += more.steps;
  steady_time += more.steady_time;
  steady_compute += more.steady_compute;
  others_seconds += more.others_seconds;
  tiers.resize(more.tiers.size());
  for (std::size_t tier = 0; tier < tiers.size(); ++tier) tiers[tier] += more.tiers[tier];
  return *this;
}

}  // namespace astra::simulation::storage
