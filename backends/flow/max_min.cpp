#include "backends/flow/max_min.hpp"

#include <algorithm>
#include <limits>

#include "backends/flow/fluid.hpp"

namespace astra::backends {
namespace {

constexpr double kUnbounded = std::numeric_limits<double>::infinity();

}  // namespace

std::uint32_t MaxMinSolver::add(std::span<const Load> loads, Bandwidth cap) {
  return unplaced_.emplace_back(cohorts_.add_flow(loads, cap));
}

MaxMinSolver::Changes MaxMinSolver::solve() {
  changed_cohorts_.clear();
  moved_flows_.swap(unplaced_);
  unplaced_.clear();
  for (const std::uint32_t flow : moved_flows_) place(flow);
  queue_disturbed_links();

  double final_below = 0;
  while (!queue_.empty()) {
    const std::uint32_t link = queue_.pop();
    const std::uint32_t cohort = cohorts_.link(link).cohort;
    const double before = cohort == kNone ? kUnbounded : cohorts_.rate(cohort);
    // Rounding errors must not reopen what is final, or two links could trade a flow for ever.
    const double after = std::max(filling_rate(link), std::min(final_below, before));
    const double lower = std::min(before, after);
    if (lower == kUnbounded) continue;
    if (!queue_.empty() && is_faster(lower, queue_.next_time())) {
      queue_.set(link, lower);
      continue;
    }
    final_below = std::max(final_below, lower);
    fill(link, after);
    queue_disturbed_links();
  }
  cohorts_.relax_links();
  return {.flows = moved_flows_, .cohorts = changed_cohorts_};
}

// Any of the flow's links would do, since the solve corrects a wrong guess.
inline void MaxMinSolver::place(std::uint32_t flow) {
  std::uint32_t bottleneck = kNone;
  double lowest = kUnbounded;
  for (const Cohorts::Use& use : cohorts_.uses(flow)) {
    const Cohorts::Link& link = cohorts_.link(use.link);
    if (link.is_quiet) continue;
    double room = link.capacity - link.load;
    double rising = std::max(link.unplaced_weight, use.weight);
    if (link.cohort != kNone) {
      room += link.own_weight * cohorts_.rate(link.cohort);
      rising += link.own_weight;
    }
    if (room >= lowest * rising || link.capacity >= lowest * link.weight) continue;
    lowest = std::max(room / rising, link.capacity / link.weight);
    bottleneck = use.link;
  }
  if (cohorts_.link(bottleneck).cohort == kNone) {
    changed_cohorts_.push_back(cohorts_.open_cohort(bottleneck, lowest));
  }
  cohorts_.place_flow(flow, cohorts_.link(bottleneck).cohort);
}

inline void MaxMinSolver::queue_disturbed_links() {
  cohorts_.take_disturbed([&](std::uint32_t id, bool is_heavier) {
    const Cohorts::Link& link = cohorts_.link(id);
    double rate = 0;
    if (link.cohort != kNone) {
      rate = cohorts_.rate(link.cohort);
      if (is_heavier && link.load > link.capacity) {
        // The cohort could give up the whole excess; and no flow gets less than an even share.
        const double excess = (link.load - link.capacity) / link.own_weight;
        rate = std::min(rate, std::max(rate - excess, link.capacity / link.weight));
      }
    } else if (is_heavier && is_faster(link.load, link.capacity)) {
      rate = link.capacity / link.weight;
    } else {
      return;
    }
    queue_.lower(id, rate);
  });
}

// The rate at which the link is full, if its own cohort has that rate and no other flow has more.
// Unbounded if it has no cohort and is not overloaded.
inline double MaxMinSolver::filling_rate(std::uint32_t link_id) {
  const Cohorts::Link& link = cohorts_.link(link_id);
  if (!link.is_tight) return kUnbounded;
  double own = 0;
  double others = 0;
  double fastest = 0;
  for (const Cohorts::Tenant& tenant : link.tenants) {
    if (tenant.cohort == link.cohort) {
      own = tenant.weight;
      continue;
    }
    others += tenant.weight * cohorts_.rate(tenant.cohort);
    fastest = std::max(fastest, cohorts_.rate(tenant.cohort));
  }
  cohorts_.correct_load(link_id, others + (own > 0 ? own * cohorts_.rate(link.cohort) : 0));
  if (own == 0 && !is_faster(others, link.capacity)) return kUnbounded;
  double rate = own > 0 ? (link.capacity - others) / own : 0;
  if (!is_faster(fastest, rate)) return rate;

  // Newton's method, from below. The load is concave in the rate and piecewise linear, so it ends.
  for (rate = std::max(rate, 0.0);;) {
    double room = link.capacity;
    double rising = 0;
    for (const Cohorts::Tenant& tenant : link.tenants) {
      const double present = cohorts_.rate(tenant.cohort);
      const bool rises = tenant.cohort == link.cohort || present > rate;
      room -= rises ? 0 : tenant.weight * present;
      rising += rises ? tenant.weight : 0;
    }
    if (rising == 0 || room / rising <= rate) return rate;
    rate = room / rising;
  }
}

inline void MaxMinSolver::fill(std::uint32_t link_id, double rate) {
  const Cohorts::Link& link = cohorts_.link(link_id);
  faster_.clear();
  for (const Cohorts::Tenant& tenant : link.tenants) {
    if (tenant.cohort == link.cohort || !is_faster(cohorts_.rate(tenant.cohort), rate)) continue;
    if (link.cohort == kNone && cohorts_.is_whole(tenant)) {
      cohorts_.adopt(link_id, tenant);  // No flow has to move.
    } else {
      faster_.push_back(tenant.cohort);
    }
  }
  if (link.cohort == kNone) {
    if (faster_.empty()) return;
    changed_cohorts_.push_back(cohorts_.open_cohort(link_id, rate));
  }
  const double before = cohorts_.rate(link.cohort);
  if (is_faster(rate, before) || is_faster(before, rate)) {
    cohorts_.set_rate(link.cohort, rate);
    changed_cohorts_.push_back(link.cohort);
  }
  for (const std::uint32_t cohort : faster_) cohorts_.take_flows(link_id, cohort, moved_flows_);
  cohorts_.mark_settled(link_id);
}

}  // namespace astra::backends
