#include "simulation/planning/plan_search.hpp"

#include <algorithm>
#include <exception>
#include <limits>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include <fmt/core.h>

#include "simulation/planning/frontier.hpp"
#include "simulation/planning/simulation_cost.hpp"

namespace astra::simulation::parallelism {
namespace {

/// So many refusals before any plan has run show a fault of the settings, and not of the plans.
constexpr std::size_t kMostRefusalsAtFirst = 32;
/// Simulations run side by side in batches, which grow with the search and not with the threads.
constexpr std::size_t kLargestBatch = 16;
/// After this share of its work, a search turns from proving bounds to finding plans.
constexpr double kShareForProof = 0.6;
/// The most of its work that a search spends on plain plans, if it has others too.
constexpr double kShareForPlainPlans = 0.6;
/// The share that a short search then spends on the others, whose bounds seldom rule them all out.
constexpr double kShortShareForOthers = 0.25;
/// The best split under 1F1B is often not the best under a schedule that fills the bubble.
constexpr std::uint32_t kLeastSplitsVaried = 4;
/// A plan that was not simulated is taken to be slower than its estimate by this factor.
constexpr double kUncertainty = 1.05;
/// The factor for an irregular plan that is many times too much work. Its estimate is much less
/// certain, and its simulation would keep a user waiting for minutes.
constexpr double kUncertaintyIfIrregular = 1.2;
/// About 100 days. A longer step is beyond a `Time`.
constexpr double kLongestStep = 9e6;

class TooMuchWork : public std::exception {};

struct Refusal {
  Branch branch;
  std::exception_ptr error;
  std::string problem;
};

/// How the simulation of one plan went. With neither a trial nor a refusal, it was abandoned.
struct Attempt {
  Branch leaf;
  double work = 0;
  double needed = 0;  ///< The work of the whole simulation, if it got far enough to know.
  std::optional<TriedPlan> trial;
  std::optional<Refusal> refusal;
};

/// Whether the branch is a single plan that has passed all the bounds.
bool is_leaf(const Branch& branch) { return branch.next >= Branch::Step::estimate_replica; }

Time as_time(double seconds) { return from_seconds(std::min(seconds, kLongestStep)); }

/// Must be called while the error is being handled.
Refusal refusal_of(const Branch& branch, const InputError& error) {
  return {
      .branch = branch, .error = std::current_exception(), .problem = std::string{error.problem()}};
}

class Search {
 public:
  Search(const Problem& problem, const Space& space, const SearchOptions& options,
         const PlanSimulator& simulator)
      : problem_{problem},
        space_{space},
        options_{options},
        simulator_{simulator},
        standings_{options.wanted, options.wanted > 1 && space.has_splits(options.wanted),
                   options.cutoff.value_or(Time::max())} {}

  /// Loose bounds would spend all the work on plans that only seem good. So the plain plans come
  /// first, then the other ways to run the best of their splits, and then all that is left.
  void run(const OnProgress& progress) {
    if (!space_.may_choose_schedule() && !space_.may_choose_to_offload_activations()) {
      use_space(space_);
      explore(roots_of(space_), options_.work_limit, progress);
      return;
    }
    const Space plain{problem_, true};
    use_space(plain);
    explore(roots_of(plain), kShareForPlainPlans * options_.work_limit, progress);
    close_open_branches();
    use_space(space_);
    brancher_->skip_plain_plans();
    double limit = options_.work_limit;
    if (options_.trusts_estimates) {
      limit = std::min(limit, meter_.spent() + (kShortShareForOthers * options_.work_limit));
    }
    explore(variants_of_best_splits(), (meter_.spent() + limit) / 2, progress);
    open_ = leaves_ = {};  // The last round comes to these again.
    explore(roots_of(space_), limit, progress);
  }

