#include "collectives/synthesis/search/solve.hpp"

#include <algorithm>
#include <atomic>
#include <cmath>
#include <mutex>
#include <numeric>
#include <optional>

#include "collectives/synthesis/search/all_to_all.hpp"
#include "collectives/synthesis/search/reductions.hpp"
#include "collectives/synthesis/search/spread.hpp"

namespace astra::collectives::synthesis {
namespace {

/// Scoring by distance costs a sum for each member in each transfer. Up to here, that is no more
/// than the rest of a pass, or than a few times that where uneven links make it matter most.
constexpr std::uint32_t kMostLocalMembers = 128;
constexpr std::uint32_t kMostUnevenLocalMembers = 1024;
/// What a pass costs before it has placed anything, in transfers.
constexpr double kPassOverhead = 1500;
/// A pass of up to this many transfers of work is made at any effort, if it may close a gap.
constexpr double kAffordablePass = 4e6;
// The parameters of `pack_trees`.
constexpr std::uint32_t kPackingRounds = 4;
constexpr double kFirstDiscount = 0.25;

class Solver {
 public:
  Solver(const LinkModel& model, const Task& task, const SearchOptions& options, bool proves)
      : model_{model}, task_{task}, options_{options}, proves_{proves} {}

  Solution solve() && {
    if (task_.kind == CollectiveKind::reduce_scatter) return reduce_scatter();
    if (task_.kind == CollectiveKind::all_reduce) return all_reduce();
    return task_.kind == CollectiveKind::all_to_all ? all_to_all() : gather();
  }

 private:
  Solution gather() {
    const bool local =
        model_.members <= (model_.is_uniform() ? kMostLocalMembers : kMostUnevenLocalMembers);
    const Tactic first = local ? Tactic{.distances = &distances()} : Tactic{};
    Solution best = begin(spread(model_, task_, first, Random{options_.seed}, options_.progress));
    const double work = moves() * (1 + (model_.members / 512.0));
    const bool deserves_local = !local && options_.effort != Effort::fast && work < kAffordablePass;
    improve(best, std::max(passes_for(work), deserves_local ? 1U : 0U), [&](Random random) {
      const Tactic tactic{.samples = 4U << random.below(3),
                          .distances = &*distances_,
                          .reach = 0.07 * std::pow(8.0, random.uniform()),
                          .noise = random.below(3) == 0 ? 0.05F : 0};
      return spread(model_, task_, tactic, random, no_progress);
    });
    return best;
  }

  Solution reduce_scatter() {
    Solution solution = half(model_.reversed());
    reverse_in_time(solution.timetable);
    return solution;
  }

  Solution all_reduce() {
    Solution best;
    {
      Solution scatter = reduce_scatter();
      const Solution gathered = half(model_);
      best = begin(one_after_the_other(std::move(scatter.timetable), gathered.timetable).moves);
      best.passes = scatter.passes + gathered.passes;
    }
    if (best.time == best.bound.time || moves() > kAffordablePass) return best;
    const Timetable halves = best.timetable;
    const auto retime = [&](const Timetable& trees, double stagger, Random& random) {
      return list_schedule(model_, overlapped(trees, stagger, random), sweeps());
    };
    improve(best, 1, [&](Random random) { return retime(halves, 1, random); });

    const double work = (sweeps() * moves()) + ((1 + kPackingRounds) * growing(2 * task_.blocks()));
    if (work > std::max(kAffordablePass, budget_of(options_.effort))) return best;
    improve(best, 1, [&](Random random) {
      return retime(pack_trees(model_, task_, kFirstDiscount, kPackingRounds, random), 1, random);
    });
    improve(best, passes_for(work), [&](Random random) {
      const double stagger = 0.3 * std::pow(10.0, random.uniform());
      if (random.below(4) == 0) return retime(halves, stagger, random);
      const double discount = std::clamp((1.5 * random.uniform()) - 0.25, 0.0, 1.0);
      return retime(pack_trees(model_, task_, discount, kPackingRounds, random), stagger, random);
    });
    return best;
  }

