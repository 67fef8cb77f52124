#include "backends/flow/arena.hpp"

#include <algorithm>
#include <utility>

namespace astra::backends {
namespace {

/// A small component has at most so many flows, and so many footprints have joined it.
constexpr std::size_t kMostInSmallComponent = 16;
/// On fewer loads a solve costs no more than a look-up. On more, one that is wasted costs too much.
constexpr std::size_t kFewestLoadsToRemember = 16;
constexpr std::size_t kMostLoadsToRemember = 2048;

}  // namespace

Arena::Arena(const Fabric& fabric, const DenseParts& dense, std::uint32_t part)
    : fabric_{fabric},
      parts_{dense},
      claim_of_footprint_{fabric.footprint_count()},
      claim_of_resource_{size32(fabric.resources())},
      small_{fabric},
      sparse_{fabric.resources()} {
  if (part != kNone) dense_.emplace(dense.parts[part]);
}

bool Arena::renew(std::uint32_t id) {
  met_alone_.clear();
  met_components_.clear();
  bool met_solver = false;
  std::uint32_t seen = kNone;
  for (const Load& load : fabric_.loads(claims_[id].footprint)) {
    const std::uint32_t last = std::exchange(claim_of_resource_[index_of(load.resource)], id);
    if (last == kNone || last == seen) continue;
    Claim& other = claims_[last];
    other.is_whole = false;
    if (other.transfer != kNone) {
      met_alone_.emplace_back(last, std::exchange(other.transfer, kNone));
    } else if (other.component != kNone) {
      if (std::ranges::count(met_components_, other.component) == 0) {
        met_components_.push_back(other.component);
      }
    } else if (other.has_met && !met_solver) {
      met_solver = dense_
                       ? dense_->may_be_used(parts_.places[index_of(claims_[id].footprint)].route)
                       : sparse_.is_used(load.resource);
      // The solver may yet be using another of this claim's resources.
      continue;
    }
    seen = last;
  }
  met_solver_ = met_solver;
  Claim& claim = claims_[id];
  claim.is_whole = !met_solver && met_alone_.empty() && met_components_.empty();
  claim.has_met = false;
  return claim.is_whole;
}

bool Arena::fits_small_component(std::uint32_t id) const {
  if (met_solver_ || dense_) return false;
  std::size_t claims = 1 + met_alone_.size();
  std::size_t flows = claims;
  std::size_t loads = fabric_.loads(claims_[id].footprint).size();
  for (const auto& [claim, transfer] : met_alone_) {
    loads += fabric_.loads(claims_[claim].footprint).size();
  }
  for (const std::uint32_t component : met_components_) {
    claims += joined_[component].claims.size();
    flows += small_.flow_count(component);
    loads += joined_[component].loads;
  }
  return std::max(claims, flows) <= kMostInSmallComponent && loads >= kFewestLoadsToRemember &&
         loads <= kMostLoadsToRemember;
}

void Arena::assign(std::uint32_t claim, std::uint32_t component) {
  claims_[claim].has_met = component == kNone;
  if (std::exchange(claims_[claim].component, component) == component || component == kNone) return;
  joined_[component].claims.push_back(claim);
  joined_[component].loads += fabric_.loads(claims_[claim].footprint).size();
}

void Arena::merge(std::uint32_t component, std::uint32_t into, Time now) {
  moving_.clear();
  small_.close(component, now, moving_);
  for (const Flow& flow : moving_) add(into, flow, now);
  JoinedClaims& joined = joined_[component];
  for (const std::uint32_t claim : joined.claims) {
    assign(claim, into);
    if (moving_.empty()) claims_[claim].has_met = false;
  }
  joined.claims.clear();
  joined.loads = 0;
}

std::uint32_t Arena::meet(std::uint32_t id, Time now, std::vector<std::uint32_t>& met) {
  std::uint32_t component = kNone;
  if (fits_small_component(id)) {
    component = met_components_.empty() ? small_.open() : met_components_.front();
    if (component == joined_.size()) joined_.emplace_back();
  }
  for (const std::uint32_t other : met_components_) {
    if (other != component) merge(other, component, now);
  }
  for (const auto& [claim, transfer] : met_alone_) {
    assign(claim, component);
    met.push_back(transfer);
  }
  assign(id, component);
  return component;
}

void Arena::add(std::uint32_t component, const Flow& flow, Time now) {
  if (component != kNone) {
    small_.add(component, flow, now);
  } else if (dense_) {
    dense_->add(parts_.places[index_of(flow.footprint)].route, flow.cap, flow.progress);
  } else {
    sparse_.add(fabric_.loads(flow.footprint), flow.cap, flow.progress);
  }
}

std::optional<Time> Arena::update(Time now) {
  small_.update(now, to_close_);
  for (const std::uint32_t component : to_close_) merge(component, kNone, now);
  to_close_.clear();
  if (dense_) {
    dense_->update(now);
    if (!dense_->empty()) return std::min(dense_->next_finish(), small_.next_finish());
  } else {
    sparse_.update(now);
    if (!sparse_.empty()) return std::min(sparse_.next_finish(), small_.next_finish());
  }
  return small_.empty() ? std::nullopt : std::optional{small_.next_finish()};
}

void Arena::end_due(Time now, std::vector<std::uint32_t>& tags) {
  small_.end_due(now, tags);
  if (dense_ && dense_->next_finish() == now) dense_->end_due(tags);
  if (!sparse_.empty() && sparse_.next_finish() == now) sparse_.end_due(tags);
}

std::vector<FlowInProgress> Arena::withdraw(Time now,
                                            const std::function<bool(std::uint32_t)>& is_chosen) {
  std::vector<FlowInProgress> taken =
      dense_ ? dense_->withdraw(now, is_chosen) : sparse_.withdraw(now, is_chosen);
  small_.withdraw(now, is_chosen, taken);
  return taken;
}

}  // namespace astra::backends
