#include "backends/flow/cohorts.hpp"

#include <algorithm>
#include <limits>
#include <utility>

#include "backends/flow/fluid.hpp"

namespace astra::backends {
namespace {

// A ceiling is set at `kHeadroom` times its cohort's rate, and is lowered once it is more than
// `kMostHeadroom` times that. A tight link that is less than half full can thus carry the ceilings.
constexpr double kHeadroom = 1.2;
constexpr double kMostHeadroom = 1.5;
constexpr double kRoomyBelow = 0.5;
/// A link wakes when demand passes its capacity, and is quiet again below this share of it.
constexpr double kQuietBelow = 0.8;

}  // namespace

Cohorts::Cohorts(std::span<const Resource> resources)
    : resources_{resources}, link_of_{size32(resources)} {}

inline std::uint32_t Cohorts::open_link(Bandwidth capacity) {
  const std::uint32_t id = links_.acquire();
  if (id == batches_.size()) batches_.emplace_back();
  links_[id].capacity = as_rate(capacity);
  return id;
}

inline void Cohorts::disturb(std::uint32_t link_id, bool is_heavier) {
  Link& link = links_[link_id];
  if (link.is_disturbed) {
    link.is_heavier = link.is_heavier || is_heavier;
  } else if (link.cohort != kNone || link.load > link.capacity) {
    link.is_disturbed = true;
    link.is_heavier = is_heavier;
    disturbed_.push_back(link_id);
  }
}

inline void Cohorts::swap_holdings(Cohort& cohort, std::uint32_t first, std::uint32_t second) {
  if (first == second) return;
  std::swap(cohort.holdings[first], cohort.holdings[second]);
  for (const std::uint32_t place : {first, second}) {
    links_[cohort.holdings[place].link].tenants[cohort.holdings[place].place].place = place;
  }
}

void Cohorts::set_tight(std::uint32_t link_id, bool is_tight) {
  Link& link = links_[link_id];
  link.is_tight = is_tight;
  link.load = 0;
  for (const Tenant& tenant : link.tenants) {
    Cohort& cohort = cohorts_[tenant.cohort];
    swap_holdings(cohort, tenant.place, is_tight ? cohort.tight++ : --cohort.tight);
    link.load += tenant.weight * (is_tight ? rates_[tenant.cohort] : cohort.ceiling);
  }
}

// Gives the cohort's place among the link's tenants, or `kNone`.
inline std::uint32_t Cohorts::find_tenant(std::uint32_t cohort, std::uint32_t link) const {
  const std::vector<Tenant>& tenants = links_[link].tenants;
  const std::vector<Holding>& holdings = cohorts_[cohort].holdings;
  if (holdings.size() < tenants.size()) {
    for (const Holding& holding : holdings) {
      if (holding.link == link) return holding.place;
    }
    return kNone;
  }
  for (std::uint32_t place = size32(tenants); place-- > 0;) {
    if (tenants[place].cohort == cohort) return place;
  }
  return kNone;
}

inline void Cohorts::book(Link& link, Tenant& tenant, double weight) {
  Cohort& cohort = cohorts_[tenant.cohort];
  tenant.weight += weight;
  cohort.holdings[tenant.place].weight = tenant.weight;
  if (tenant.cohort == link.cohort) link.own_weight = tenant.weight;
  link.load += weight * (link.is_tight ? rates_[tenant.cohort] : cohort.ceiling);
}

inline void Cohorts::join(std::uint32_t cohort_id, std::uint32_t link_id, Batch batch) {
  Link& link = links_[link_id];
  Cohort& cohort = cohorts_[cohort_id];
  std::uint32_t place = cohort.birth > link.youngest ? kNone : find_tenant(cohort_id, link_id);
  if (place == kNone) {
    place = size32(link.tenants);
    link.youngest = std::max(link.youngest, cohort.birth);
    link.tenants.push_back(
        {.weight = 0, .cohort = cohort_id, .flows = 0, .place = size32(cohort.holdings)});
    cohort.holdings.push_back({.weight = 0, .link = link_id, .place = place});
    if (link.is_tight) swap_holdings(cohort, size32(cohort.holdings) - 1, cohort.tight++);
  }
  link.tenants[place].flows += batch.flows;
  book(link, link.tenants[place], batch.weight);
}

// The caller removes the cohort's holding.
inline void Cohorts::drop_tenant(Link& link, std::uint32_t place) {
  if (place + 1 < link.tenants.size()) {
    const Tenant& last = link.tenants[place] = link.tenants.back();
    cohorts_[last.cohort].holdings[last.place].place = place;
  }
  link.tenants.pop_back();
}

inline void Cohorts::close_tenant(Link& link, std::uint32_t place) {
  Tenant& tenant = link.tenants[place];
  Cohort& cohort = cohorts_[tenant.cohort];
  if (link.is_tight) swap_holdings(cohort, tenant.place, --cohort.tight);
  const Holding last = cohort.holdings.back();
  cohort.holdings[tenant.place] = last;
  links_[last.link].tenants[last.place].place = tenant.place;
  cohort.holdings.pop_back();
  drop_tenant(link, place);
}

inline void Cohorts::part(std::uint32_t cohort, std::uint32_t link_id, Batch batch) {
  Link& link = links_[link_id];
  const std::uint32_t place = find_tenant(cohort, link_id);
  book(link, link.tenants[place], -batch.weight);
  link.tenants[place].flows -= batch.flows;
  if (link.tenants[place].flows == 0) close_tenant(link, place);
}

inline void Cohorts::leave_cohort(std::uint32_t cohort, std::uint32_t flows) {
  cohorts_[cohort].flows -= flows;
  if (cohorts_[cohort].flows > 0) return;
  links_[cohorts_[cohort].link].cohort = kNone;
  cohorts_.release(cohort);
}

void Cohorts::wake(std::uint32_t link_id) {
  Link& link = links_[link_id];
  link.is_quiet = false;
  for (const auto [flow, place] : link.users) {
    const double weight = flows_[flow].uses[place].weight;
    link.weight += weight;
    if (cohort_of_[flow] == kNone) {
      link.unplaced_weight += weight;
    } else {
      join(cohort_of_[flow], link_id, {.weight = weight, .flows = 1});
    }
  }
}

// The link must have no cohort of its own.
void Cohorts::quieten(std::uint32_t link_id) {
  Link& link = links_[link_id];
  while (!link.tenants.empty()) close_tenant(link, size32(link.tenants) - 1);
  link.is_quiet = true;
  link.is_tight = link.is_disturbed = false;
  link.load = link.weight = link.unplaced_weight = 0;
}

std::uint32_t Cohorts::add_flow(std::span<const Load> loads, Bandwidth cap) {
  const std::uint32_t id = flows_.acquire();
  if (id == cohort_of_.size()) cohort_of_.emplace_back();
  cohort_of_[id] = kNone;
  Flow& flow = flows_[id];
  flow.uses.clear();
  flow.uses.reserve(loads.size() + (cap == Bandwidth{} ? 0 : 1));
  double highest = std::numeric_limits<double>::infinity();
  std::uint32_t narrowest = kNone;
  for (const auto [resource, weight] : loads) {
    if (weight == 0) continue;
    std::uint32_t& link = link_of_[index_of(resource)];
    if (link == kNone) {
      link = open_link({});
      ++resources_met_;
    }
    const double capacity = as_rate(resources_[index_of(resource)].capacity);
    links_[link].capacity = capacity;
    flow.uses.push_back({.weight = weight, .link = link, .place = 0});
    if (capacity < weight * highest) {
      highest = capacity / weight;
      narrowest = link;
    }
  }
  flow.has_cap_link = cap != Bandwidth{} && as_rate(cap) < highest;
  if (flow.has_cap_link) {
    highest = as_rate(cap);
    narrowest = open_link(cap);
    flow.uses.push_back({.weight = 1, .link = narrowest, .place = 0});
  }
  flow.highest_rate = highest;

  // Quiet links rely on the highest rate, so one of the links that set it must be awake.
  bool is_held = false;
  std::uint32_t place = 0;
  for (Use& use : flow.uses) {
    Link& link = links_[use.link];
    use.place = size32(link.users);
    link.users.push_back({.flow = id, .place = place++});
    link.demand += use.weight * highest;
    if (!link.is_quiet) {
      link.weight += use.weight;
      link.unplaced_weight += use.weight;
    } else if (link.demand > link.capacity && use.place > 0) {
      wake(use.link);
    } else {
      continue;
    }
    is_held = is_held || use.link == narrowest || link.capacity / use.weight <= highest;
  }
  if (!is_held) wake(narrowest);
  ++flow_count_;
  return id;
}

void Cohorts::place_flow(std::uint32_t flow, std::uint32_t cohort) {
  cohort_of_[flow] = cohort;
  ++cohorts_[cohort].flows;
  for (const Use& use : flows_[flow].uses) {
    if (links_[use.link].is_quiet) continue;
    join(cohort, use.link, {.weight = use.weight, .flows = 1});
    links_[use.link].unplaced_weight -= use.weight;
    disturb(use.link, true);
  }
}

inline void Cohorts::drop_uses(std::uint32_t flow_id) {
  const Flow& flow = flows_[flow_id];
  for (const Use& use : flow.uses) {
    Link& link = links_[use.link];
    const User last = link.users.back();
    link.users[use.place] = last;
    flows_[last.flow].uses[last.place].place = use.place;
    link.users.pop_back();
    link.demand = link.users.empty() ? 0 : link.demand - (use.weight * flow.highest_rate);
    if (link.is_quiet) continue;
    if (link.users.empty()) {
      quieten(use.link);
      continue;
    }
    link.weight -= use.weight;
    disturb(use.link, false);
    if (link.demand < kQuietBelow * link.capacity) roomy_.push_back(use.link);
  }
  if (flow.has_cap_link) links_.release(flow.uses.back().link);
  flows_.release(flow_id);
  --flow_count_;
}

void Cohorts::remove_flows(std::span<const std::uint32_t> flows) {
  const std::uint32_t id = cohort_of_[flows.front()];
  leave_cohort(id, size32(flows));
  if (Cohort& cohort = cohorts_[id]; cohort.flows == 0) {
    for (const Holding& holding : cohort.holdings) {
      Link& link = links_[holding.link];
      link.load -= holding.weight * (link.is_tight ? rates_[id] : cohort.ceiling);
      drop_tenant(link, holding.place);
    }
    cohort.holdings.clear();
    cohort.tight = 0;
  } else {
    for (const std::uint32_t flow : flows) {
      for (const Use& use : flows_[flow].uses) {
        if (!links_[use.link].is_quiet) part(id, use.link, {.weight = use.weight, .flows = 1});
      }
    }
  }
  for (const std::uint32_t flow : flows) drop_uses(flow);
}

// The flows' weights are summed by link first, since flows that meet on one link meet on others.
void Cohorts::take_flows(std::uint32_t link_id, std::uint32_t faster,
                         std::vector<std::uint32_t>& moved) {
  const Link& link = links_[link_id];
  const std::uint32_t flows = link.tenants[find_tenant(faster, link_id)].flows;
  const std::size_t end = moved.size() + flows;
  for (auto user = link.users.begin(); moved.size() < end; ++user) {
    if (cohort_of_[user->flow] != faster) continue;
    cohort_of_[user->flow] = link.cohort;
    moved.push_back(user->flow);
    for (const Use& use : flows_[user->flow].uses) {
      Batch& batch = batches_[use.link];
      if (batch.flows++ == 0) batched_.push_back(use.link);
      batch.weight += use.weight;
    }
  }
  leave_cohort(faster, flows);
  cohorts_[link.cohort].flows += flows;
  for (const std::uint32_t other : batched_) {
    const Batch batch = std::exchange(batches_[other], {});
    if (links_[other].is_quiet) continue;
    part(faster, other, batch);
    join(link.cohort, other, batch);
    disturb(other, false);
  }
  batched_.clear();
}

std::uint32_t Cohorts::open_cohort(std::uint32_t link, double rate) {
  if (!links_[link].is_tight) set_tight(link, true);
  const std::uint32_t id = cohorts_.acquire();
  if (id == rates_.size()) rates_.emplace_back();
  rates_[id] = rate;
  cohorts_[id].ceiling = kHeadroom * rate;
  cohorts_[id].birth = ++births_;
  cohorts_[id].link = link;
  links_[link].cohort = id;
  return id;
}

void Cohorts::adopt(std::uint32_t link, const Tenant& tenant) {
  links_[std::exchange(cohorts_[tenant.cohort].link, link)].cohort = kNone;
  links_[link].cohort = tenant.cohort;
  links_[link].own_weight = tenant.weight;
}

void Cohorts::set_rate(std::uint32_t cohort_id, double rate) {
  Cohort& cohort = cohorts_[cohort_id];
  const std::span<const Holding> holdings = cohort.holdings;
  const double change = rate - std::exchange(rates_[cohort_id], rate);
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
    if (link.is_quiet || link.cohort != kNone) continue;
    if (link.demand < kQuietBelow * link.capacity) {
      quieten(id);
    } else if (link.is_tight && link.load < kRoomyBelow * link.capacity) {
      set_tight(id, false);
    }
  }
  roomy_.clear();
}

}  // namespace astra::backends
