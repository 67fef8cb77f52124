#include "workloads/transformer/step/block/expert_loads.hpp"

#include <cmath>
#include <numeric>
#include <span>
#include <utility>

#include "astra_core/random.hpp"
#include "workloads/splits.hpp"

namespace astra::workloads {
namespace {

/// `Splits` are shares of a collective's size. This is the share of a load of 1.
constexpr double kSplitUnit = 1U << 20U;

double mean_load(std::span<const double> loads) {
  return std::accumulate(loads.begin(), loads.end(), 0.0) / static_cast<double>(loads.size());
}

bool is_padded(const Plan& plan) { return plan.pad_to_capacity && plan.expert_capacity > 0; }

/// What is left of an expert's load once tokens are dropped, or padding is added.
double within_capacity(const Plan& plan, double load) {
  if (is_padded(plan)) return plan.expert_capacity;
  return plan.expert_capacity > 0 ? std::min(load, plan.expert_capacity) : load;
}

/// The load of an expert that every token picks.
double most_expert_load(const Model& model) {
  return 1.0 * model.experts / model.experts_per_token;
}

/// The load of the first member of the expert group and that of each other one, before any skew.
std::pair<double, double> imbalanced_loads(const Model& model, const Plan& plan) {
  if (plan.ep == 1) return {1, 1};
  const double first =
      std::min({1 + plan.expert_imbalance, 1.0 * plan.ep, most_expert_load(model)});
  return {first, (plan.ep - first) / (plan.ep - 1)};
}

/// Scales the loads to a mean of 1, with none above `most`, which is at least 1.
void normalise_loads(std::vector<double>& loads, double most) {
  std::vector<double> sorted = loads;
  std::ranges::sort(sorted);
  std::vector<double> sums(sorted.size());
  std::partial_sum(sorted.begin(), sorted.end(), sums.begin());
  auto left = static_cast<double>(loads.size());
  std::size_t last = sorted.size() - 1;  // The largest load that stays under the limit.
  for (; last > 0 && sorted[last] * left > most * sums[last]; --last) left -= most;
  const double scale = sums[last] > 0 ? left / sums[last] : 0;
  for (double& load : loads) load = std::min(load * scale, most);
}

/// Each expert's popularity is log-normal, with `expert_skew` as its deviation over its mean.
std::vector<double> draw_member_loads(const Model& model, const Plan& plan, std::uint32_t layer) {
  const auto [first, others] = imbalanced_loads(model, plan);
  const double sigma = std::sqrt(2 * std::log(std::hypot(1.0, plan.expert_skew)));
  const std::uint32_t each = model.experts / plan.ep;
  Random random{plan.expert_seed, layer};
  std::vector<double> experts(model.experts);
  for (std::uint32_t expert = 0; expert < model.experts; ++expert) {
    experts[expert] = (expert < each ? first : others) * std::exp(sigma * random.normal());
  }
  normalise_loads(experts, most_expert_load(model));
  std::vector<double> members(plan.ep);
  for (std::uint32_t expert = 0; expert < model.experts; ++expert) {
    members[expert / each] += within_capacity(plan, experts[expert]) / each;
  }
  return members;
}

Bytes split_share(double load) { return Bytes{std::llround(load * kSplitUnit)}; }

/// Every member sends each other one a part that goes by the receiver's load.
RoutedTraffic traffic_to(std::span<const double> loads) {
  Splits::Member sender;
  for (const double load : loads) {
    sender.parts.push_back(split_share(load));
    sender.total = sender.total + sender.parts.back();
  }
  return {mean_load(loads),
          std::make_shared<const Splits>(Splits{std::vector(loads.size(), sender)})};
}

/// Every member returns its load in equal parts.
RoutedTraffic traffic_from(std::span<const double> loads) {
  Splits splits;
  for (const double load : loads) splits.members.push_back({split_share(load) * std::ssize(loads)});
  return {std::ranges::max(loads), std::make_shared<const Splits>(std::move(splits))};
}

}  // namespace

// A token takes experts in the order of their scores, and passes over those that would open one
// group too many. This follows the chance that none so far is in the place, by the groups that are
// open and by whether the place's own group is among them.
double places_reached(const Model& model, double places) {
  const bool is_limited = model.expert_groups_per_token > 0;
  const std::uint32_t most_open = is_limited ? model.expert_groups_per_token : 1;
  const double all = model.experts;
  const double group = is_limited ? all / model.expert_groups : all;
  const double place = all / places;
  const double own = std::max(place, group);  // The experts of the groups that the place is in.
  struct Chances {
    double own_closed = 0;
    double own_open = 0;
  };
  std::vector<Chances> missed(most_open + 2);
  missed[0].own_closed = 1;
  for (std::uint32_t drawn = 0; drawn < model.experts_per_token; ++drawn) {
    for (std::uint32_t open = most_open + 1; open-- > 0;) {
      const double known = (open * group) - drawn;
      const double pool = open < most_open ? all - drawn : known;
      const auto chance = [&](double experts) { return experts > 0 ? experts / pool : 0; };
      Chances& now = missed[open];
      if (open < most_open) {
        const double unopened = all - (open * group);
        missed[open + 1].own_closed += now.own_closed * chance(unopened - own);
        missed[open + 1].own_open +=
            (now.own_closed * chance(own - place)) + (now.own_open * chance(unopened));
      }
      now = {now.own_closed * chance(known), now.own_open * chance(known - place)};
    }
  }
  double reached = 1;
  for (const Chances& chances : missed) reached -= chances.own_closed + chances.own_open;
  return places * reached;
}

bool has_uneven_experts(const Model& model, const Plan& plan) {
  if (plan.ep == 1 || model.expert_layers() == 0 || is_padded(plan)) return false;
  const auto [first, others] = imbalanced_loads(model, plan);
  return plan.expert_skew > 0 || within_capacity(plan, first) != within_capacity(plan, others);
}

ExpertLoads::ExpertLoads(const Model& model, const Plan& plan)
    : node_size_{plan.expert_node_size()},
      forwards_{plan.expert_dispatch == ExpertDispatch::per_node && node_size_ < plan.ep} {
  if (model.expert_layers() == 0) {
    layers_.push_back({{1}});
    return;
  }
  // On one rank, a skew matters only through the tokens that are dropped.
  if (plan.expert_skew > 0 && !is_padded(plan) && (plan.ep > 1 || plan.expert_capacity > 0)) {
    is_drawn_ = true;
    variants_ = plan.ep;
    layers_.resize(model.layers + model.prediction_layers);
    for (std::uint32_t layer = 0; layer < layers_.size(); ++layer) {
      if (model.layer_kind(layer).feed_forward != FeedForward::experts) continue;
      layers_[layer].members = draw_member_loads(model, plan, layer);
    }
    return;
  }
  const auto [first, others] = imbalanced_loads(model, plan);
  variants_ = has_uneven_experts(model, plan) ? 2 : 1;
  layers_.push_back({{within_capacity(plan, first), within_capacity(plan, others)}});
}

ExpertShare ExpertLoads::busiest(std::uint32_t layer) const {
  const std::vector<double>& members = layers_[index_of_layer(layer)].members;
  const double most = std::ranges::max(members);
  // Under a plain imbalance the members share one size, and the busiest rank's sets the time.
  const RoutedTraffic even{is_drawn_ ? mean_load(members) : most};
  return {most, even, even, even, even};
}

ExpertShare ExpertLoads::share(std::uint32_t layer, std::uint32_t variant) {
  Layer& drawn = layers_[index_of_layer(layer)];
  if (is_drawn_ && variants_ > 1 && drawn.by_node.empty()) {
    // A token that is forwarded crosses to the rank on its own rail, whichever has its expert.
    std::vector<double> crossing = drawn.members;
    for (std::uint32_t first = 0; first < variants_; first += node_size_) {
      ExpertShare& node = drawn.by_node.emplace_back();
      if (!forwards_) continue;
      const auto loads = std::span<const double>{drawn.members}.subspan(first, node_size_);
      node.node_dispatch = traffic_to(loads);
      node.node_combine = traffic_from(loads);
      std::fill_n(crossing.begin() + first, node_size_, mean_load(loads));
    }
    const RoutedTraffic dispatch = traffic_to(crossing);
    const RoutedTraffic combine = traffic_from(crossing);
    for (ExpertShare& node : drawn.by_node) {
      node.dispatch = dispatch;
      node.combine = combine;
    }
  }
  ExpertShare share = drawn.by_node.empty() ? busiest(layer) : drawn.by_node[variant / node_size_];
  share.load = drawn.members[variant];
  return share;
}

}  // namespace astra::workloads
