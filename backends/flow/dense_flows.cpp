#include "backends/flow/dense_flows.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace astra::backends {

DenseFlows::DenseFlows(const DensePart& part) : part_{part}, steps_(part.links() + 2) {
  for (LinkRow* const row : {&weights_, &room_, &rising_, &moving_weights_}) {
    row->reset(part.links());
  }
}

void DenseFlows::add(std::uint32_t route, Bandwidth cap, const FlowInProgress& flow) {
  const std::uint32_t details = details_.acquire();
  details_[details] = {.cap = cap == Bandwidth{} ? kNoLimit : as_rate(cap),
                       .earliest = flow.earliest,
                       .tag = flow.tag};
  has_caps_ = has_caps_ || cap != Bandwidth{};
  newcomers_.push_back(
      {.goal = flow.bytes, .zones = part_.zones(route), .route = route, .details = details});
  used_ |= part_.zones(route);
}

std::uint32_t DenseFlows::open_cohort(Bottleneck bottleneck, Time now) {
  const std::uint32_t id = cohorts_.acquire();
  Cohort& cohort = cohorts_[id];
  cohort.zones = 0;
  cohort.meter.reset(now);
  cohort.bottleneck = bottleneck;
  cohort.first.goal = cohort.lowest_cap = kNoLimit;
  cohort.weights.reset(part_.links());
  return id;
}

void DenseFlows::drop_empty(std::vector<std::uint32_t>& cohorts) {
  std::erase_if(cohorts, [&](std::uint32_t id) {
    if (!cohorts_[id].flows.empty()) return false;
    cohorts_.release(id);
    return true;
  });
}

// Each stretch is noted at its two ends, and a running sum fills in what lies between.
void DenseFlows::weigh_moving() {
  Zones zones = 0;
  for (const Flow& flow : moving_) {
    zones |= flow.zones;
    for (const auto [first, end, weight] : part_.stretches(flow.route)) {
      steps_[first] += weight;
      steps_[end] -= weight;
    }
  }
  moving_zones_ = zones;
  moving_weights_.take_running_sums(steps_.data(), part_.span_of(zones));
}

void DenseFlows::take_out(Cohort& cohort, const auto& leaves) {
  moving_.clear();
  Flow* end = cohort.flows.data() + cohort.flows.size();
  Flow first{.goal = kNoLimit};
  Zones zones = 0;
  for (Flow* flow = cohort.flows.data(); flow != end;) {
    if (leaves(*flow)) {
      moving_.push_back(*flow);
      *flow = *--end;
      continue;
    }
    if (flow->goal < first.goal) [[unlikely]] {
      first = *flow;
    }
    zones |= flow++->zones;
  }
  cohort.flows.resize(cohort.flows.size() - moving_.size());
  weigh_moving();
  cohort.weights.add(-1, moving_weights_, part_.span_of(moving_zones_));
  cohort.zones = zones;
  cohort.first = first;
  cohort.is_stale = true;
  if (!has_caps_) return;
  cohort.lowest_cap = kNoLimit;
  for (const Flow& flow : cohort.flows) {
    cohort.lowest_cap = std::min(cohort.lowest_cap, details_[flow.details].cap);
  }
}

void DenseFlows::put_in(Cohort& cohort, double shift) {
  for (Flow& flow : moving_) {
    flow.goal += shift;
    if (flow.goal < cohort.first.goal) cohort.first = flow;
    if (has_caps_) cohort.lowest_cap = std::min(cohort.lowest_cap, details_[flow.details].cap);
  }
  cohort.flows.insert(cohort.flows.end(), moving_.begin(), moving_.end());
  cohort.zones |= moving_zones_;
  cohort.is_stale = true;
  cohort.weights.add(1, moving_weights_, part_.span_of(moving_zones_));
}

// A flow crosses the bottleneck of no slower cohort, so those keep their rates when it goes.
void DenseFlows::remove(Cohort& cohort, const auto& leaves) {
  changed_ |= cohort.zones;
  lowest_changed_ = std::min(lowest_changed_, cohort.meter.rate());
  take_out(cohort, leaves);
  weights_.add(-1, moving_weights_, part_.span_of(moving_zones_));
  for (const Flow& flow : moving_) details_.release(flow.details);
}

