#include "topologies/routing/ring_limits.hpp"

#include <map>

namespace astra::topologies {

std::optional<LinkId> RingLimits::limit_of(LinkId link) const {
  const std::uint64_t number = index_of(link);
  for (const auto& [first, end] : rings_) {
    if (number >= first && number < end) {
      return LinkId{first_limit_ + number - ((number - first) % 2)};
    }
  }
  return std::nullopt;
}

void RingLimits::add_to(Route& route) const {
  if (empty()) return;
  std::map<LinkId, double> shares;
  for (const Hop& hop : route.hops) {
    if (const auto limit = limit_of(hop.link)) shares[*limit] += hop.share;
  }
  for (const auto& [limit, share] : shares) route.hops.push_back({.link = limit, .share = share});
}

}  // namespace astra::topologies
