#include "collectives/synthesis/search/balance.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace astra::collectives::synthesis {
namespace {

class Balancer {
 public:
  Balancer(const LinkModel& model, std::uint32_t count, const GrowTree& grow)
      : grow_{grow},
        trees_(count),
        loads_(model.links.size()),
        lengths_(model.links.size()),
        prices_(model.links.size()) {
    for (std::size_t link = 0; link < lengths_.size(); ++link) {
      lengths_[link] = to_seconds(model.links[link].duration) / to_seconds(model.longest);
    }
  }

  /// A link costs its duration, times exp(-steepness) if it is idle and 1 if it is the busiest.
  /// Returns the time for which the busiest link is then in use.
  double grow_all(double steepness, Random& random) {
    steepness_ = steepness;
    // Before there is a load, the yardstick is a chunk of every tree on a slow link.
    busiest_ = std::max<double>(busiest(), trees_.front().last_link.empty() ? size32(trees_) : 0);
    for (std::uint32_t link = 0; link < prices_.size(); ++link) add_load(link, 0);
    std::vector<std::uint32_t> turns(trees_.size());
    std::iota(turns.begin(), turns.end(), 0U);
    random.shuffle(turns);
    for (const std::uint32_t turn : turns) {
      carry(trees_[turn], -1);
      trees_[turn] = grow_(turn, prices_);
      carry(trees_[turn], 1);
    }
    return busiest();
  }

  [[nodiscard]] const std::vector<LoadedTree>& trees() const { return trees_; }

 private:
  [[nodiscard]] double busy(std::size_t link) const {
    return static_cast<double>(loads_[link]) * lengths_[link];
  }

  [[nodiscard]] double busiest() const {
    double most = 0;
    for (std::size_t link = 0; link < loads_.size(); ++link) most = std::max(most, busy(link));
    return most;
  }

  void carry(const LoadedTree& tree, std::int64_t sign) {
    for (std::size_t member = 0; member < tree.last_link.size(); ++member) {
      if (tree.last_link[member] != kNone) {
        add_load(tree.last_link[member], sign * tree.chunks[member]);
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

  /// This price keeps chunks from long detours over links that are idle.
  static constexpr double kBasePrice = 0.01;

  const GrowTree& grow_;
  std::vector<LoadedTree> trees_;
  std::vector<std::int64_t> loads_;
  std::vector<double> lengths_;  ///< Durations, as shares of the longest.
  std::vector<std::int64_t> prices_;
  double steepness_ = 0;
  double busiest_ = 1;
};

}  // namespace

std::vector<LoadedTree> balanced_trees(const LinkModel& model, std::uint32_t count,
                                       const GrowTree& grow, std::uint32_t rounds, Random& random,
                                       const OnProgress& progress) {
  std::size_t grown = 0;
  const GrowTree counted = [&](std::uint32_t tree, std::span<const std::int64_t> prices) {
    progress("trees", grown++, std::size_t{count} * (1 + rounds));
    return grow(tree, prices);
  };
  Balancer balancer{model, count, counted};
  double least = balancer.grow_all(0.1, random);
  std::vector<LoadedTree> best = balancer.trees();
  const double steepest = 4 + (28 * random.uniform());
  for (std::uint32_t round = 1; round <= rounds; ++round) {
    const double busiest = balancer.grow_all(steepest * round / rounds, random);
    if (busiest >= least) continue;
    least = busiest;
    best = balancer.trees();
  }
  return best;
}

}  // namespace astra::collectives::synthesis
