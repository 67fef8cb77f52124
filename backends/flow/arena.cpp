#include "backends/flow/arena.hpp"

#include <utility>

namespace astra {

inline void Arena::revoke(Claim& claim) {
  claim.is_whole = false;
  if (claim.transfer == kNone) return;
  solver_.add(fabric_.loads(claim.footprint), claim.cap, std::exchange(claim.transfer, kNone));
}

bool Arena::renew(std::uint32_t id) {
  Claim& claim = claims_[id];
  bool is_idle = true;
  for (const Load& load : fabric_.loads(claim.footprint)) {
    const std::uint32_t last = std::exchange(claim_of_resource_[index_of(load.resource)], id);
    if (last == kNone) continue;
    revoke(claims_[last]);
    is_idle = is_idle && !solver_.is_used(load.resource);
  }
  claim.is_whole = is_idle;
  return is_idle;
}

}  // namespace astra