  Solution all_to_all() {
    const double round = growing(task_.blocks());
    const double affordable = std::max(budget_of(options_.effort), kAffordablePass / 4) / round;
    const auto rounds = static_cast<std::uint32_t>(std::clamp(affordable, 1.0, 12.0));
    const auto pass = [&](Random random, const OnProgress& progress = no_progress) {
      return list_schedule(model_, route_all_to_all(model_, task_, rounds, random, progress),
                           sweeps());
    };
    Solution best = begin(pass(Random{options_.seed}, options_.progress));
    improve(best, passes_for((sweeps() * moves()) + (rounds * round)), pass);
    return best;
  }

  /// An all-gather of the task's chunks.
  [[nodiscard]] Solution half(const LinkModel& model) const {
    const Task task{CollectiveKind::all_gather, task_.members, task_.chunks_each};
    return Solver{model, task, options_, proves_}.gather();
  }

  /// Only a first pass that misses the quick bound pays for the full one.
  Solution begin(std::vector<Move> moves) {
    Solution first{.timetable = {task_, model_.links, std::move(moves)},
                   .bound = quick_bound(model_, task_),
                   .passes = 1};
    first.time = first.timetable.makespan();
    if (proves_ && first.time > first.bound.time) {
      first.bound = full_bound(model_, task_, distances(), first.time);
    }
    return first;
  }

  /// The shortest timetable wins, and of equals the earliest, whichever thread ends first.
  void improve(Solution& best, std::uint32_t passes,
               const std::function<std::vector<Move>(Random)>& pass) const {
    if (best.time <= best.bound.time) return;
    std::mutex guard;
    std::size_t winner = 0;  // The winning pass, from 1; 0 for the timetable that there was.
    // The passes up to the first that meets the bound.
    std::atomic<std::size_t> needed = passes;
    parallel_for(passes, options_.threads, [&](std::size_t index) {
      if (index >= needed) return;
      Timetable made{task_, model_.links, pass(Random{options_.seed, best.passes + index})};
      const Time time = made.makespan();
      const std::lock_guard lock{guard};
      options_.progress("passes", index + 1, passes);
      if (std::pair{time, index + 1} >= std::pair{best.time, winner}) return;
      best.timetable = std::move(made);
      best.time = time;
      winner = index + 1;
      if (time <= best.bound.time) needed = winner;
    });
    best.passes += static_cast<std::uint32_t>(needed);
  }

  [[nodiscard]] std::uint32_t passes_for(double work) const {
    return static_cast<std::uint32_t>(budget_of(options_.effort) / (work + kPassOverhead));
  }

  [[nodiscard]] double moves() const { return expected_moves(model_, task_); }

  /// The work of growing some trees. Each visits every link, which takes about a tenth of the time
  /// of placing a transfer.
  [[nodiscard]] double growing(double trees) const {
    return trees * (model_.members + (size32(model_.links) / 10.0));
  }

  /// The sweeps of `list_schedule`. More than five gain little.
  [[nodiscard]] std::uint32_t sweeps() const {
    return static_cast<std::uint32_t>(std::clamp(kAffordablePass / 4 / moves(), 1.0, 5.0));
  }

  const Distances& distances() {
    if (!distances_) distances_.emplace(model_, options_.threads);
    return *distances_;
  }

  const LinkModel& model_;
  const Task& task_;
  const SearchOptions& options_;
  bool proves_;
  std::optional<Distances> distances_;
};

}  // namespace

double expected_moves(const LinkModel& model, const Task& task) {
  const double blocks = static_cast<double>(task.chunks_each) *
                        (task.kind == CollectiveKind::broadcast ? 1 : task.members);
  if (task.kind != CollectiveKind::all_to_all) {
    return blocks * (task.members - 1) * (task.kind == CollectiveKind::all_reduce ? 2 : 1);
  }
  const std::vector<std::uint32_t> reach = cheapest_paths(model, 0, durations(model)).reach(model);
  return blocks * std::accumulate(reach.begin() + 1, reach.end(), 0.0);
}

Solution solve(const LinkModel& model, const Task& task, const SearchOptions& options) {
  return Solver{model, task, options, true}.solve();
}

Solution first_pass(const LinkModel& model, const Task& task, std::uint64_t seed) {
  return Solver{model, task, {Effort::fast, seed}, false}.solve();
}

}  // namespace astra::collectives::synthesis