  SearchOutcome report() {
    std::erase_if(refusals_, [&](const Refusal& refusal) { return !may_lead(refusal.branch, 0); });
    std::ranges::sort(refusals_, {}, &Refusal::branch);
    SearchOutcome outcome{.tried = standings_.trials(), .work = meter_.spent()};
    for (const TriedPlan* trial : standings_.leaders()) outcome.best.push_back(*trial);
    close_open_branches();
    // A branch that was cut short may have been overtaken since.
    outcome.finished = std::ranges::none_of(
        cut_short_, [&](const Branch& branch) { return may_lead(branch, options_.tolerance); });
    outcome.lower_bound = as_time(least_unseen_);
    if (outcome.tried.empty()) {
      outcome.is_cut_off = options_.cutoff && !refuses_all() && least_unseen_ < kLongestStep;
      if (outcome.is_cut_off) return outcome;
      if (!refusals_.empty()) std::rethrow_exception(refusals_[0].error);
      outcome.smallest = brancher_->smallest();
      return outcome;
    }
    outcome.lower_bound = std::min(outcome.lower_bound, outcome.best.front().time);
    if (refusals_.empty()) return outcome;
    outcome.warnings.add(
        WarningCode::incomplete,
        fmt::format("some plans that might be among the best cannot be simulated and are omitted, "
                    "such as {}: {}",
                    workloads::describe_plan(space_.plan(refusals_[0].branch.choices)),
                    refusals_[0].problem));
    return outcome;
  }

 private:
  static std::vector<Branch> roots_of(const Space& space) {
    std::vector<Branch> roots;
    roots.reserve(space.shapes().size());
    for (const Choices& shape : space.shapes()) roots.push_back({.choices = shape});
    return roots;
  }

  /// The other ways to run the best splits so far, each with its micro-batch and order.
  [[nodiscard]] std::vector<Branch> variants_of_best_splits() const {
    std::vector<Branch> variants;
    std::set<Split> splits;
    for (const TriedPlan& trial : standings_.trials()) {
      const Choices& best = trial.choices;
      if (splits.size() == std::max(options_.wanted, kLeastSplitsVaried)) break;
      if (!splits.insert(best.split).second) continue;
      variants.push_back({.choices = {.split = best.split,
                                      .micro_batch = best.micro_batch,
                                      .recompute = space_.recomputations().front(),
                                      .data_outermost = best.data_outermost},
                          .next = Branch::Step::choose_recompute});
    }
    return variants;
  }

  void use_space(const Space& space) {
    brancher_.emplace(problem_, space, options_.memory_reserve, options_.tolerance == 0, meter_);
  }

  /// Searches until nothing is left of the `roots`, or the work has reached `limit`.
  void explore(const std::vector<Branch>& roots, double limit, const OnProgress& progress) {
    limit_ = limit;
    late_from_ = meter_.spent() + (kShareForProof * (limit - meter_.spent()));
    for (const Branch& root : roots) open_.push(root);
    while (!open_.empty() || !leaves_.empty()) {
      if (refuses_all() || (!needs_a_plan() && meter_.spent() >= limit_)) return;
      if (is_time_to_simulate()) {
        if (estimate_first_leaf()) continue;
        simulate_batch();
        const std::size_t done = standings_.trials().size();
        progress("plans", done, done + leaves_.size() + (open_.empty() ? 0 : 1));
      } else if (is_late()) {
        dive(open_.pop());
      } else {
        for (const Branch& child : grow(open_.pop())) keep(child);
      }
    }
  }

  void close_open_branches() {
    for (Frontier* left : {&open_, &leaves_, &abandoned_}) {
      left->erase_if([&](const Branch& branch) {
        if (is_worth_a_step(branch)) cut_short_.push_back(branch);
        least_unseen_ = std::min(least_unseen_, branch.bound);
        return true;
      });
    }
  }

  [[nodiscard]] bool needs_a_plan() const {
    return standings_.trials().empty() && !options_.cutoff;
  }
  [[nodiscard]] bool refuses_all() const {
    return standings_.trials().empty() && refusals_.size() >= kMostRefusalsAtFirst;
  }

  [[nodiscard]] bool may_lead(const Branch& branch, double tolerance) const {
    const bool is_uncertain =
        options_.trusts_estimates && branch.handicap == kUncertaintyIfIrregular;
    const Time bound = as_time(branch.bound * (is_uncertain ? branch.handicap : 1 + tolerance));
    // Until its DP is settled, a branch has plans of several splits.
    return branch.next <= Branch::Step::choose_replicas
               ? standings_.admits(bound)
               : standings_.admits(branch.choices.split, bound);
  }

