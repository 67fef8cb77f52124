#include "collectives/synthesis/trees/packing.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <numeric>
#include <optional>
#include <utility>

#include "collectives/synthesis/cut_bound.hpp"
#include "collectives/synthesis/trees/cheapest_trees.hpp"
#include "collectives/synthesis/trees/growth.hpp"
#include "collectives/synthesis/trees/pool.hpp"
#include "collectives/synthesis/trees/price_bound.hpp"

namespace astra::collectives::synthesis {
namespace {

constexpr double kNearEnough = 1.001;
/// Paths are chosen only once the network's own routes are known to miss the bound by this much.
constexpr double kWorthPinning = 1.003;

// The parameters of the sweeps.
constexpr double kFirstSteepness = 4;  ///< What the whole time adds to a link's log price.
constexpr double kLowestLevel = -8;
constexpr std::uint32_t kSweepsBetweenHalvings = 3;
constexpr std::uint32_t kFewestSweeps = 5;
constexpr std::uint32_t kMostSweeps = 14;

// The parameters of column generation.
/// The weight of the best prices so far, beside the linear program's.
constexpr double kSmoothing = 0.7;
constexpr std::uint32_t kMostRounds = 1000;

/// The work that a search may do, in ways priced, which take about 60 ns each.
constexpr double packing_budget(Effort effort) {
  return effort == Effort::fast ? 2e7 : (effort == Effort::normal ? 1e8 : 2e9);
}

class Packer {
 public:
  Packer(TreeProblem problem, double bound, Effort effort)
      : best_{.problem = std::move(problem), .time = kNoWay, .bound = bound},
        budget_{packing_budget(effort)} {}

  TreePacking pack() && {
    balance();
    if (!is_done() && can_divide()) generate_columns();
    return std::move(best_);
  }

 private:
  [[nodiscard]] const TreeProblem& problem() const { return best_.problem; }
  [[nodiscard]] bool is_done() const { return best_.time <= kNearEnough * best_.bound; }
  [[nodiscard]] double work_left() const { return budget_ - grower_.work() - cheapest_.work(); }
  [[nodiscard]] bool can_divide() const {
    return TreePool::first_work(problem(), best_.trees) < work_left();
  }

  /// Keeps the trees if they are the best so far, with equal ones as one. Gives the links' times.
  std::vector<double> consider(const std::vector<WeightedTree>& trees) {
    std::vector<double> times = link_times(problem(), trees);
    if (const double time = std::ranges::max(times); time < best_.time) {
      std::map<WayTree, double> distinct;
      for (const auto& [tree, amount] : trees) distinct[tree] += amount;
      best_.trees.clear();
      for (const auto& [tree, amount] : distinct) best_.trees.push_back({tree, amount});
      best_.time = time;
    }
    return times;
  }

  void raise_bound(std::span<const double> prices) {
    if (!is_done()) best_.bound = std::max(best_.bound, price_bound(problem(), prices));
  }

  /// A tree for each member of each group: for its own share, or for a part of the group's buffer.
  [[nodiscard]] std::vector<WeightedTree> grow_all() {
    std::vector<WeightedTree> trees;
    for (std::uint32_t group = 0; group < problem().groups.size(); ++group) {
      const std::uint32_t members = problem().groups[group].members;
      for (std::uint32_t member = 0; member < members; ++member) {
        const std::uint32_t root =
            problem().kind == CollectiveKind::broadcast ? problem().root : member;
        trees.push_back({grower_.grow(group, root, 1.0 / members), 1.0 / members});
      }
    }
    return trees;
  }

  /// Grows trees of equal amounts, and then in sweeps takes each out and grows it anew. A link that
  /// stays fuller than others gets dearer with each sweep, as in the method of multipliers. While
  /// the linear program would cost too much, the trees are halved for finer steps.
  void balance() {
    std::vector<double> levels(problem().rates.size());
    grower_.set_prices(levels, best_.bound > 0 ? kFirstSteepness / best_.bound : 0);
    std::vector<WeightedTree> trees = grow_all();
    std::vector<double> times = consider(trees);
    double sweep_work = grower_.work();
    double steepness = kFirstSteepness;
    for (std::uint32_t sweep = 1; sweep <= kMostSweeps && !is_done(); ++sweep) {
      if (sweep_work > work_left() || (sweep > kFewestSweeps && can_divide())) break;
      if (sweep % kSweepsBetweenHalvings == 0 && 4 * sweep_work < work_left()) {
        for (WeightedTree& tree : trees) tree.amount /= 2;
        const std::vector<WeightedTree> twins = trees;
        trees.insert(trees.end(), twins.begin(), twins.end());
        steepness *= 2;
      }
      grower_.set_prices(next_levels(levels, times, trees.front().amount, steepness),
                         steepness / best_.time);
      const double before = grower_.work();
      for (WeightedTree& tree : trees) {
        grower_.remove(tree);
        tree.tree = grower_.grow(tree.tree.group, tree.tree.root, tree.amount);
      }
      sweep_work = grower_.work() - before;
      times = consider(trees);
      if ((sweep + 1) % kSweepsBetweenHalvings == 0) price_full_links(times);
    }
    if (!is_done()) price_full_links(times);
  }

