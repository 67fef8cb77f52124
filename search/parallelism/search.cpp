#include "search/parallelism/search.hpp"

#include <algorithm>
#include <condition_variable>
#include <exception>
#include <mutex>
#include <optional>
#include <stdexcept>

#include <fmt/core.h>

#include "search/parallelism/branches.hpp"
#include "search/parallelism/standings.hpp"
#include "simulation/simulate.hpp"

namespace astra::parallelism {
namespace {

/// So many refusals before any plan has run show a fault of the settings, and not of the plans.
constexpr std::size_t kMostRefusalsAtFirst = 32;

struct Refusal {
  Branch branch;
  std::exception_ptr error;
  std::string problem;
};

Trial simulate_plan(const Problem& problem, const Space& space, const Branch& leaf) {
  Settings settings = problem.settings;
  settings.warnings = {};
  std::optional<Training>& training = settings.jobs.front().training;
  (training ? *training : training.emplace()).plan = space.plan(leaf.choices);
  Result result = simulate(settings);
  const JobResult& job = result.jobs.front();
  if (!job.model) throw std::logic_error{"a model's step has no figures"};
  return {.choices = leaf.choices,
          .time = job.time(),
          .lower_bound = from_seconds(leaf.bound),
          .peak_memory = job.model->planned.resolved.memory.peak(),
          .last_rank = job.ranks[job.last_rank],
          .throughput = job.model->throughput,
          .run = job.model->run,
          .bottleneck = std::move(result.explanation.bottleneck.sentence),
          .warnings = std::move(result.warnings)};
}

/// Threads take the open branch with the lowest bound. Limits only fall, so whatever is within the
/// final ones is reached in any order of work, and nothing else is reported.
class Search {
 public:
  Search(const Problem& problem, const Space& space, Bytes usable_memory, std::uint32_t wanted,
         const OnProgress& progress)
      : problem_{problem},
        space_{space},
        usable_memory_{usable_memory},
        progress_{progress},
        standings_{wanted, space.splits().size() >= wanted} {
    open_.reserve(space.splits().size());
    for (const Split& split : space.splits()) open_.push_back({.choices = {split}});
    std::ranges::make_heap(open_, std::greater{});
  }

  void work() {
    Brancher brancher{problem_, space_, usable_memory_};
    std::unique_lock lock{guard_};
    while (const std::optional<Branch> branch = take(lock)) {
      ++busy_;
      try {
        advance(*branch, brancher, lock);
      } catch (const InputError& error) {
        if (!lock.owns_lock()) lock.lock();
        const std::string_view text = error.what();
        refusals_.push_back(
            {*branch, std::current_exception(), std::string{text.substr(0, text.find('\n'))}});
        if (standings_.trials().empty() && refusals_.size() >= kMostRefusalsAtFirst)
          stopped_ = true;
      } catch (...) {
        if (!lock.owns_lock()) lock.lock();
        stopped_ = true;
        changed_.notify_all();
        throw;
      }
      --busy_;
      changed_.notify_all();
    }
  }

  void report(Found& found) {
    std::erase_if(refusals_, [&](const Refusal& refusal) { return !is_live(refusal.branch); });
    std::ranges::sort(refusals_, {}, &Refusal::branch);
    if ((stopped_ || standings_.trials().empty()) && !refusals_.empty())
      std::rethrow_exception(refusals_[0].error);
    for (const Trial& trial : standings_.trials()) {
      if (standings_.admits(trial.choices.split, trial.lower_bound))
        found.contenders.push_back(trial);
    }
    for (const Trial* trial : standings_.leaders()) {
      found.best.emplace_back(space_.plan(trial->choices), *trial);
    }
    if (refusals_.empty()) return;
    found.warnings.add(
        fmt::format("some plans that might be among the best cannot be simulated and are left out, "
                    "such as {}: {}",
                    describe_plan(space_.plan(refusals_[0].branch.choices)), refusals_[0].problem));
  }

