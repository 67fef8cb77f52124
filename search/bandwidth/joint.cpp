#include "search/bandwidth/joint.hpp"

#include <algorithm>
#include <deque>
#include <limits>
#include <utility>

#include "search/bandwidth/refine.hpp"
#include "search/bandwidth/simulated/testbed.hpp"
#include "search/bandwidth/solver/solve.hpp"
#include "simulation/analysis/stall.hpp"

namespace astra::search::bandwidth {
namespace {

/// The most sets of plans from which the search goes on. It usually meets two or three.
constexpr std::size_t kMostSetsOfPlans = 6;

double simulated_time(const Study& study, const Split& split, Warnings& warnings) {
  double sum = 0;
  for (const Demand& demand : study.demands) {
    sum += demand.weight * to_nanoseconds(demand.testbed->time_at(split, warnings));
  }
  return sum;
}

SplitTimer timer_of(const Study& study) {
  return [&study](const Split& split) {
    Warnings repeated;
    try {
      return simulated_time(study, split, repeated);
    } catch (const simulation::OrderError&) {
      return std::numeric_limits<double>::infinity();  // At this split the ranks stall.
    }
  };
}

SearchLimits limits_of(const Study& study) {
  const bool high = study.effort == Effort::high;
  return {.most_trials = std::size_t{high ? 200U : 30U} * study.problem.size(),
          .finest_step = high ? 0.001 : 0.02,
          .random_moves = high ? std::size_t{2} * study.problem.size() : 0,
          .seed = study.settings.seed,
          .threads = study.settings.threads};
}

bool is_better(const Design& one, const Design& other) {
  return std::pair{!one.allowed, one.score()} < std::pair{!other.allowed, other.score()};
}

bool has_same_plans(const Study& one, const Study& other) {
  return std::ranges::equal(one.demands, other.demands, [](const auto& first, const auto& second) {
    return !first.has_open_plan ||
           first.testbed->model()->resolved.plan == second.testbed->model()->resolved.plan;
  });
}

/// One set of plans, and the best split that is known for it.
struct Contender {
  Formulation formulation;
  Design best;
  Warnings warnings;
};

/// Alternates between refining the split for some plans and searching the plans for a split.
class JointSearch {
 public:
  JointSearch(const Formulation& first, const OnProgress& progress)
      : first_{first}, progress_{progress} {}

  JointOptimum run(std::span<const Split> seeds) {
    found_.seeds = enter(first_, seeds);
    for (Design& seed : found_.seeds) {
      if (seed.split == first_.study->given) continue;  // The first plans were found for it.
      const std::optional<Design> own = with_own_plans(seed.split);
      if (own && is_better(*own, seed)) seed = *own;
    }
    // The list grows as it is walked.
    for (std::size_t at = 0; at < contenders_.size() && at < kMostSetsOfPlans; ++at) {
      static_cast<void>(with_own_plans(Split{contenders_[at].best.split}));
    }
    const Contender& winner = *std::ranges::min_element(contenders_, is_better, &Contender::best);
    found_.best = flattened(winner);
    found_.optimum = winner.formulation.optimum;
    found_.gap = winner.formulation.gap;
    found_.first_optimum = contenders_.front().formulation.optimum;
    found_.warnings = winner.warnings;
    return std::move(found_);
  }

 private:
  Design design_of(const Formulation& formulation, const Refinement& refined) {
    found_.simulations += refined.trials * formulation.study->demands.size();
    Design design = formulation.design_at(refined.best.split);
    design.simulated_ns = refined.best.nanoseconds;
    return design;
  }

  /// Adds a contender, refined from the best of its optimum and the `starts`. Returns the starts
  /// with their simulated times.
  std::vector<Design> enter(Formulation formulation, std::span<const Split> starts) {
    const Study& study = *formulation.study;
    std::vector designs{formulation.optimum};
    for (const Split& split : starts) designs.push_back(formulation.design_at(split));
    std::vector<Warnings> heard(designs.size());
    parallel_for(designs.size(), study.settings.threads, [&](std::size_t index) {
      designs[index].simulated_ns = simulated_time(study, designs[index].split, heard[index]);
    });
    found_.simulations += designs.size() * study.demands.size();
    formulation.optimum = designs.front();

    const Design& start = *std::ranges::min_element(designs, is_better);
    Design best =
        design_of(formulation, refine(formulation.problem,
                                      {.split = start.split, .nanoseconds = start.nanoseconds()},
                                      timer_of(study), limits_of(study), progress_));
    contenders_.push_back({.formulation = std::move(formulation),
                           .best = std::move(best),
                           .warnings = std::move(heard.front())});
    designs.erase(designs.begin());
    return designs;
  }

  /// The design at this split with the best plans for it. Nothing if no plan may change, if the
  /// split has been searched before, or if the constraints leave those plans no optimum.
  std::optional<Design> with_own_plans(const Split& split) {
    if (std::ranges::none_of(first_.study->demands, &Demand::has_open_plan) ||
        std::ranges::count(searched_, split) > 0) {
      return std::nullopt;
    }
    searched_.push_back(split);
    ++found_.plan_searches;
    std::optional<Formulation> formulation;
    try {
      auto study = std::make_shared<const Study>(replanned(*first_.study, split));
      for (Contender& known : contenders_) {
        if (has_same_plans(*known.formulation.study, *study)) return retry(known, split);
      }
      formulation.emplace(std::move(study), first_.problem.constraints);
    } catch (const InputError&) {
      return std::nullopt;
    }
    return enter(std::move(*formulation), {&split, 1}).front();
  }

  Design retry(Contender& known, const Split& split) {
    if (split == known.best.split) return known.best;
    const double nanoseconds = timer_of(*known.formulation.study)(split);
    Design design = design_of(known.formulation,
                              {.best = {.split = split, .nanoseconds = nanoseconds}, .trials = 1});
    if (is_better(design, known.best)) known.best = design;
    return design;
  }

  Design flattened(const Contender& winner) {
    const Formulation& formulation = winner.formulation;
    const Study& study = *formulation.study;
    return design_of(formulation,
                     flatten(formulation.problem, {winner.best.split, winner.best.nanoseconds()},
                             timer_of(study), limits_of(study), progress_));
  }

  const Formulation& first_;
  const OnProgress& progress_;
  std::deque<Contender> contenders_;
  std::vector<Split> searched_;
  JointOptimum found_;
};

}  // namespace

Formulation::Formulation(std::shared_ptr<const Study> source,
                         std::span<const Constraint> constraints)
    : study{std::move(source)}, problem{study->problem} {
  problem.constraints.assign(constraints.begin(), constraints.end());
  const Optimum solved = solve(problem);
  optimum = design_at(solved.split);
  gap = solved.gap;
}

Design Formulation::design_at(const Split& split) const {
  return {.study = study,
          .split = split,
          .formula_ns = problem.time.at(split),
          .dollars = problem.cost ? std::optional{problem.cost->at(split)} : std::nullopt,
          .allowed = problem.allows(split)};
}

JointOptimum optimize_jointly(const Formulation& first, std::span<const Split> seeds,
                              const OnProgress& progress) {
  return JointSearch{first, progress}.run(seeds);
}

}  // namespace astra::search::bandwidth
