#include "search/overlay/designs/design.hpp"

namespace astra::search::overlay {
namespace {

/// The round of a star. Its critical cycle is the hub and the silo with the longest round trip.
Cycle star_round(const DelayModel& model, Silo hub) {
  Cycle round{.mean = model.compute(hub), .silos = {hub}};
  for (Silo silo = 0; silo < model.size(); ++silo) {
    if (silo == hub) continue;
    const Arc down{hub, silo};
    const double leg = model.latency(down) + model.transfer(down, model.size() - 1, 1);
    const double time = model.compute(silo) + (2 * leg);
    if (time > round.mean) round = {.mean = time, .silos = {hub, silo}};
  }
  return round;
}

double mean_round(const DelayModel& model, const Matcha& matcha, std::uint64_t seed) {
  constexpr int kDraws = 1000;
  Random random{seed, index_of(Stream::matchings)};
  double sum = 0;
  for (int draw = 0; draw < kDraws; ++draw) {
    sum += std::max(model.longest_compute(), std::ranges::max(model.delays(matcha.draw(random))));
  }
  return sum / kDraws;
}

}  // namespace

std::vector<Arc> Matcha::draw(Random& random) const {
  std::vector<Arc> arcs;
  while (arcs.empty()) {
    for (const auto& [pairs, probability] : matchings) {
      if (random.uniform() >= probability) continue;
      arcs.insert(arcs.end(), pairs.begin(), pairs.end());
    }
  }
  const std::size_t count = arcs.size();
  arcs.resize(2 * count);
  for (std::size_t at = 0; at < count; ++at) arcs[count + at] = {arcs[at].dst, arcs[at].src};
  return arcs;
}

Overlay arcs_of(const Scheme& scheme, Silo silos) {
  if (const auto* arcs = std::get_if<Overlay>(&scheme)) return *arcs;
  std::vector<Arc> pairs;
  if (const auto* star = std::get_if<Star>(&scheme)) {
    for (Silo silo = 0; silo < silos; ++silo) {
      if (silo != star->hub) pairs.push_back({star->hub, silo});
    }
  } else {
    for (const Matching& matching : std::get<Matcha>(scheme).matchings) {
      pairs.insert(pairs.end(), matching.pairs.begin(), matching.pairs.end());
    }
  }
  return both_ways(pairs);
}

Cycle cycle_time(const DelayModel& model, const Scheme& scheme, std::uint64_t seed) {
  if (const auto* star = std::get_if<Star>(&scheme)) return star_round(model, star->hub);
  if (const auto* matcha = std::get_if<Matcha>(&scheme))
    return {.mean = mean_round(model, *matcha, seed)};
  return critical_cycle(model, std::get<Overlay>(scheme));
}

Star design_star(const DelayModel& model) {
  std::vector<double> rounds(model.size());
  for (Silo hub = 0; hub < model.size(); ++hub) rounds[hub] = star_round(model, hub).mean;
  return {.hub = static_cast<Silo>(std::ranges::min_element(rounds) - rounds.begin())};
}

}  // namespace astra::search::overlay
