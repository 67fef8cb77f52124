#include "backends/flow/arena.hpp"

#include <utility>

namespace astra::backends {

bool Arena::renew(std::uint32_t id, std::vector<std::uint32_t>& met) {
  Claim& claim = claims_[id];
  bool is_idle = true;
  for (const Load& load : fabric_.loads(claim.footprint)) {
    const std::uint32_t last = std::exchange(claim_of_resource_[index_of(load.resource)], id);
    if (last == kNone) continue;
    Claim& other = claims_[last];
    other.is_whole = false;
    if (other.transfer != kNone) {
      met.push_back(std::exchange(other.transfer, kNone));
      other.has_met = true;
      is_idle = false;
    }
    is_idle = is_idle && !(other.has_met && shared_.is_used(load.resource));
  }
  claim.is_whole = is_idle;
  claim.has_met = !is_idle;
  return is_idle;
}

}  // namespace astra::backends
