#include "search/overlay/assess/mixing.hpp"

#include <cmath>
#include <numeric>
#include <stdexcept>

#include "search/overlay/algebra.hpp"

namespace astra::search::overlay {
namespace {

/// Sets Metropolis weights. The first entries of `weights` are the silos' own shares.
void set_metropolis(Silo silos, std::vector<MixingWeight>& weights) {
  std::vector<double> shares(silos);  // A silo's neighbours and itself.
  for (const MixingWeight& entry : weights) ++shares[entry.arc.dst];
  for (auto& [arc, weight] : weights) {
    weight = arc.src == arc.dst ? 1 : 1 / std::max(shares[arc.src], shares[arc.dst]);
    if (arc.src != arc.dst) weights[arc.dst].weight -= weight;
  }
}

/// Sets the doubly stochastic weights with the largest product. Each is 1 over the sum of two dual
/// variables, its sender's and its receiver's, which Newton's method finds. Sinkhorn's scaling
/// would also balance the weights, but takes the square of a cycle's length in steps, and starves
/// silos on shared paths.
void set_balanced(Silo silos, std::vector<MixingWeight>& weights) {
  std::vector<double> duals(std::size_t{2} * silos);  // Those of senders, then of receivers.
  for (const MixingWeight& entry : weights) {
    duals[entry.arc.src] += 0.5;
    duals[silos + entry.arc.dst] += 0.5;
  }
  for (int step = 0; step < 500; ++step) {
    std::vector<double> excess(duals.size(), -1);
    // Only sums of duals matter, so one of them is held in place.
    std::vector<MatrixEntry> hessian{{.row = 0, .column = 0, .value = 1}};
    for (auto& [arc, weight] : weights) {
      const Silo from = arc.src;
      const Silo to = silos + arc.dst;
      weight = 1 / (duals[from] + duals[to]);
      excess[from] += weight;
      excess[to] += weight;
      const double second_derivative = weight * weight;
      hessian.insert(hessian.end(), {{from, from, second_derivative},
                                     {to, to, second_derivative},
                                     {from, to, second_derivative},
                                     {to, from, second_derivative}});
    }
    if (std::ranges::all_of(excess, [](double sum) { return std::abs(sum) < 1e-11; })) return;
    const std::vector<double> change = solve_sparse(hessian, excess);
    double largest = 0;  // The largest relative change of a weight.
    for (const auto& [arc, weight] : weights) {
      largest = std::max(largest, weight * std::abs(change[arc.src] + change[silos + arc.dst]));
    }
    for (std::size_t at = 0; at < duals.size(); ++at) duals[at] += change[at] / (1 + largest);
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
