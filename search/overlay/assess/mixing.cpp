#include "search/overlay/assess/mixing.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "search/overlay/algebra.hpp"

namespace astra::search::overlay {
namespace {

/// The weights begin with each silo's own.
void set_metropolis(Silo silos, std::vector<MixingWeight>& weights) {
  std::vector<double> shares(silos);  // A silo's neighbours and itself.
  for (const MixingWeight& entry : weights) ++shares[entry.arc.dst];
  for (auto& [arc, weight] : weights) {
    weight = arc.src == arc.dst ? 1 : 1 / std::max(shares[arc.src], shares[arc.dst]);
    if (arc.src != arc.dst) weights[arc.dst].weight -= weight;
  }
}

/// At the largest product, a weight is 1 over the sum of a price for its sender and one for its
/// receiver. Newton's method finds those. Scaling rows and columns in turn would also balance the
/// weights, but takes the square of a cycle's length in steps, and starves silos on shared paths.
void set_balanced(Silo silos, std::vector<MixingWeight>& weights) {
  std::vector<double> prices(std::size_t{2} * silos);  // Those of senders, then of receivers.
  for (const MixingWeight& entry : weights) {
    prices[entry.arc.src] += 0.5;
    prices[silos + entry.arc.dst] += 0.5;
  }
  for (int step = 0; step < 500; ++step) {
    std::vector<double> excess(prices.size(), -1);
    // Only sums of prices matter, so one of them is held in place.
    std::vector<MatrixEntry> curvature{{0, 0, 1}};
    for (auto& [arc, weight] : weights) {
      const Silo from = arc.src;
      const Silo to = silos + arc.dst;
      weight = 1 / (prices[from] + prices[to]);
      excess[from] += weight;
      excess[to] += weight;
      const double bend = weight * weight;
      curvature.insert(curvature.end(),
                       {{from, from, bend}, {to, to, bend}, {from, to, bend}, {to, from, bend}});
    }
    if (std::ranges::all_of(excess, [](double sum) { return std::abs(sum) < 1e-11; })) return;
    const std::vector<double> change = solve_sparse(curvature, excess);
    double largest = 0;  // Of the shares by which the weights would change.
    for (const auto& [arc, weight] : weights) {
      largest = std::max(largest, weight * std::abs(change[arc.src] + change[silos + arc.dst]));
    }
    for (std::size_t at = 0; at < prices.size(); ++at) prices[at] += change[at] / (1 + largest);
  }
  throw std::logic_error{"the mixing weights do not balance"};
}

}  // namespace

std::vector<MixingWeight> mixing_weights(Silo silos, const Overlay& arcs) {
  std::vector<MixingWeight> weights;
  weights.reserve(silos + arcs.size());
  for (Silo silo = 0; silo < silos; ++silo) weights.push_back({{silo, silo}});
  for (const Arc arc : arcs) weights.push_back({arc});
  const bool symmetric = std::ranges::all_of(
      arcs, [&](Arc arc) { return std::ranges::binary_search(arcs, Arc{arc.dst, arc.src}); });
  (symmetric ? set_metropolis : set_balanced)(silos, weights);
  return weights;
}

std::vector<MixingWeight> mixing_weights(Silo silos, Star star) {
  std::vector<MixingWeight> weights;
  weights.reserve(std::size_t{2} * silos);
  for (Silo silo = 0; silo < silos; ++silo) weights.push_back({{silo, star.hub}, 1.0 / silos});
  for (Silo silo = 0; silo < silos; ++silo) {
    if (silo != star.hub) weights.push_back({{star.hub, silo}, 1});
  }
  return weights;
}

double mixing_rate(Silo silos, std::span<const MixingWeight> weights) {
  constexpr int kRounds = 16;
  std::vector<double> mixed(silos);
  const auto mix = [&](std::vector<double>& values, bool backward) {
    std::ranges::fill(mixed, 0);
    for (const auto& [arc, weight] : weights) {
      mixed[backward ? arc.src : arc.dst] += weight * values[backward ? arc.dst : arc.src];
    }
    const double mean = std::reduce(mixed.begin(), mixed.end()) / silos;
    std::ranges::transform(mixed, values.begin(), [&](double value) { return value - mean; });
  };
  const double squared_norm = top_eigenvalue(silos, [&](std::vector<double>& values) {
    for (int round = 0; round < 2 * kRounds; ++round) mix(values, round >= kRounds);
  });
  return std::pow(squared_norm, 0.5 / kRounds);
}

}  // namespace astra::search::overlay
