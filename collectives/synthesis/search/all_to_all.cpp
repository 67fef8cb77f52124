#include "collectives/synthesis/search/all_to_all.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

#include "collectives/synthesis/search/list_schedule.hpp"

namespace astra::synthesis {
namespace {

/// A sender's k-th chunks to all the others follow one tree.
class TreeRouter {
 public:
  TreeRouter(const LinkModel& model, const Task& task)
      : model_{model},
        trees_(task.blocks()),
        loads_(model.links.size()),
        lengths_(model.links.size()),
        prices_(model.links.size()) {
    for (std::size_t link = 0; link < lengths_.size(); ++link) {
      lengths_[link] = to_seconds(model.links[link].duration) / to_seconds(model.longest);
    }
  }

  /// A link costs its duration, times exp(-steepness) if it is idle and 1 if it is the busiest.
  /// Returns the time for which the busiest link is then in use.
  double route_all(double steepness, Random& random) {
    steepness_ = steepness;
    // Before there is a load, the yardstick is what the chunks of one sender put on a slow link.
    busiest_ = std::max<double>(busiest(), trees_.front().last_link.empty() ? size32(trees_) : 0);
    for (std::uint32_t link = 0; link < prices_.size(); ++link) add_load(link, 0);
    std::vector<std::uint32_t> turns(trees_.size());
    std::iota(turns.begin(), turns.end(), 0U);
    random.shuffle(turns);
    for (const std::uint32_t turn : turns) {
      Tree& tree = trees_[turn];
      carry(tree, -1);
      PathTree paths = cheapest_paths(model_, turn / (size32(trees_) / model_.members), prices_);
      tree.reach = paths.reach(model_);
      tree.last_link = std::move(paths.last_link);
      carry(tree, 1);
    }
    return busiest();
  }

  struct Tree {
    std::vector<std::uint32_t> last_link;
    std::vector<std::uint32_t> reach;
  };
  [[nodiscard]] const std::vector<Tree>& trees() const { return trees_; }

 private:
  [[nodiscard]] double busy(std::size_t link) const {
    return static_cast<double>(loads_[link]) * lengths_[link];
  }

  [[nodiscard]] double busiest() const {
    double most = 0;
    for (std::size_t link = 0; link < loads_.size(); ++link) most = std::max(most, busy(link));
    return most;
  }

  void carry(const Tree& tree, std::int64_t sign) {
    for (std::size_t member = 0; member < tree.last_link.size(); ++member) {
      if (tree.last_link[member] != kNone) {
        add_load(tree.last_link[member], sign * tree.reach[member]);
      }
    }
  }

  void add_load(std::uint32_t link, std::int64_t chunks) {
    loads_[link] += chunks;
    // With one more chunk, since that is what the price is for. The cap keeps sums in range.
    const double share = (busy(link) + lengths_[link]) / busiest_;
    const double scarcity = std::exp(std::min(steepness_ * (share - 1), 12.0));
    prices_[link] = 1 + std::llround(kTopPrice * 16 * lengths_[link] * (scarcity + kBasePrice));
  }

  /// Keeps chunks from long detours over links that are idle.
  static constexpr double kBasePrice = 0.01;

  const LinkModel& model_;
  std::vector<Tree> trees_;
  std::vector<std::int64_t> loads_;
  std::vector<double> lengths_;  ///< Durations, as shares of the longest.
  std::vector<std::int64_t> prices_;
  double steepness_ = 0;
  double busiest_ = 1;
};

std::vector<TreeRouter::Tree> balanced_trees(const LinkModel& model, const Task& task,
                                             std::uint32_t rounds, Random& random) {
  TreeRouter router{model, task};
  double least = router.route_all(0.1, random);
  std::vector<TreeRouter::Tree> best = router.trees();
  const double steepest = 4 + (28 * random.uniform());
  for (std::uint32_t round = 1; round <= rounds; ++round) {
    const double busiest = router.route_all(steepest * round / rounds, random);
    if (busiest >= least) continue;
    least = busiest;
    best = router.trees();
  }
  return best;
}

}  // namespace

std::vector<Move> exchange(const LinkModel& model, const Task& task, std::uint32_t rounds,
                           Random random) {
  const std::vector<TreeRouter::Tree> trees = balanced_trees(model, task, rounds, random);
  std::vector<Move> moves;
  std::vector<Dependencies::Edge> edges;
  std::vector<float> priorities;
  for (std::uint32_t tree = 0; tree < trees.size(); ++tree) {
    const std::uint32_t sender = tree / task.chunks_each;
    for (std::uint32_t receiver = 0; receiver < task.members; ++receiver) {
      const std::uint32_t chunk =
          (sender * task.blocks()) + (receiver * task.chunks_each) + (tree % task.chunks_each);
      // From the last hop backwards. The draw only settles ties.
      double to_go = random.uniform() * to_seconds(model.shortest);
      for (std::uint32_t at = receiver; at != sender;) {
        const std::uint32_t link = trees[tree].last_link[at];
        if (at != receiver) edges.push_back({size32(moves), size32(moves) - 1});
        moves.push_back({{}, chunk, link & 0x7fff'ffffU});
        priorities.push_back(static_cast<float>(-to_go));
        to_go += to_seconds(model.links[link].duration);
        at = model.links[link].src;
      }
    }
  }
  return list_schedule(model, moves, {size32(moves), edges}, priorities);
}

}  // namespace astra::synthesis
