#include "topologies/shapes/line_load.hpp"

#include <algorithm>

namespace astra::topologies {
namespace {

/// Parties laid out twice in a row, so that a stretch of a ring is a stretch of a line.
class Laps {
 public:
  Laps(Parties parties, std::uint32_t size) : before_{0} {
    for (const std::uint32_t lap : {0U, size}) {
      for (const auto& [place, count] : parties) {
        places_.push_back(lap + place);
        before_.push_back(before_.back() + count);
      }
    }
  }

  /// The count from place `first` to just before `last`.
  [[nodiscard]] double between(std::uint32_t first, std::uint32_t last) const {
    return before_[index_at(last)] - before_[index_at(first)];
  }
  /// The last party's place before `last`. There must be one.
  [[nodiscard]] std::uint32_t last_before(std::uint32_t last) const {
    return places_[index_at(last) - 1];
  }

 private:
  [[nodiscard]] std::size_t index_at(std::uint32_t place) const {
    return static_cast<std::size_t>(std::ranges::lower_bound(places_, place) - places_.begin());
  }

  std::vector<std::uint32_t> places_;
  std::vector<double> before_;
};

}  // namespace

// The load rises at a sender by what it sends forward, and falls at a receiver by what ends there.
// Counts are whole or halves, so the sums are exact.
LineLoad load_line(std::uint32_t size, bool is_ring, Parties senders, Parties receivers) {
  const Laps sent{senders, size};
  const Laps received{receivers, size};
  const std::uint32_t reach = is_ring ? size / 2 : size;
  const double tied = is_ring && size > 2 && size % 2 == 0 ? 0.5 : 0;
  LineLoad line;
  std::vector<Party> changes{{0, 0}};
  for (const auto& [place, count] : senders) {
    const std::uint32_t end = is_ring ? place + reach + 1 : size;
    const double at_tie = tied * received.between(end - 1, end);
    const double ahead = received.between(place + 1, end) - at_tie;
    if (ahead == 0) continue;
    changes.push_back({place, count * ahead});
    line.longest = std::max(line.longest, received.last_before(end) - place);
    // What wraps round is already on its way at place 0.
    if (end > size) changes.front().count += count * (received.between(size, end) - at_tie);
  }
  for (const auto& [place, count] : receivers) {
    const std::uint32_t first = is_ring ? size + place - reach : size;
    const double behind =
        sent.between(first, size + place) - (tied * sent.between(first, first + 1));
    changes.push_back({place, -count * behind});
  }
  merge_parties(changes);
  double load = 0;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    load += changes[index].count;
    if (load == 0) continue;
    const std::uint32_t end = index + 1 < changes.size() ? changes[index + 1].member : size;
    for (std::uint32_t place = changes[index].member; place < end; ++place) {
      line.links.push_back({place, load});
    }
  }
  return line;
}

}  // namespace astra::topologies