 private:
  [[nodiscard]] bool is_live(const Branch& branch) const {
    return standings_.admits(branch.choices.split, from_seconds(branch.bound));
  }

  std::optional<Branch> take(std::unique_lock<std::mutex>& lock) {
    for (;;) {
      changed_.wait(lock, [&] { return stopped_ || busy_ == 0 || !open_.empty(); });
      if (stopped_ || open_.empty()) return std::nullopt;
      std::ranges::pop_heap(open_, std::greater{});
      const Branch branch = open_.back();
      open_.pop_back();
      if (is_live(branch)) return branch;
    }
  }

  /// Works without the lock, and has it again on return.
  void advance(const Branch& branch, Brancher& brancher, std::unique_lock<std::mutex>& lock) {
    lock.unlock();
    if (branch.next != Branch::Step::simulate) {
      const std::vector<Branch> twigs = brancher.grow(branch);
      lock.lock();
      for (const Branch& twig : twigs) {
        if (!is_live(twig)) continue;
        open_.push_back(twig);
        std::ranges::push_heap(open_, std::greater{});
      }
      return;
    }
    Trial trial = simulate_plan(problem_, space_, branch);
    lock.lock();
    standings_.add(std::move(trial));
    std::erase_if(open_, [&](const Branch& other) { return !is_live(other); });
    std::ranges::make_heap(open_, std::greater{});
    const auto left = static_cast<std::size_t>(std::ranges::count_if(
        open_, [](const Branch& other) { return other.next >= Branch::Step::bound_links; }));
    const std::size_t done = standings_.trials().size();
    progress_("plans", done, done + left + (open_.empty() ? 0 : 1));
  }

  const Problem& problem_;
  const Space& space_;
  Bytes usable_memory_;
  const OnProgress& progress_;

  std::mutex guard_;
  std::condition_variable changed_;
  std::vector<Branch> open_;  ///< A heap, with the lowest bound on top.
  Standings standings_;
  std::vector<Refusal> refusals_;
  unsigned busy_ = 0;
  bool stopped_ = false;
};

[[noreturn]] void refuse_for_memory(const Problem& problem, const Space& space, Bytes usable) {
  Plan smallest;
  Bytes least{INT64_MAX};
  for (const Split& split : space.splits()) {
    for (const std::uint32_t vpp : space.vpps(split)) {
      const Plan plan = space.plan(space.thriftiest(split, vpp));
      const Bytes peak = memory_use(problem.model, plan, problem.machine.npu).peak();
      if (peak >= least) continue;
      least = peak;
      smallest = plan;
    }
  }
  throw InputError{
      {},
      fmt::format("no plan fits in {} of an NPU's {}; the smallest needs {}, with {}",
                  format_size(usable), format_size(problem.machine.npu.memory), format_size(least),
                  describe_plan(smallest)),
      least <= problem.machine.npu.memory
          ? "lower --memory-reserve, or use more NPUs"
          : "use more NPUs or a shorter --seq-len, or leave out the degrees that are given"};
}

}  // namespace

Found find_plans(const Settings& settings, const SearchOptions& options,
                 const OnProgress& progress) {
  const Problem problem = pose_problem(settings);
  const Space space{problem, options.hold_zero};

  const double usable =
      options.usable_memory * static_cast<double>(problem.machine.npu.memory.count);
  Found found{problem.model, problem.machine, Bytes{static_cast<std::int64_t>(usable)}};
  found.warnings = settings.warnings;
  if (problem.machine.npu.memory == Bytes{}) {
    found.warnings.add("the NPU's memory is not given, so every plan is taken to fit");
  }
  for (const Split& split : space.splits()) found.plans += space.plan_count(split);

  Search search{problem, space, found.usable_memory, options.wanted, progress};
  parallel_for(settings.threads, settings.threads, [&](std::size_t) { search.work(); });
  search.report(found);
  if (found.best.empty()) refuse_for_memory(problem, space, found.usable_memory);
  found.warnings.add(found.best.front().second.warnings);
  return found;
}

}  // namespace astra::parallelism
