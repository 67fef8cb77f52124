#include <cmath>
#include <numeric>
#include <utility>

#include "search/overlay/algebra.hpp"
#include "search/overlay/designs/design.hpp"

// MATCHA (Wang et al., 2019). L is the mean Laplacian of a round: the sum of each matching's
// Laplacian times its probability.

namespace astra::search::overlay {
namespace {

std::vector<std::vector<Arc>> colour_pairs(Silo silos, std::span<const Arc> pairs, bool complete) {
  if (!complete) return split_into_matchings(silos, pairs);
  // The general colouring takes the fourth power of the silos here, and finds no fewer colours.
  std::vector<std::vector<Arc>> matchings(silos);
  for (const Arc pair : pairs) matchings[(pair.src + pair.dst) % silos].push_back(pair);
  return matchings;
}

/// The eigenvalues and eigenvectors of L.
Spectrum mean_spectrum(Silo silos, const std::vector<Matching>& matchings) {
  Matrix laplacian{silos};
  for (const auto& [pairs, probability] : matchings) {
    for (const auto [first, second] : pairs) {
      laplacian[first][second] = laplacian[second][first] = -probability;
      laplacian[first][first] += probability;
      laplacian[second][second] += probability;
    }
  }
  return symmetric_spectrum(laplacian);
}

/// Projects the probabilities onto those that add up to no more than the budget.
void project_to_budget(std::vector<Matching>& matchings, double budget) {
  const auto lowered = [](const Matching& matching, double shift) {
    return std::clamp(matching.probability - shift, 0.0, 1.0);
  };
  double too_little = 0;
  double enough = 2;
  for (int halving = 0; halving < 50; ++halving) {
    const double shift = (too_little + enough) / 2;
    double sum = 0;
    for (const Matching& matching : matchings) sum += lowered(matching, shift);
    (sum > budget ? too_little : enough) = shift;
  }
  for (Matching& matching : matchings) matching.probability = lowered(matching, enough);
}

/// The gradient of the second eigenvalue of L by the probabilities. Eigenvalues within about
/// `smoothing` of the second count too, since raising one alone would soon make another the second.
std::vector<double> connectivity_gradient(const std::vector<Matching>& matchings,
                                          const Spectrum& spectrum, double smoothing) {
  std::vector<double> gradient(matchings.size());
  for (Silo mode = 1; mode < spectrum.values.size(); ++mode) {
    const double share = std::exp((spectrum.values[1] - spectrum.values[mode]) / smoothing);
    if (share < 1e-3) break;
    const double* vector = spectrum.vectors[mode];
    for (std::size_t at = 0; at < matchings.size(); ++at) {
      for (const auto [first, second] : matchings[at].pairs) {
        gradient[at] += share * std::pow(vector[first] - vector[second], 2);
      }
    }
  }
  return gradient;
}

/// Raises the second eigenvalue of L by projected gradient ascent.
void maximise_connectivity(Silo silos, std::vector<Matching>& matchings, double budget) {
  const auto steps = static_cast<int>(std::clamp(1e8 / std::pow(silos, 3), 12.0, 80.0));
  std::vector<Matching> trial = matchings;
  double best = 0;
  for (int step = 1; step <= steps; ++step) {
    const Spectrum spectrum = mean_spectrum(silos, trial);
    if (spectrum.values[1] > best) {
      best = spectrum.values[1];
      matchings = trial;
    }
    const double stride = 0.3 / std::sqrt(step);
    const std::vector<double> gradient = connectivity_gradient(trial, spectrum, best * stride / 4);
    const double length =
        std::sqrt(std::inner_product(gradient.begin(), gradient.end(), gradient.begin(), 0.0));
    for (std::size_t at = 0; at < trial.size(); ++at) {
      trial[at].probability += stride * gradient[at] / length;
    }
    project_to_budget(trial, budget);
  }
}

/// Adds `factor` times the product of the pairs' Laplacian and `from` to `to`.
void add_laplacian(std::span<const Arc> pairs, double factor, const std::vector<double>& from,
                   std::vector<double>& to) {
  for (const auto [first, second] : pairs) {
    const double flow = factor * (from[first] - from[second]);
    to[first] += flow;
    to[second] -= flow;
  }
}

/// The largest share of the squared disagreement that a round leaves on average, if each partner
/// has this weight: the top eigenvalue of (I - wL)^2 + 2 w^2 sum of p (1 - p) L_j, off the mean.
double squared_rate(Silo silos, const std::vector<Matching>& matchings, double weight) {
  return top_eigenvalue(silos, [&](std::vector<double>& vector) {
    const double mean = std::reduce(vector.begin(), vector.end()) / silos;
    for (double& value : vector) value -= mean;
    std::vector<double> once = vector;
    for (const auto& [pairs, p] : matchings) add_laplacian(pairs, -weight * p, vector, once);
    std::vector<double> twice = once;
    for (const auto& [pairs, p] : matchings) {
      add_laplacian(pairs, -weight * p, once, twice);
      add_laplacian(pairs, 2 * weight * weight * p * (1 - p), vector, twice);
    }
    vector = std::move(twice);
  });
}

/// The rate is convex in the weight, so a golden-section search finds its least.
void choose_pair_weight(Silo silos, Matcha& matcha) {
  constexpr double kGolden = 0.6180339887498949;
  const auto rate = [&](double weight) { return squared_rate(silos, matcha.matchings, weight); };
  // The best weight so far divides the range in the golden ratio, and lies nearer to `near`.
  double near = 0;
  double far = 1;
  double best = 1 - kGolden;
  double least = rate(best);
  for (int step = 0; step < 24; ++step) {
    const double weight = near + (kGolden * (far - near));
    if (const double tried = rate(weight); tried < least) {
      near = std::exchange(best, weight);
      least = tried;
    } else {
      far = std::exchange(near, weight);
    }
  }
  matcha.pair_weight = best;
  matcha.mixing_rate = std::sqrt(least);
}

}  // namespace

Matcha design_matcha(Silo silos, std::span<const Arc> pairs) {
  const bool complete = pairs.size() == std::size_t{silos} * (silos - 1) / 2;
  Matcha matcha;
  for (std::vector<Arc>& colour : colour_pairs(silos, pairs, complete)) {
    if (!colour.empty())
      matcha.matchings.push_back({.pairs = std::move(colour), .probability = 0.5});
  }
  // Where all pairs are alike, so are the matchings.
  if (!complete) {
    maximise_connectivity(silos, matcha.matchings, size32(matcha.matchings) / 2.0);
    std::erase_if(matcha.matchings, [](const Matching& one) { return one.probability == 0; });
  }
  choose_pair_weight(silos, matcha);
  return matcha;
}

}  // namespace astra::search::overlay
