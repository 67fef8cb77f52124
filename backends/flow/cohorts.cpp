#include "backends/flow/cohorts.hpp"

#include <algorithm>
#include <utility>

namespace astra {
namespace {

// A ceiling is set this far above its rate, and lowered once it is further above than the most. A
// link that is tight and less than half full can therefore carry the ceilings.
constexpr double kHeadroom = 1.2;
constexpr double kMostHeadroom = 1.5;
constexpr double kRoomyBelow = 0.5;

}  // namespace

Cohorts::Cohorts(std::span<const Resource> resources)
    : resources_{resources}, link_of_{size32(resources)} {}

inline std::uint32_t Cohorts::open_link(std::uint32_t resource, Bandwidth capacity) {
  const std::uint32_t id = links_.acquire();
  Link& link = links_[id];
  link.resource = resource;
  link.capacity = static_cast<double>(capacity.bytes_per_second);
  return id;
}

inline void Cohorts::disturb(std::uint32_t id, bool is_heavier) {
  Link& link = links_[id];
  if (link.is_disturbed) {
    link.is_heavier = link.is_heavier || is_heavier;
  } else if (link.cohort != kNone || link.load > link.capacity) {
    link.is_disturbed = true;
    link.is_heavier = is_heavier;
    disturbed_.push_back(id);
  }
}

inline void Cohorts::swap_holdings(Cohort& cohort, std::uint32_t first, std::uint32_t second) {
  if (first == second) return;
  std::swap(cohort.holdings[first], cohort.holdings[second]);
  shares_[cohort.holdings[first].share].place_in_cohort = first;
  shares_[cohort.holdings[second].share].place_in_cohort = second;
}

void Cohorts::set_tight(std::uint32_t id, bool is_tight) {
  Link& link = links_[id];
  link.is_tight = is_tight;
  link.load = 0;
  for (const Tenant& tenant : link.tenants) {
    Cohort& cohort = cohorts_[tenant.cohort];
    swap_holdings(cohort, shares_[tenant.share].place_in_cohort,
                  is_tight ? cohort.tight++ : --cohort.tight);
    link.load += tenant.weight * (is_tight ? rates_[tenant.cohort] : cohort.ceiling);
  }
}

inline std::uint32_t Cohorts::find_share(std::uint32_t cohort, std::uint32_t id) const {
  const Link& link = links_[id];
  if (link.cohort == cohort) return link.own_share;
  const std::vector<Holding>& holdings = cohorts_[cohort].holdings;
  if (holdings.size() < link.tenants.size()) {
    const auto found = std::ranges::find(holdings, id, &Holding::link);
    return found == holdings.end() ? kNone : found->share;
  }
  const auto found = std::ranges::find(link.tenants, cohort, &Tenant::cohort);
  return found == link.tenants.end() ? kNone : found->share;
}

inline std::uint32_t Cohorts::open_share(std::uint32_t cohort_id, std::uint32_t link_id) {
  const std::uint32_t id = shares_.acquire();
  Link& link = links_[link_id];
  Cohort& cohort = cohorts_[cohort_id];
  shares_[id] = {.link = link_id,
                 .cohort = cohort_id,
                 .place_in_link = size32(link.tenants),
                 .place_in_cohort = size32(cohort.holdings)};
  link.tenants.push_back({0, cohort_id, id});
  cohort.holdings.push_back({0, link_id, id});
  if (link.is_tight) swap_holdings(cohort, size32(cohort.holdings) - 1, cohort.tight++);
  if (link.cohort == cohort_id) link.own_share = id;
  return id;
}

inline void Cohorts::close_share(std::uint32_t id) {
  const Share& share = shares_[id];
  Link& link = links_[share.link];
  Cohort& cohort = cohorts_[share.cohort];
  shares_[link.tenants.back().share].place_in_link = share.place_in_link;
  link.tenants[share.place_in_link] = link.tenants.back();
  link.tenants.pop_back();
  if (link.is_tight) swap_holdings(cohort, share.place_in_cohort, --cohort.tight);
  shares_[cohort.holdings.back().share].place_in_cohort = share.place_in_cohort;
  cohort.holdings[share.place_in_cohort] = cohort.holdings.back();
  cohort.holdings.pop_back();
  shares_.release(id);
}

inline void Cohorts::add_weight(Share& share, double weight) {
  Link& link = links_[share.link];
  Cohort& cohort = cohorts_[share.cohort];
  share.weight += weight;
  link.tenants[share.place_in_link].weight = share.weight;
  cohort.holdings[share.place_in_cohort].weight = share.weight;
  link.load += weight * (link.is_tight ? rates_[share.cohort] : cohort.ceiling);
}

/// `share_id` is the cohort's share of the link, or none if it has none yet.
inline void Cohorts::attach(UseId id, std::uint32_t cohort, std::uint32_t share_id) {
  Use& use = flows_[id.flow].uses[id.index];
  use.share = share_id != kNone ? share_id : open_share(cohort, use.link);
  Share& share = shares_[use.share];
  use.previous = {};
  use.next = std::exchange(share.first, id);
  if (share.flows++ > 0) flows_[use.next.flow].uses[use.next.index].previous = id;
  add_weight(share, use.weight);
}

inline void Cohorts::detach(const Use& use) {
  Share& share = shares_[use.share];
  add_weight(share, -use.weight);
  if (--share.flows == 0) {
    close_share(use.share);
    return;
  }
  const auto [previous, next] = std::pair{use.previous, use.next};
  (previous.flow == kNone ? share.first : flows_[previous.flow].uses[previous.index].next) = next;
  if (next.flow != kNone) flows_[next.flow].uses[next.index].previous = previous;
}

inline void Cohorts::leave_cohort(std::uint32_t id) {
  if (--cohorts_[id].flows > 0) return;
  links_[cohorts_[id].link].cohort = kNone;
  cohorts_.release(id);
}

std::uint32_t Cohorts::add_flow(std::span<const Load> loads, Bandwidth cap) {
  const std::uint32_t id = flows_.acquire();
  std::vector<Use>& uses = flows_[id].uses;
  uses.clear();
  uses.reserve(loads.size() + (cap == Bandwidth{} ? 0 : 1));
  const auto add_use = [&](std::uint32_t link_id, double weight) {
    Link& link = links_[link_id];
    ++link.flows;
    link.weight += weight;
    link.unplaced_weight += weight;
    uses.push_back({weight, link_id});
  };
  bool cap_binds = cap != Bandwidth{};
  for (const auto [resource, weight] : loads) {
    if (weight == 0) continue;
    std::uint32_t& link = link_of_[index_of(resource)];
    if (link == kNone)
      link = open_link(index_of(resource), resources_[index_of(resource)].capacity);
    add_use(link, weight);
    cap_binds =
        cap_binds && weight * static_cast<double>(cap.bytes_per_second) < links_[link].capacity;
  }
  if (cap_binds) add_use(open_link(kNone, cap), 1);
  ++flow_count_;
  return id;
}

void Cohorts::place_flow(std::uint32_t id, std::uint32_t cohort) {
  Flow& flow = flows_[id];
  flow.cohort = cohort;
  const bool is_first = cohorts_[cohort].flows++ == 0;
  for (std::uint32_t index = 0; index < flow.uses.size(); ++index) {
    const Use& use = flow.uses[index];
    attach({id, index}, cohort, is_first ? kNone : find_share(cohort, use.link));
    links_[use.link].unplaced_weight -= use.weight;
    disturb(use.link, true);
  }
}

void Cohorts::remove_flow(std::uint32_t id) {
  const Flow& flow = flows_[id];
  leave_cohort(flow.cohort);
  for (const Use& use : flow.uses) {
    detach(use);
    Link& link = links_[use.link];
    link.weight -= use.weight;
    if (--link.flows > 0) {
      disturb(use.link, false);
      continue;
    }
    if (link.resource != kNone) link_of_[link.resource] = kNone;
    link.load = link.weight = link.unplaced_weight = 0;
    link.is_tight = link.is_disturbed = false;
    links_.release(use.link);
  }
  flows_.release(id);
  --flow_count_;
}

void Cohorts::move_flows(std::uint32_t share, std::uint32_t cohort,
                         std::vector<std::uint32_t>& moved) {
  for (UseId at = shares_[share].first; at.flow != kNone;) {
    const std::uint32_t id = at.flow;
    Flow& flow = flows_[id];
    at = flow.uses[at.index].next;
    leave_cohort(std::exchange(flow.cohort, cohort));
    const bool is_first = cohorts_[cohort].flows++ == 0;
    for (std::uint32_t index = 0; index < flow.uses.size(); ++index) {
      const Use& use = flow.uses[index];
      detach(use);
      attach({id, index}, cohort, is_first ? kNone : find_share(cohort, use.link));
      disturb(use.link, false);
    }
    moved.push_back(id);
  }
}

std::uint32_t Cohorts::open_cohort(std::uint32_t link, double rate) {
  if (!links_[link].is_tight) set_tight(link, true);
  const std::uint32_t id = cohorts_.acquire();
  if (id == rates_.size()) rates_.emplace_back();
  rates_[id] = rate;
  cohorts_[id].ceiling = kHeadroom * rate;
  cohorts_[id].link = link;
  links_[link].cohort = id;
  return id;
}

void Cohorts::adopt(std::uint32_t id) {
  const Share& share = shares_[id];
  links_[std::exchange(cohorts_[share.cohort].link, share.link)].cohort = kNone;
  links_[share.link].cohort = share.cohort;
  links_[share.link].own_share = id;
}

void Cohorts::set_rate(std::uint32_t id, double rate) {
  Cohort& cohort = cohorts_[id];
  const std::span<const Holding> holdings = cohort.holdings;
  const double change = rate - std::exchange(rates_[id], rate);
  for (const Holding& holding : holdings.first(cohort.tight)) {
    Link& link = links_[holding.link];
    link.load += holding.weight * change;
    disturb(holding.link, change > 0);
    if (link.cohort == kNone && link.load < kRoomyBelow * link.capacity) {
      roomy_.push_back(holding.link);
    }
  }
  if (rate <= cohort.ceiling && cohort.ceiling <= kMostHeadroom * rate) return;
  const double lift = (kHeadroom * rate) - std::exchange(cohort.ceiling, kHeadroom * rate);
  for (const Holding& holding : holdings.subspan(cohort.tight)) {
    links_[holding.link].load += holding.weight * lift;
    disturb(holding.link, lift > 0);
  }
}

void Cohorts::relax_links() {
  for (const std::uint32_t id : roomy_) {
    const Link& link = links_[id];
    if (link.is_tight && link.cohort == kNone && link.load < kRoomyBelow * link.capacity) {
      set_tight(id, false);
    }
  }
  roomy_.clear();
}

}  // namespace astra
