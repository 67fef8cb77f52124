#include "simulation/storage/dataset.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace astra::simulation::storage {
namespace {

/// A size as a multiple of the mean. `spread` is the deviation over the mean.
double draw_factor(SizeDistribution distribution, double spread, Random& random) {
  if (distribution == SizeDistribution::lognormal) {
    const double variance = std::log1p(spread * spread);
    return std::exp((std::sqrt(variance) * random.normal()) - (variance / 2));
  }
  // Both tails are cut, so that sizes are positive and keep their mean.
  while (true) {
    const double excess = spread * random.normal();
    if (std::abs(excess) < 1) return 1 + excess;
  }
}

Shuffle acting_shuffle(const Scenario& scenario) {
  const Policy policy = scenario.acting_policy();
  const bool keeps_shares = policy == Policy::monarch_sharded || policy == Policy::stage;
  const Shuffle asked = scenario.reader.shuffle;
  return keeps_shares && asked == Shuffle::global ? Shuffle::local : asked;
}

}  // namespace

std::vector<Bytes> draw_file_sizes(const Dataset& dataset, Random random) {
  if (!dataset.file_sizes.empty()) return dataset.file_sizes;
  std::vector<Bytes> sizes(dataset.files, dataset.file_size);
  if (dataset.size_deviation == Bytes{}) return sizes;
  const auto mean = static_cast<double>(dataset.file_size.count);
  const double spread = static_cast<double>(dataset.size_deviation.count) / mean;
  for (Bytes& size : sizes) {
    const double bytes = mean * draw_factor(dataset.size_distribution, spread, random);
    if (!(bytes < 0x1p63)) throw_size_overflow();
    size.count = std::llround(std::max(bytes, 1.0));
  }
  return sizes;
}

FileAssignment::FileAssignment(const Scenario& scenario, Random random)
    : nodes_{scenario.training.node_count()},
      shuffle_{acting_shuffle(scenario)},
      random_{random},
      order_(scenario.dataset.file_count()) {
  std::iota(order_.begin(), order_.end(), 0U);
  shuffle();
}

void FileAssignment::shuffle() {
  if (shuffle_ == Shuffle::global) random_.shuffle(order_);
  if (shuffle_ != Shuffle::local) return;
  for (std::uint32_t node = 0; node < nodes_; ++node) {
    const auto files = std::span{order_}.subspan(first_of(node), share(node).size());
    random_.shuffle(files);
  }
}

}  // namespace astra::simulation::storage