  /// Whether the branch may still lead. A branch that is dropped still limits the search's lower
  /// bound.
  bool is_worth_a_step(const Branch& branch) {
    if (may_lead(branch, options_.tolerance)) return true;
    least_unseen_ = std::min(least_unseen_, branch.bound);
    return false;
  }

  [[nodiscard]] bool is_late() const { return meter_.spent() >= late_from_; }

  bool is_time_to_simulate() {
    if (leaves_.empty() || open_.empty()) return open_.empty();
    const double score = leaves_.score();
    return score <= open_.score() * (1 + options_.tolerance) ||
           (is_late() && standings_.admits(as_time(score * (1 + options_.tolerance))));
  }

  /// With estimates to fall back on, no single simulation is worth most of the work.
  [[nodiscard]] double most_work_a_plan() const { return options_.work_limit / 3; }

  /// Of two plans that seem alike, the one that is quicker to simulate can be confirmed.
  [[nodiscard]] double handicap_of(const Branch& branch) const {
    if (branch.next < Branch::Step::choose_recompute) return 1;
    const double work = likely_work(problem_, branch.choices);
    if (work > 2 * options_.work_limit && is_irregular(problem_, branch.choices)) {
      return kUncertaintyIfIrregular;
    }
    if (!options_.trusts_estimates) return 1;
    // A plan that takes more than the usual switches is tried only if it may gain the tolerance.
    const Choices& choices = branch.choices;
    const bool is_usual =
        !choices.recomputes_some_layers() && choices.shard_size == 0 && choices.offload == 0;
    return 1 + ((kUncertainty - 1) * std::min(work / most_work_a_plan(), 1.0)) +
           (is_usual ? 0 : 2 * options_.tolerance);
  }

  void keep(const Branch& branch) {
    if (!is_worth_a_step(branch)) return;
    (is_leaf(branch) ? leaves_ : open_).push(branch);
  }

  std::vector<Branch> grow(const Branch& branch) {
    if (!is_worth_a_step(branch)) return {};
    try {
      std::vector<Branch> children = brancher_->grow(branch);
      meter_.add(WorkMeter::kBranch, 1 + (children.size() / 4));
      for (Branch& child : children) child.handicap = handicap_of(child);
      if (!children.empty()) open_.learn(branch, children.front().estimate);
      return children;
    } catch (const InputError& error) {
      refusals_.push_back(refusal_of(branch, error));
      return {};
    }
  }

  /// Follows the child with the lowest score at each step, down to a single plan.
  void dive(Branch branch) {
    while (!is_leaf(branch)) {
      std::vector<Branch> children = grow(branch);
      if (children.empty()) return;
      // Of children that tie, one that has come further ends the dive sooner.
      std::ranges::sort(children, {}, [](const Branch& child) {
        return std::tuple{-child.estimate * child.handicap, child.next, child.choices};
      });
      branch = children.back();
      children.pop_back();
      for (const Branch& child : children) keep(child);
    }
    keep(branch);
  }

  /// Abandons a simulation as soon as it is known to be more than `allowed` work.
  void attempt(Attempt& attempt, double allowed) const {
    const workloads::Plan plan = space_.plan(attempt.leaf.choices);
    const double lowering = WorkMeter::kLoweredRank * plan.ranks();
    if (lowering > allowed) return;
    attempt.work = lowering;
    try {
      attempt.trial = simulator_(plan, [&](std::string_view, std::size_t, std::size_t tasks) {
        const double work = lowering + (WorkMeter::kSimulatedTask * static_cast<double>(tasks));
        attempt.needed = work;
        if (work > allowed) throw TooMuchWork{};
        attempt.work = std::max(attempt.work, work);
      });
    } catch (const TooMuchWork&) {
      attempt.trial.reset();
    } catch (const InputError& error) {
      attempt.refusal = refusal_of(attempt.leaf, error);
    }
  }

