#include "backends/flow/max_min.hpp"

#include <algorithm>
#include <limits>

namespace astra {
namespace {

/// Rates that differ by less than this share are equal.
constexpr double kRateTolerance = 1e-12;
constexpr double kUnbounded = std::numeric_limits<double>::infinity();

constexpr auto kLowestFirst = [](const auto& first, const auto& second) {
  return first.rate > second.rate;
};

bool is_faster(double rate, double other) { return rate > other * (1 + kRateTolerance); }

std::uint32_t take_slot(auto& records, std::vector<std::uint32_t>& free) {
  if (free.empty()) {
    records.emplace_back();
    return size32(records) - 1;
  }
  const std::uint32_t slot = free.back();
  free.pop_back();
  return slot;
}

/// The rate at which a link's rising flows would fill it.
double fair_share(const auto& link) {
  return link.rising_weight > 0 ? link.spare / link.rising_weight : kUnbounded;
}

}  // namespace

MaxMinSolver::MaxMinSolver(std::span<const Resource> resources)
    : resources_{resources}, link_of_{size32(resources)} {}

inline std::uint32_t MaxMinSolver::open_link(ResourceId resource) {
  std::uint32_t& id = link_of_[index_of(resource)];
  if (id == kNone) {
    id = take_slot(links_, free_links_);
    Link& link = links_[id];
    link.resource = resource;
    link.capacity = static_cast<double>(resources_[index_of(resource)].capacity.bytes_per_second);
    link.spare = link.capacity;
    link.weight = 0;
  }
  return id;
}

inline void MaxMinSolver::enlist(std::uint32_t flow) {
  states_[flow] = State::stopped;
  working_.push_back(flow);
}

std::uint32_t MaxMinSolver::add(std::span<const Load> loads, Bandwidth cap, std::uint32_t tag) {
  const std::uint32_t id = take_slot(flows_, free_flows_);
  if (id == states_.size()) states_.emplace_back();
  Flow& flow = flows_[id];
  flow.rate = 0;
  flow.reported = 0;
  flow.cap = cap == Bandwidth{} ? kUnbounded : static_cast<double>(cap.bytes_per_second);
  flow.tag = tag;
  flow.uses.clear();
  flow.uses.reserve(loads.size());
  for (const Load& load : loads) {
    if (load.weight == 0) continue;
    flow.uses.push_back({open_link(load.resource), load.weight});
    Link& link = links_[flow.uses.back().link];
    link.flows.push_back(id);
    link.weight += load.weight;
    ++link.count;
  }
  load_count_ += flow.uses.size();
  enlist(id);
  return id;
}

void MaxMinSolver::remove(std::uint32_t flow) {
  const double rate = flows_[flow].rate;
  for (const Use& use : flows_[flow].uses) {
    Link& link = links_[use.link];
    if (--link.count == 0) {
      link.flows.clear();
      link_of_[index_of(link.resource)] = kNone;
      free_links_.push_back(use.link);
      continue;
    }
    if (link.count + 1 == link.flows.size()) loosened_.push_back(use.link);
    link.spare += use.weight * rate;
    link.weight -= use.weight;
  }
  load_count_ -= flows_[flow].uses.size();
  if (states_[flow] != State::held) std::erase(working_, flow);
  states_[flow] = State::absent;
  removed_.push_back(flow);
}

std::span<const MaxMinSolver::Change> MaxMinSolver::solve() {
  forget_removed_flows();
  if (!repair()) {
    release_everything();
    fill();
  }
  changes_.clear();
  for (const std::uint32_t id : working_) {
    states_[id] = State::held;
    Flow& flow = flows_[id];
    if (is_faster(flow.rate, flow.reported) || is_faster(flow.reported, flow.rate)) {
      flow.reported = flow.rate;
      changes_.push_back({id, flow.tag, flow.rate});
    }
  }
  working_.clear();
  return changes_;
}

// One pass over a link's list drops any number of flows, and finds those that it held back.
void MaxMinSolver::forget_removed_flows() {
  for (const std::uint32_t link : loosened_) {
    std::erase_if(links_[link].flows,
                  [&](std::uint32_t id) { return states_[id] == State::absent; });
    for (const std::uint32_t id : links_[link].flows) {
      if (states_[id] == State::held && flows_[id].bottleneck == link) enlist(id);
    }
  }
  loosened_.clear();
  free_flows_.insert(free_flows_.end(), removed_.begin(), removed_.end());
  removed_.clear();
}

// Gives up when its work, counted in loads visited, nears that of refilling everything.
bool MaxMinSolver::repair() {
  const std::size_t budget = (load_count_ + flows_.size() + links_.size()) / 2;
  std::size_t work = 0;
  for (std::size_t filled = 0; filled < working_.size();) {
    filled = working_.size();
    // A round visits each of the set's loads three times, and a full refill visits a load once.
    for (const std::uint32_t id : working_) work += 3 * flows_[id].uses.size();
    if (work > budget) return false;
    work += release_working_set();
    if (work > budget) return false;
    fill();
    for (const std::uint32_t link : touched_) enlist_wronged_flows(link);
  }
  return true;
}

// Takes back what the working set holds. Gives the number of outside loads on its links.
std::size_t MaxMinSolver::release_working_set() {
  touched_.clear();
  for (const std::uint32_t id : working_) {
    states_[id] = State::rising;
    const double rate = flows_[id].rate;
    for (const Use& use : flows_[id].uses) {
      Link& link = links_[use.link];
      if (link.rising++ == 0) {
        touched_.push_back(use.link);
        link.rising_weight = 0;
      }
      link.rising_weight += use.weight;
      link.spare += use.weight * rate;
    }
  }
  std::size_t outside = 0;
  for (const std::uint32_t id : touched_) {
    Link& link = links_[id];
    link.working = link.rising;
    outside += link.count - link.working;
    if (link.working == link.count) link.spare = link.capacity;  // Sheds rounding errors.
  }
  return outside;
}

void MaxMinSolver::release_everything() {
  working_.resize(states_.size());
  std::size_t present = 0;
  for (std::uint32_t id = 0; id < states_.size(); ++id) {
    const bool is_present = states_[id] != State::absent;
    states_[id] = is_present ? State::rising : State::absent;
    working_[present] = id;
    present += is_present ? 1 : 0;
  }
  working_.resize(present);
  touched_.clear();
  for (std::uint32_t id = 0; id < links_.size(); ++id) {
    Link& link = links_[id];
    if (link.count == 0) continue;
    touched_.push_back(id);
    link.spare = link.capacity;
    link.rising_weight = link.weight;
    link.rising = link.count;
  }
}

inline void MaxMinSolver::stop(std::uint32_t flow, double rate, std::uint32_t bottleneck) {
  states_[flow] = State::stopped;
  flows_[flow].rate = rate;
  flows_[flow].bottleneck = bottleneck;
  for (const Use& use : flows_[flow].uses) {
    Link& link = links_[use.link];
    link.spare -= use.weight * rate;
    link.rising_weight -= use.weight;
    --link.rising;
  }
}

void MaxMinSolver::rebuild_ceilings() {
  std::erase_if(ceilings_, [&](const Ceiling& ceiling) {
    return ceiling.link == kNone ? states_[ceiling.flow] != State::rising
                                 : links_[ceiling.link].rising == 0;
  });
  for (Ceiling& ceiling : ceilings_) {
    if (ceiling.link != kNone) ceiling.rate = fair_share(links_[ceiling.link]);
  }
  std::ranges::make_heap(ceilings_, kLowestFirst);
}

// Progressive filling: all rising flows have one rate, which goes up from ceiling to ceiling.
void MaxMinSolver::fill() {
  ceilings_.clear();
  for (const std::uint32_t link : touched_) ceilings_.push_back({0, link, kNone});
  for (const std::uint32_t id : working_) {
    const Flow& flow = flows_[id];
    if (flow.cap < kUnbounded || flow.uses.empty()) ceilings_.push_back({flow.cap, kNone, id});
  }
  rebuild_ceilings();

  double rate = 0;
  std::size_t stale = 0;
  for (std::size_t rising = working_.size(); rising > 0;) {
    // One wide flow makes thousands of ceilings stale, and then a rebuild beats popping them.
    if (stale > 16 + (ceilings_.size() / 8)) {
      rebuild_ceilings();
      stale = 0;
    }
    std::ranges::pop_heap(ceilings_, kLowestFirst);
    const Ceiling ceiling = ceilings_.back();
    ceilings_.pop_back();
    if (ceiling.link == kNone) {
      if (states_[ceiling.flow] != State::rising) continue;
      rate = ceiling.rate;
      stop(ceiling.flow, rate, kNone);
      --rising;
      continue;
    }
    const Link& link = links_[ceiling.link];
    const double share = fair_share(link);
    if (link.rising == 0) {
      ++stale;
    } else if (!ceilings_.empty() && share > ceilings_.front().rate) {
      ++stale;
      ceilings_.push_back({share, ceiling.link, kNone});
      std::ranges::push_heap(ceilings_, kLowestFirst);
    } else {
      rate = std::max(rate, share);
      rising -= link.rising;
      for (const std::uint32_t id : link.flows) {
        if (states_[id] == State::rising) stop(id, rate, ceiling.link);
      }
    }
  }
}

// Finds the held flows on a link that are faster than a flow which it stopped, or whose bottleneck
// it was and no longer is.
void MaxMinSolver::enlist_wronged_flows(std::uint32_t link) {
  const Link& shared = links_[link];
  if (shared.working == shared.count) return;
  double fastest = 0;
  double stopped_here = kUnbounded;
  for (const std::uint32_t id : shared.flows) {
    if (states_[id] == State::held) continue;
    fastest = std::max(fastest, flows_[id].rate);
    if (flows_[id].bottleneck == link) stopped_here = std::min(stopped_here, flows_[id].rate);
  }
  const bool has_room = shared.spare > shared.capacity * kRateTolerance;
  for (const std::uint32_t id : shared.flows) {
    if (states_[id] != State::held) continue;
    const Flow& flow = flows_[id];
    if (is_faster(flow.rate, stopped_here) ||
        (flow.bottleneck == link && (has_room || is_faster(fastest, flow.rate)))) {
      enlist(id);
    }
  }
}

}  // namespace astra
