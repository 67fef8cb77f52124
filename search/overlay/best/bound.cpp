#include "search/overlay/best/bound.hpp"

#include <bit>

#include "search/overlay/best/assignment.hpp"
#include "search/overlay/best/tour_bound.hpp"

// An overlay is a ring, or it branches. If it branches, each of its arcs lies on a simple cycle,
// and each such cycle has a silo that sends to two.

namespace astra::search::overlay {
namespace {

constexpr double kBoundRounding = 1e-12;  ///< Keeps a bound true where sums round differently.

/// The least that any arc's delay rises when its sender has a second arc.
double branching_cost(const DelayModel& model) {
  double least = kForbidden;
  for (const Arc pair : all_pairs(model.size())) {
    least = std::min({least, model.transfer(pair, 2, 1) - model.transfer(pair),
                      model.transfer(pair, 1, 2) - model.transfer(pair)});
  }
  return least;
}

/// For each set of silos, as bits: the weight of the lightest cycle through just those.
std::vector<double> lightest_cycles(const Matrix& weights) {
  const Silo silos = weights.side();
  std::vector<double> cycles(std::size_t{1} << silos, kForbidden);
  // By set and last silo: the lightest path through the set from its lowest silo.
  std::vector<double> paths(cycles.size() * silos, kForbidden);
  const auto path = [&](std::size_t set, Silo last) -> double& {
    return paths[(set * silos) + last];
  };
  for (std::uint32_t set = 1; set < cycles.size(); ++set) {
    const Silo first = std::countr_zero(set);
    if (std::has_single_bit(set)) path(set, first) = 0;
    for (std::uint32_t lasts = set & (set - 1); lasts != 0; lasts &= lasts - 1) {
      const Silo last = std::countr_zero(lasts);
      const std::uint32_t rest = set ^ (1U << last);
      double least = kForbidden;
      for (std::uint32_t befores = rest; befores != 0; befores &= befores - 1) {
        const Silo before = std::countr_zero(befores);
        least = std::min(least, path(rest, before) + weights[before][last]);
      }
      path(set, last) = least;
      cycles[set] = std::min(cycles[set], least + weights[last][first]);
    }
  }
  return cycles;
}

/// A lower bound for branching overlays: the least cycle mean at which cycles can join all silos.
double joining_mean(Silo silos, const std::vector<double>& cycles, double branching) {
  Matrix together{silos, kForbidden};  // The least mean of a cycle through both of a pair.
  for (std::uint32_t set = 1; set < cycles.size(); ++set) {
    const double mean = (cycles[set] + branching) / std::popcount(set);
    const Silo first = std::countr_zero(set);
    // Pairs with the first silo are enough to join the set.
    for (std::uint32_t others = set & (set - 1); others != 0; others &= others - 1) {
      const Silo other = std::countr_zero(others);
      together[first][other] = together[other][first] = std::min(together[first][other], mean);
    }
  }
  return widest_cut(together);
}

/// A cheaper lower bound for branching overlays. Some cycle crosses the widest cut twice, and its
/// other arcs each leave a different silo.
double crossing_mean(const Matrix& weights, double branching) {
  const Silo silos = weights.side();
  std::vector<double> lightest(silos, kForbidden);
  for (const auto [first, second] : all_pairs(silos)) {
    lightest[first] = std::min(lightest[first], weights[first][second]);
    lightest[second] = std::min(lightest[second], weights[first][second]);
  }
  std::ranges::sort(lightest);
  double sum = (2 * widest_cut(weights)) + branching;
  double least = sum / 2;
  for (Silo length = 3; length <= silos; ++length) {
    sum += lightest[length - 3];
    least = std::min(least, sum / length);
  }
  return least;
}

/// Narrows `arcs` to those that a branching overlay with this cycle time could have, and says
/// whether they still connect the silos. An arc's cycle, with every other silo left to itself, is
/// an assignment, and with `time` taken off each arc it must cost no more than -`branching`.
bool narrow_arcs(const Matrix& weights, double branching, double time, Overlay& arcs) {
  const Silo silos = weights.side();
  const double most = (kBoundRounding * silos * time) - branching;
  for (std::size_t dropped = 1; dropped > 0;) {
    Matrix costs{silos, kForbidden};
    for (Silo silo = 0; silo < silos; ++silo) costs[silo][silo] = 0;
    for (const auto [src, dst] : arcs) costs[src][dst] = weights[src][dst] - time;
    const Matrix cheapest = cheapest_assignments(costs);
    dropped = std::erase_if(arcs, [&](Arc arc) { return cheapest[arc.src][arc.dst] > most; });
    if (find_unreachable(silos, arcs)) return false;
  }
  return true;
}

/// A lower bound on the cycle time of branching overlays. The search for it stops at `enough`.
double branching_bound(const Matrix& weights, double branching, double enough,
                       BoundMethods methods) {
  const Silo silos = weights.side();
  if (silos <= methods.subsets) return joining_mean(silos, lightest_cycles(weights), branching);
  double too_short = crossing_mean(weights, branching);
  if (too_short >= enough || silos > methods.assignments) return too_short;
  Overlay arcs = both_ways(all_pairs(silos));
  if (!narrow_arcs(weights, branching, enough, arcs)) return enough;
  while (enough - too_short > 2e-4 * enough) {
    const double time = (too_short + enough) / 2;
    if (Overlay fewer = arcs; narrow_arcs(weights, branching, time, fewer)) {
      arcs = std::move(fewer);
      enough = time;
    } else {
      too_short = time;
    }
  }
  return too_short;
}

}  // namespace

double lower_bound(const DelayModel& model, BoundMethods methods) {
  const Matrix weights = model.pair_delays();
  const Silo silos = model.size();
  const double ring =
      (silos <= methods.subsets ? lightest_cycles(weights).back() : tour_bound(weights)) / silos;
  const double any = std::min(ring, branching_bound(weights, branching_cost(model), ring, methods));
  return std::max(any, model.longest_compute()) * (1 - kBoundRounding);
}

bool only_rings_reach(const DelayModel& model, double time) {
  return branching_bound(model.pair_delays(), branching_cost(model), time, {}) >= time;
}

}  // namespace astra::search::overlay
