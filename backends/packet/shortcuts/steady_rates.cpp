#include "backends/packet/shortcuts/steady_rates.hpp"

#include <algorithm>
#include <cmath>
#include <map>

namespace astra::backends {
namespace {

bool has_drifted(double earlier, double later, double limit) {
  return std::abs(later - earlier) > limit * (earlier + later) / 2;
}

}  // namespace

std::optional<std::vector<double>> steady_rates(std::span<const double> earlier,
                                                std::span<const double> later) {
  constexpr double kMostDrift = 0.004;
  std::vector<double> rates;
  for (std::size_t flow = 0; flow < later.size(); ++flow) {
    if (has_drifted(earlier[flow], later[flow], kMostDrift)) return std::nullopt;
    rates.push_back((earlier[flow] + later[flow]) / 2);
  }
  return rates;
}

std::optional<std::vector<double>> wandering_rates(std::span<const double> earlier,
                                                   std::span<const double> later,
                                                   std::span<const std::uint64_t> kinds,
                                                   double stretch) {
  constexpr double kMostDrift = 0.01;
  // A lead that outlasts a period may be no luck, and too few flows cannot tell.
  constexpr double kMostCorrelation = 0.45;
  constexpr std::size_t kLeastFreedom = 24;
  struct Sums {
    double earlier = 0;
    double later = 0;
    double flows = 0;
  };
  std::map<std::uint64_t, Sums> by_kind;
  for (std::size_t flow = 0; flow < kinds.size(); ++flow) {
    Sums& sums = by_kind[kinds[flow]];
    sums = {.earlier = sums.earlier + earlier[flow],
            .later = sums.later + later[flow],
            .flows = sums.flows + 1};
  }
  if (kinds.size() - by_kind.size() < kLeastFreedom) return std::nullopt;

  std::vector<double> rates;
  double covariance = 0;
  double variance = 0;
  const double luck_kept = std::min(std::sqrt(1 / stretch), 1.0);
  for (std::size_t flow = 0; flow < kinds.size(); ++flow) {
    const Sums& sums = by_kind[kinds[flow]];
    if (has_drifted(sums.earlier, sums.later, kMostDrift)) return std::nullopt;
    const double first_lead = (earlier[flow] * sums.flows / sums.earlier) - 1;
    const double second_lead = (later[flow] * sums.flows / sums.later) - 1;
    covariance += first_lead * second_lead;
    variance += ((first_lead * first_lead) + (second_lead * second_lead)) / 2;
    rates.push_back((sums.earlier + sums.later) / (2 * sums.flows) *
                    (1 + (luck_kept * (first_lead + second_lead) / 2)));
  }
  if (covariance > kMostCorrelation * variance) return std::nullopt;
  return rates;
}

}  // namespace astra::backends