void DenseFlows::unsettle() {
  const double lowest = lowest_changed_ * (1 - kRateTolerance);
  Zones reached = changed_;
  for (Zones before = 0; std::exchange(before, reached) != reached;) {
    for (const std::uint32_t id : live_) {
      const Cohort& cohort = cohorts_[id];
      const Zones zones = cohort.meter.rate() >= lowest ? cohort.zones : 0;
      reached |= (zones & reached) != 0 ? zones : 0;
    }
  }
  span_ = part_.span_of(reached);
  room_.copy(part_.capacities(), span_);
  rising_.copy(weights_, span_);
  const Zones spanned =
      (~Zones{0} << std::countr_zero(reached)) & (~Zones{0} >> std::countl_zero(reached));
  std::erase_if(live_, [&](std::uint32_t id) {
    const Cohort& cohort = cohorts_[id];
    if ((cohort.zones & spanned) == 0) return false;
    if ((cohort.zones & reached) == 0 || cohort.meter.rate() < lowest) {
      freeze(cohort.weights, cohort.meter.rate(), room_, rising_, 0, span_);
      return false;
    }
    // Cohorts of equal rates keep their order, so that no flow has to move between them.
    unsettled_.push_back(id);
    for (auto place = unsettled_.rbegin();
         place + 1 != unsettled_.rend() &&
         is_faster(cohorts_[place[1]].meter.rate(), cohort.meter.rate());
         ++place) {
      std::swap(place[0], place[1]);
    }
    return true;
  });
  std::ranges::reverse(unsettled_);
  for (const std::uint32_t id : live_) {
    const std::uint32_t link = cohorts_[id].bottleneck.link;
    if (link != kNone && rising_[link] < part_.negligible_weight()) room_.set(link, kNoLimit);
  }
  changed_ = 0;
  lowest_changed_ = kNoLimit;
}

// The bottleneck that came next in the last solve wins a tie.
DenseFlows::Bottleneck DenseFlows::next_bottleneck(bool is_in_doubt) const {
  Bottleneck next;
  if (const std::uint32_t link = cohorts_[unsettled_.back()].bottleneck.link; link != kNone) {
    next = {.link = link, .rate = room_[link] / rising_[link]};
  }
  for (std::size_t link = 2 * span_.first; is_in_doubt; ++link) {
    link = room_.next_below(next.rate * (1 - kRateTolerance), rising_, link, span_);
    if (link == 2 * span_.end) break;
    if (rising_[link] < part_.negligible_weight()) continue;
    next = {.link = static_cast<std::uint32_t>(link), .rate = room_[link] / rising_[link]};
  }
  if (!has_caps_) return next;
  for (const std::uint32_t id : unsettled_) {
    if (cohorts_[id].lowest_cap < next.rate) next = {.rate = cohorts_[id].lowest_cap};
  }
  return next;
}

void DenseFlows::gather(Bottleneck bottleneck, Time now) {
  const std::uint32_t link = bottleneck.link;
  const auto is_own = [&](std::uint32_t id) {
    const Bottleneck& known = cohorts_[id].bottleneck;
    return known.link == link && (link != kNone || known.rate == bottleneck.rate);
  };
  if (!is_own(unsettled_.back())) {
    if (const auto own = std::ranges::find_if(unsettled_, is_own); own == unsettled_.end()) {
      unsettled_.push_back(open_cohort(bottleneck, now));
    } else {
      std::rotate(own, own + 1, unsettled_.end());
    }
  }
  Cohort& cohort = cohorts_[unsettled_.back()];
  // Mostly the cohort already has all the weight that is left on its link.
  if (link != kNone && rising_[link] - cohort.weights[link] < part_.negligible_weight()) return;
  for (const std::uint32_t id : std::span{unsettled_}.first(unsettled_.size() - 1)) {
    Cohort& other = cohorts_[id];
    if (link != kNone && other.weights[link] > part_.negligible_weight()) {
      take_out(other, [crosses = part_.routes_across(link)](const Flow& flow) {
        return crosses[flow.route] != 0;
      });
    } else if (link == kNone && other.lowest_cap <= bottleneck.rate) {
      take_out(other,
               [&](const Flow& flow) { return details_[flow.details].cap <= bottleneck.rate; });
    } else {
      continue;
    }
    put_in(cohort, cohort.meter.reading(now) - other.meter.reading(now));
  }
  drop_empty(unsettled_);
}

