#include <benchmark/benchmark.h>

#include "search/overlay/study.hpp"

namespace astra::search::overlay {
namespace {

/// The paper's setting: a ResNet-18 between silos with 10 Gb/s access to a core of 1 Gb/s.
constexpr Conditions kPaperConditions{Bytes{5'620'215}, Time{25'400'000'000}};

/// Silos spread over a continent. In a backbone, each has links to the two nearest before it.
SiloNetwork spread_silos(Silo count, bool backbone) {
  Random random{1};
  std::vector<Site> sites(count);
  std::vector<CoreLink> links;
  for (Silo silo = 0; silo < count; ++silo) {
    const Coordinates place{25 + (25 * random.uniform()), -120 + (50 * random.uniform())};
    sites[silo].coordinates = place;
    std::vector<CoreLink> offers(silo);
    for (Silo other = 0; other < silo; ++other) {
      offers[other] = {{silo, other}, great_circle_km(place, *sites[other].coordinates)};
    }
    const auto nearest = offers.begin() + std::min(silo, 2U);
    std::ranges::partial_sort(offers, nearest, {}, &CoreLink::length);
    links.insert(links.end(), offers.begin(), nearest);
  }
  return backbone ? SiloNetwork{std::move(sites), links} : SiloNetwork{std::move(sites)};
}

/// All that the command does by default, but for its files. It runs on one thread.
void overlay_search_120(benchmark::State& state, bool backbone) {
  while (state.KeepRunning()) {
    const SiloNetwork network = spread_silos(120, backbone);
    const Study study = run_study(DelayModel{network, kPaperConditions}, {});
    state.counters["cycle_ms"] = 1e3 * study.chosen().formula.mean;
    state.counters["gap"] = study.optimality_gap().value_or(0);
  }
}

/// The same with --overlay: routes, cycle time, bound, simulation, mixing and training, for the
/// star as well. The overlay is a ring with a short cut at every fifth silo. A `scattered` one
/// takes the silos in any order, so that dozens of its arcs share a link.
void overlay_score_1000(benchmark::State& state, bool backbone, bool scattered) {
  constexpr Silo kSilos = 1000;
  std::vector<Silo> tour =
      christofides_tour(DelayModel{spread_silos(kSilos, backbone), kPaperConditions}.pair_delays());
  if (scattered) Random{1}.shuffle(tour);
  StudyRequest request{Design::given, ring_through(tour)};
  for (Silo at = 0; at < kSilos; at += 5)
    request.given.push_back({tour[at], tour[(at + 7) % kSilos]});
  std::ranges::sort(request.given);
  while (state.KeepRunning()) {
    const SiloNetwork network = spread_silos(kSilos, backbone);
    const Study study = run_study(DelayModel{network, kPaperConditions}, request);
    state.counters["cycle_ms"] = 1e3 * study.chosen().formula.mean;
  }
}

BENCHMARK_CAPTURE(overlay_search_120, all_linked, false)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(overlay_search_120, backbone, true)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(overlay_score_1000, all_linked, false, false)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(overlay_score_1000, backbone, true, false)->Unit(benchmark::kSecond);
BENCHMARK_CAPTURE(overlay_score_1000, scattered, true, true)->Unit(benchmark::kSecond);

}  // namespace
}  // namespace astra::search::overlay
