#include "collectives/nccl/ring_packing.hpp"

#include <algorithm>
#include <cmath>
#include <limits>
#include <numeric>

namespace astra::collectives::nccl {
namespace {

/// Like NCCL's own search, this one gives up after a while and keeps the best so far.
constexpr std::int64_t kMostTries = 50'000;
constexpr std::size_t kMostRings = 16;

std::vector<Ring> rings_on_links(std::uint32_t count, std::span<const double> rates) {
  std::vector<Ring> rings;
  Ring ring(count);
  std::iota(ring.begin(), ring.end(), 0U);
  do {
    bool linked = true;
    for (std::uint32_t place = 0; linked && place < count; ++place) {
      linked = rates[(ring[place] * count) + ring[(place + 1) % count]] > 0;
    }
    if (linked) rings.push_back(ring);
  } while (std::next_permutation(ring.begin() + 1, ring.end()));
  return rings;
}

/// Backtracking over which rings to take, each as often as it fits.
class Packing {
 public:
  Packing(std::span<const Ring> rings, std::span<const double> rates, double ring_rate)
      : rings_{rings}, count_{rings.front().size()} {
    room_.reserve(rates.size());
    for (const double rate : rates) {
      room_.push_back(static_cast<int>(std::min((rate / ring_rate) + 1e-9, double{kMostRings})));
    }
    for (auto row = room_.begin(); row != room_.end(); row += std::ssize(rings.front())) {
      const int leaving = std::accumulate(row, row + std::ssize(rings.front()), 0);
      bound_ = std::min(bound_, static_cast<std::size_t>(leaving));
    }
    extend(0);
  }

  [[nodiscard]] const std::vector<Ring>& best() const { return best_; }
  /// Whether some place has no room left on any of its links, so that no packing carries more.
  [[nodiscard]] bool is_full() const { return best_.size() == bound_; }

 private:
  /// Takes (+1) or gives back (-1) the room that a ring needs, and says whether it was there.
  bool claim(const Ring& ring, int rings) {
    bool fits = true;
    for (std::size_t place = 0, last = count_ - 1; place < count_; last = place++) {
      int& room = room_[(ring[last] * count_) + ring[place]];
      room -= rings;
      fits = fits && room >= 0;
    }
    return fits;
  }

  void extend(std::size_t first) {
    if (taken_.size() > best_.size()) best_ = taken_;
    for (std::size_t next = first; next < rings_.size() && !is_full() && ++tries_ < kMostTries;
         ++next) {
      if (claim(rings_[next], 1)) {
        taken_.push_back(rings_[next]);
        extend(next);
        taken_.pop_back();
      }
      claim(rings_[next], -1);
    }
  }

  std::span<const Ring> rings_;
  std::size_t count_;
  std::vector<int> room_;  ///< How many more rings each link has room for.
  std::size_t bound_ = kMostRings;
  std::int64_t tries_ = 0;
  std::vector<Ring> taken_;
  std::vector<Ring> best_;
};

}  // namespace

std::vector<Ring> pack_rings(std::uint32_t count, std::span<const double> rates) {
  const std::vector<Ring> rings = rings_on_links(count, rates);
  if (rings.empty()) return {};
  double slowest = std::numeric_limits<double>::infinity();
  for (const double rate : rates) {
    if (rate > 0) slowest = std::min(slowest, rate);
  }
  const Packing whole{rings, rates, slowest};
  if (whole.is_full()) return whole.best();
  // Four places that are all linked hold two rings of a link's rate, but six of half of it.
  const Packing halves{rings, rates, slowest / 2};
  return halves.best().size() > 2 * whole.best().size() ? halves.best() : whole.best();
}

}  // namespace astra::collectives::nccl