// Bottlenecks mostly come in the order of the last solve. Each round checks that of the next one.
void DenseFlows::fill(Time now) {
  double rate = 0;
  for (bool is_in_doubt = true; !unsettled_.empty();) {
    const Bottleneck bottleneck = next_bottleneck(is_in_doubt);
    gather(bottleneck, now);
    Cohort& cohort = cohorts_[live_.emplace_back(unsettled_.back())];
    unsettled_.pop_back();
    // Rounding errors must not take the rate back down.
    rate = std::max(rate, bottleneck.rate);
    if (is_faster(rate, cohort.meter.rate()) || is_faster(cohort.meter.rate(), rate)) {
      cohort.meter.set_rate(now, rate);
      cohort.is_stale = true;
    }
    if (unsettled_.empty()) break;
    const std::uint32_t link = cohorts_[unsettled_.back()].bottleneck.link;
    const double next_rate = link == kNone
                                 ? 0
                                 : (room_[link] - (cohort.meter.rate() * cohort.weights[link])) /
                                       (rising_[link] - cohort.weights[link]);
    if (bottleneck.link != kNone) room_.set(bottleneck.link, kNoLimit);
    is_in_doubt = freeze(cohort.weights, cohort.meter.rate(), room_, rising_,
                         next_rate * (1 - kRateTolerance), span_) ||
                  link == kNone;
  }
}

void DenseFlows::update(Time now) {
  if (!newcomers_.empty()) {
    moving_.swap(newcomers_);
    newcomers_.clear();
    weigh_moving();
    if (live_.empty()) weights_.reset(part_.links());
    weights_.add(1, moving_weights_, part_.span_of(moving_zones_));
    changed_ |= moving_zones_;
    lowest_changed_ = 0;
    // Newcomers wait in a cohort without a bottleneck, which comes last and which the others empty.
    Cohort& cohort = cohorts_[live_.emplace_back(open_cohort({}, now))];
    cohort.meter.set_rate(now, std::numeric_limits<float>::max());
    put_in(cohort, 0);
  }
  if (changed_ != 0) {
    unsettle();
    fill(now);
  }
  Time next_finish = Time::max();
  Zones used = 0;
  for (const std::uint32_t id : live_) {
    Cohort& cohort = cohorts_[id];
    if (cohort.is_stale) {
      cohort.is_stale = false;
      cohort.finish = std::max(
          {cohort.meter.time_of(cohort.first.goal), details_[cohort.first.details].earliest, now});
    }
    next_finish = std::min(next_finish, cohort.finish);
    used |= cohort.zones;
  }
  next_finish_ = next_finish;
  used_ = used;
}

void DenseFlows::end_due(std::vector<std::uint32_t>& tags) {
  const Time now = next_finish_;
  bool any_is_empty = false;
  for (const std::uint32_t id : live_) {
    Cohort& cohort = cohorts_[id];
    if (cohort.finish != now) continue;
    // This bound spares most flows the division that gives their time.
    const double bound = (std::max(cohort.meter.reading(now), cohort.first.goal) * (1 + 1e-9)) + 1;
    remove(cohort, [&, bound](const Flow& flow) {
      return flow.goal <= bound &&
             std::max(cohort.meter.time_of(flow.goal), details_[flow.details].earliest) <= now;
    });
    for (const Flow& flow : moving_) tags.push_back(details_[flow.details].tag);
    any_is_empty = any_is_empty || cohort.flows.empty();
  }
  if (any_is_empty) drop_empty(live_);
}

std::vector<FlowInProgress> DenseFlows::withdraw(
    Time now, const std::function<bool(std::uint32_t)>& is_chosen) {
  const auto leaves = [&](const Flow& flow) { return is_chosen(details_[flow.details].tag); };
  std::vector<FlowInProgress> taken;
  for (const std::uint32_t id : live_) {
    Cohort& cohort = cohorts_[id];
    if (std::ranges::none_of(cohort.flows, leaves)) continue;
    remove(cohort, leaves);
    for (const Flow& flow : moving_) {
      taken.push_back({.tag = details_[flow.details].tag,
                       .bytes = flow.goal - cohort.meter.reading(now),
                       .earliest = details_[flow.details].earliest});
    }
  }
  drop_empty(live_);
  return taken;
}

}  // namespace astra::backends
