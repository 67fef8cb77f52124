#include "search/overlay/best/search.hpp"

#include <cmath>
#include <tuple>

#include "search/overlay/best/bound.hpp"
#include "search/overlay/best/moves.hpp"
#include "search/overlay/best/tour.hpp"
#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay {
namespace {

/// How long a search goes on. It counts work and not time, so that a seed always gives the same
/// overlay.
struct SearchBudget {
  std::uint32_t runs = 0;
  std::uint32_t kicks = 0;  ///< The perturbations in each run's search for a ring.
  std::uint32_t moves = 0;  ///< The moves in each run's annealing.
};

SearchBudget budget_for(Effort effort, Silo silos) {
  const SearchBudget normal{.runs = 8,
                            .kicks = 10 * silos,
                            .moves = std::min({200 * silos * silos, 14'000 * silos, 2'000'000U})};
  if (effort == Effort::fast)
    return {.runs = 2, .kicks = normal.kicks / 2, .moves = normal.moves / 4};
  if (effort == Effort::high)
    return {.runs = 32, .kicks = 4 * normal.kicks, .moves = 4 * normal.moves};
  return normal;
}

/// Simulated annealing over strongly connected overlays.
///
/// Most moves leave the critical cycle alone, so the cycle time gives little to steer by. Each arc
/// therefore has a penalty too: a flat one, and its delay above the least that any pair has.
Overlay anneal(const DelayModel& model, const Neighbourhood& near, const Overlay& start,
               std::uint32_t moves, Random& random) {
  // Temperatures are shares of what one arc of the best overlay adds to its cycle's mean.
  constexpr double kFirstTemperature = 0.7;
  constexpr double kLastTemperature = 0.02;
  constexpr double kArcPenalty = 0.7;
  constexpr double kDelayPenalty = 0.04;
  constexpr std::uint32_t kMovesPerLimit = 100;

  double least_delay = near.weights[0][near.nearest[0][0]];
  for (Silo silo = 1; silo < near.size(); ++silo) {
    least_delay = std::min(least_delay, near.weights[silo][near.nearest[silo][0]]);
  }
  WorkingOverlay overlay{model, start};
  Moves mover{overlay, near, random};
  Overlay best = start;
  double best_time = overlay.cycle_time();
  double time = best_time;
  for (std::uint32_t done = 0; done < moves; done += kMovesPerLimit) {
    const double room = best_time - least_delay;
    if (room <= 1e-9 * best_time) break;
    const double temperature =
        kFirstTemperature * std::pow(kLastTemperature / kFirstTemperature, 1.0 * done / moves);
    const double limit = time - (temperature * room / near.size() * std::log(1 - random.uniform()));
    const double delay_penalty = kDelayPenalty / (temperature * room);
    for (std::uint32_t move = 0; move < kMovesPerLimit; ++move) {
      mover.propose();
      const auto [arcs, delay] = overlay.growth();
      const double penalty =
          (kArcPenalty * arcs) + (delay_penalty * (delay - (arcs * least_delay)));
      if (penalty <= 0 || random.uniform() < std::exp(-penalty)) {
        overlay.keep_if_within(limit);
      } else {
        overlay.drop();
      }
    }
    time = overlay.cycle_time();
    if (time < best_time * (1 - 1e-9)) {
      best_time = time;
      best = overlay.arcs();
    }
  }
  return best;
}

/// Sorts overlays by cycle time, and removes repeats. On a tie, fewer arcs come first, since they
/// load the network less.
void rank_overlays(const DelayModel& model, std::vector<Overlay>& overlays) {
  std::vector<std::tuple<double, std::size_t, Overlay>> ranked;
  ranked.reserve(overlays.size());
  for (const Overlay& arcs : overlays) {
    ranked.emplace_back(critical_cycle(model, arcs).mean, arcs.size(), arcs);
  }
  std::ranges::sort(ranked);
  overlays.clear();
  for (auto& [time, size, arcs] : ranked) {
    if (overlays.empty() || overlays.back() != arcs) overlays.push_back(std::move(arcs));
  }
}

}  // namespace

std::vector<Overlay> search_overlays(const DelayModel& model, std::vector<Overlay> known,
                                     const SearchOptions& options) {
  const SearchBudget budget = budget_for(options.effort, model.size());
  const Neighbourhood near{model.pair_delays()};
  const std::vector<Silo> first_tour = christofides_tour(near.weights);
  std::vector<Overlay> found(budget.runs);
  const auto run_all = [&](std::string_view work, std::size_t first_stream, const auto& run) {
    parallel_for(budget.runs, options.threads, options.progress, work, [&](std::size_t index) {
      Random random{options.seed, index_of(Stream::search) + first_stream + index};
      found[index] = run(found[index], random);
    });
    known.insert(known.end(), found.begin(), found.end());
    rank_overlays(model, known);
  };

  run_all("rings", 0, [&](const Overlay& /*nothing*/, Random& random) {
    return ring_through(improve_tour(near, first_tour, budget.kicks, random));
  });
  const double time = critical_cycle(model, known.front()).mean;
  if (time <= model.longest_compute() || only_rings_reach(model, time)) return known;
  run_all("annealing runs", budget.runs, [&](const Overlay& ring, Random& random) {
    return anneal(model, near, ring, budget.moves, random);
  });
  return known;
}

}  // namespace astra::search::overlay