  /// Moves the links' lasting log prices, and gives those at their present loads. A link is priced
  /// with half of one more `amount` on it, so that a slow one is not taken to be cheap when empty.
  [[nodiscard]] std::vector<double> next_levels(std::vector<double>& levels,
                                                std::span<const double> times, double amount,
                                                double steepness) const {
    std::vector<double> now(levels.size());
    for (std::size_t link = 0; link < levels.size(); ++link) {
      const double excess = (times[link] / best_.time) - 1;
      levels[link] = std::max(levels[link] + (steepness * std::min(excess, 0.5) / 2), kLowestLevel);
      now[link] =
          levels[link] + (steepness * (excess + (amount / 2 / problem().rates[link] / best_.time)));
    }
    const double top = std::ranges::max(levels);
    for (double& level : levels) level -= top;
    return now;
  }

  /// One price on all the links that are nearly full often proves the trees right.
  void price_full_links(std::span<const double> times) {
    std::vector<double> prices(times.size());
    std::ranges::transform(times, prices.begin(),
                           [&](double time) { return time > 0.9 * best_.time ? 1 : 0; });
    raise_bound(prices);
    raise_bound(grower_.prices());
  }

  [[nodiscard]] std::vector<double> normalized(std::vector<double> prices) const {
    const double revenue =
        std::inner_product(prices.begin(), prices.end(), problem().rates.begin(), 0.0);
    for (double& price : prices) price /= revenue;
    return prices;
  }

  /// Column generation. The program's prices swing from round to round and are zero on most links,
  /// so trees are sought at a blend: those, the best so far (`centre`), and a little for being
  /// full.
  void generate_columns() {
    const double all_rates = std::accumulate(problem().rates.begin(), problem().rates.end(), 0.0);
    TreePool pool{problem(), best_.time};
    for (const WeightedTree& tree : best_.trees) pool.offer(tree.tree);
    std::vector<double> centre = normalized({grower_.prices().begin(), grower_.prices().end()});
    double reachable = 0;  // No trees of the kind that is being sought take less.
    bool pins = false;
    double smoothing = kSmoothing;
    for (std::uint32_t round = 0; round < kMostRounds && pool.work() < work_left(); ++round) {
      const std::optional<TreePool::Division> division = pool.divide(work_left());
      if (!division) return;
      const std::vector<double> times = consider(division->trees);
      if (is_done()) return;
      const double gap = std::clamp((best_.time / std::max(reachable, best_.bound)) - 1, 1e-4, 0.1);
      std::vector<double> prices(times.size());
      for (std::size_t link = 0; link < prices.size(); ++link) {
        const double fullness = 0.05 + std::pow(times[link] / best_.time, 4);
        prices[link] = std::lerp(division->prices[link], centre[link], smoothing) +
                       (0.3 * gap * fullness / all_rates);
      }
      prices = normalized(std::move(prices));
      const CheapestTrees::Found found = cheapest_.find(prices, pins, best_.time);
      if (found.cost > reachable) {
        reachable = found.cost;
        centre = prices;
        raise_bound(centre);
      }
      bool gains = offer_grown(pool, prices, all_rates);
      for (const WayTree& tree : found.trees) gains = pool.offer(tree) || gains;

      const bool converged = best_.time <= kNearEnough * reachable || (!gains && smoothing == 0);
      if (converged) raise_bound(division->prices);
      if (!pins && problem().pins && (converged || reachable > kWorthPinning * best_.bound)) {
        pins = true;
        reachable = 0;
      } else if (converged) {
        return;
      }
      smoothing = gains ? kSmoothing : std::max(smoothing - (kSmoothing / 2), 0.0);
    }
  }

  /// The cheapest trees all crowd onto the same links. Grown ones keep out of each other's way.
  bool offer_grown(TreePool& pool, std::vector<double> prices, double all_rates) {
    for (double& price : prices) price = std::log(price * all_rates);
    grower_.set_prices(std::move(prices), 1 / best_.time);
    bool gains = false;
    for (const WeightedTree& grown : grow_all()) gains = pool.offer(grown.tree) || gains;
    return gains;
  }

  TreePacking best_;
  double budget_;
  TreeGrower grower_{best_.problem};
  CheapestTrees cheapest_{best_.problem};
};

}  // namespace

double tightest_cut(const TreeProblem& problem, Effort effort) {
  if (problem.graph.arcs.empty()) return 0;
  double most = 0;
  for (const TreeGroup& group : problem.groups) {
    const std::span members = std::span{group.in_graph}.first(group.members);
    most =
        std::max(most, cut_bound(problem.graph, problem.kind, members, problem.root, effort).time);
  }
  return most;
}

TreePacking pack_forest(TreeProblem problem, double bound, Effort effort) {
  return Packer{std::move(problem), bound, effort}.pack();
}

}  // namespace astra::collectives::synthesis