  /// A leaf gets its estimate only once it comes first, which most never do. Returns whether the
  /// first needed one, since another may then come first.
  bool estimate_first_leaf() {
    const Branch leaf = leaves_.pop();
    if (leaf.next == Branch::Step::simulate) {
      leaves_.push(leaf);
      return false;
    }
    for (const Branch& estimated : grow(leaf)) keep(estimated);
    return true;
  }

  void simulate_batch() {
    const std::size_t size =
        std::clamp<std::size_t>(standings_.trials().size() / 8, 1, kLargestBatch);
    std::vector<Attempt> batch;
    while (batch.size() < size && !leaves_.empty()) {
      if (estimate_first_leaf()) continue;
      const Branch leaf = leaves_.pop();
      if (is_worth_a_step(leaf) && attempted_.insert(leaf.choices).second) batch.push_back({leaf});
    }
    const bool must_finish = needs_a_plan() && !options_.trusts_estimates;
    const double left =
        must_finish ? std::numeric_limits<double>::infinity() : limit_ - meter_.spent();
    const double allowed = options_.trusts_estimates ? std::min(left, most_work_a_plan()) : left;
    parallel_for(batch.size(), problem_.settings.threads,
                 [&](std::size_t index) { attempt(batch[index], allowed); });
    for (Attempt& done : batch) record(std::move(done));
    for (Frontier* waiting : {&open_, &leaves_}) {
      meter_.add(WorkMeter::kRank, waiting->size());
      waiting->erase_if([&](const Branch& branch) { return !is_worth_a_step(branch); });
    }
  }

  void record(Attempt attempt) {
    const Branch& leaf = attempt.leaf;
    meter_.add(attempt.work);
    if (attempt.refusal) {
      refusals_.push_back(std::move(*attempt.refusal));
      return;
    }
    if (!attempt.trial) {
      abandoned_.push(leaf);
      if (!options_.trusts_estimates) return;
      // With equal speeds, only an irregular layout makes a run far longer than was guessed.
      const double guess = likely_work(problem_, leaf.choices);
      const bool hardly_folds =
          problem_.equal_speeds && attempt.needed > 2 * std::max(options_.work_limit, guess);
      const double uncertainty =
          hardly_folds ? kUncertaintyIfIrregular : std::max(kUncertainty, leaf.handicap);
      attempt.trial =
          TriedPlan{.time = as_time(uncertainty * optimism_ * leaf.estimate), .estimated = true};
    } else if (attempt.trial->time < best_simulated_ && leaf.estimate > 0) {
      best_simulated_ = attempt.trial->time;
      optimism_ = std::max(to_seconds(best_simulated_) / leaf.estimate, 1.0);
    }
    attempt.trial->choices = leaf.choices;
    attempt.trial->work = attempt.work;
    attempt.trial->lower_bound = as_time(leaf.bound);
    leaves_.learn(leaf, to_seconds(attempt.trial->time));
    standings_.add(std::move(*attempt.trial));
  }

  const Problem& problem_;
  const Space& space_;
  const SearchOptions& options_;
  const PlanSimulator& simulator_;
  WorkMeter meter_;
  std::optional<Brancher> brancher_;
  Standings standings_;
  Frontier open_;
  Frontier leaves_;  ///< Single plans, which wait for an estimate or a simulation.
  Frontier abandoned_;
  std::vector<Branch> cut_short_;
  std::set<Choices> attempted_;
  std::vector<Refusal> refusals_;
  double limit_ = 0;  ///< The limit on work by the end of this round.
  double late_from_ = 0;
  Time best_simulated_ = Time::max();
  double optimism_ = 1;                 ///< The best simulated plan's time over its estimate.
  double least_unseen_ = kLongestStep;  ///< The least bound of a branch that was dropped.
};

}  // namespace

SearchOutcome search_plans(const Problem& problem, const Space& space, const SearchOptions& options,
                           const PlanSimulator& simulator, const OnProgress& progress) {
  Search search{problem, space, options, simulator};
  search.run(progress);
  return search.report();
}

}  // namespace astra::simulation::parallelism
