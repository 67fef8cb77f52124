#include "search/overlay/study.hpp"

#include <atomic>
#include <cmath>

#include <fmt/core.h>

#include "search/overlay/assess/rounds.hpp"
#include "search/overlay/best/bound.hpp"

namespace astra::search::overlay {
namespace {

constexpr double kSameRound = 1e-9;

/// Makes a design that follows from the delays without a search. For any other it returns
/// `otherwise`.
Scheme redesign(const DelayModel& model, Design design, const Scheme& otherwise) {
  switch (design) {
    case Design::star:
      return design_star(model);
    case Design::mst:
      return design_mst(model);
    case Design::mbst:
      return design_mbst(model);
    case Design::ring:
      return ring_through(christofides_tour(model.pair_delays()));
    default:
      return otherwise;
  }
}

Scheme make_scheme(const DelayModel& model, Design design, const Overlay& given) {
  if (design == Design::matcha) return design_matcha(model.size(), all_pairs(model.size()));
  if (design == Design::matcha_plus) {
    return design_matcha(model.size(), model.network().linked_pairs());
  }
  return redesign(model, design, given);
}

/// The candidate or rival with the shortest simulated round. The rivals have been played already.
/// The star and MATCHA do not use all their arcs in every round, so they are no candidates, but one
/// of them may still be the fastest.
Scheme fastest_simulated(const DelayModel& model, const std::vector<Overlay>& candidates,
                         std::span<const Assessment> rivals, const StudyRequest& request) {
  std::vector<double> times(candidates.size());
  parallel_for(candidates.size(), request.search.threads, request.search.progress, "candidates",
               [&](std::size_t index) {
                 const Overlay& arcs = candidates[index];
                 const auto played = std::ranges::find_if(rivals, [&](const Assessment& rival) {
                   const auto* own = std::get_if<Overlay>(&rival.scheme);
                   return own != nullptr && *own == arcs;
                 });
                 times[index] = played != rivals.end()
                                    ? played->simulated_round
                                    : simulate_rounds(model, arcs, critical_cycle(model, arcs),
                                                      request.backend, request.search.seed);
               });
  // Of candidates that differ only by rounding, the first is the fastest by the formula.
  const double least = std::ranges::min(times);
  const auto fastest =
      std::ranges::find_if(times, [&](double time) { return time <= least * (1 + kSameRound); });
  const Assessment& rival = *std::ranges::min_element(rivals, {}, &Assessment::simulated_round);
  if (rival.simulated_round * (1 + kSameRound) < *fastest) return rival.scheme;
  return candidates[fastest - times.begin()];
}

Scheme find_best(const DelayModel& model, std::span<const Assessment> rivals,
                 const StudyRequest& request) {
  std::vector<Overlay> known;
  for (const Assessment& rival : rivals) {
    if (!rival.is_random()) known.push_back(arcs_of(rival.scheme, model.size()));
  }
  const std::vector<Overlay> candidates = search_overlays(model, std::move(known), request.search);
  if (request.ranking == Ranking::formula) return candidates.front();
  return fastest_simulated(model, candidates, rivals, request);
}

Assessment assess(const DelayModel& model, Design design, Scheme scheme,
                  const TrainingProblem& problem, const StudyRequest& request) {
  const std::uint64_t seed = request.search.seed;
  Assessment found{.design = design, .scheme = std::move(scheme)};
  found.formula = cycle_time(model, found.scheme, seed);
  found.simulated_round =
      simulate_rounds(model, found.scheme, found.formula, request.backend, seed);
  if (const auto* matcha = std::get_if<Matcha>(&found.scheme)) {
    found.mixing_rate = matcha->mixing_rate;
  } else if (const auto* star = std::get_if<Star>(&found.scheme)) {
    found.weights = mixing_weights(model.size(), *star);
  } else {
    found.weights = mixing_weights(model.size(), std::get<Overlay>(found.scheme));
    found.mixing_rate = mixing_rate(model.size(), found.weights);
  }
  found.training = problem.train(found.scheme, found.weights, model.conditions().local_steps,
                                 request.target_loss);
  return found;
}

/// The designs to assess that need no search, starting with the star.
std::vector<Design> plain_designs(Design asked) {
  if (asked == Design::star) return {asked};
  if (asked != Design::best) return {Design::star, asked};
  return {Design::star, Design::mst,    Design::mbst,
          Design::ring, Design::matcha, Design::matcha_plus};
}

}  // namespace

std::optional<double> Study::optimality_gap() const {
  if (chosen().is_random()) return std::nullopt;
  const double gap = (chosen().formula.mean / lower_bound) - 1;
  return gap < 1e-9 ? 0 : gap;
}

Study run_study(const DelayModel& model, const StudyRequest& request) {
  if (model.size() > kMaxDesignedSilos && request.design != Design::star &&
      request.design != Design::given) {
    throw InputError{{model.network().sites().front().where.file},
                     fmt::format("the network has {} silos, and overlays are designed for up to {}",
                                 format_count(model.size()), kMaxDesignedSilos),
                     "merge sites that lie close together, or score an overlay with --overlay"};
  }
  const TrainingProblem problem{model.size(), request.search.seed};
  const std::vector<Design> designs = plain_designs(request.design);
  Study study{.designs = std::vector<Assessment>(designs.size())};
  std::atomic<std::size_t> done = 0;
  parallel_for(designs.size() + 1, request.search.threads, [&](std::size_t index) {
    if (index == designs.size()) {
      study.lower_bound = lower_bound(model);
      return;
    }
    const Design design = designs[index];
    study.designs[index] =
        assess(model, design, make_scheme(model, design, request.given), problem, request);
    request.search.progress("designs", ++done, designs.size());
  });
  if (request.design == Design::best) {
    study.designs.push_back(
        assess(model, Design::best, find_best(model, study.designs, request), problem, request));
  }
  return study;
}

std::vector<AccessPoint> vary_access(const DelayModel& model, const Study& study,
                                     const SearchOptions& options) {
  constexpr auto kFactors = std::to_array({0.01, 0.03, 0.1, 0.3, 1.0, 3.0, 10.0});
  std::vector<AccessPoint> points(kFactors.size());
  parallel_for(points.size(), options.threads, options.progress, "access bandwidths",
               [&](std::size_t index) {
                 AccessPoint& point = points[index];
                 point.factor = kFactors[index];
                 const DelayModel changed = model.with_faster_access(point.factor);
                 std::vector<Overlay> known;
                 for (const Assessment& assessed : study.designs) {
                   Scheme scheme = redesign(changed, assessed.design, assessed.scheme);
                   if (!assessed.is_random()) known.push_back(arcs_of(scheme, model.size()));
                   if (assessed.design == Design::best && point.factor != 1) {
                     scheme = search_overlays(changed, known,
                                              {.effort = Effort::fast, .seed = options.seed})
                                  .front();
                   }
                   point.cycle_times.push_back(cycle_time(changed, scheme, options.seed).mean);
                 }
               });
  return points;
}

}  // namespace astra::search::overlay
